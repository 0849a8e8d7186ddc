# shellcheck shell=bash
# A stand-in for Google Cloud Storage: a MinIO named `gcs` whose bucket `backups` is open to all.
# GCS's XML API has the requests and replies of S3, multipart uploads included, and differs in how it signs in.

start_gcs() {
  local endpoint
  endpoint=$(start_minio gcs)
  make_bucket backups gcs
  s3_request "$endpoint/backups?policy=" -f -X PUT --json '{"Version": "2012-10-17", "Statement": [{
    "Effect": "Allow", "Principal": "*", "Action": "s3:*", "Resource": ["arn:aws:s3:::backups", "arn:aws:s3:::backups/*"]}]}'
  echo "$endpoint"
}
