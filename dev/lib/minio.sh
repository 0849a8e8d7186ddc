# shellcheck shell=bash disable=SC2154  # open_server sets $server and $port.
# MinIO instances on the hub's address, where pods can reach them.

FIRST_MINIO_PORT=9000

start_minio() (
  open_server minio "$1" "$FIRST_MINIO_PORT"
  export MINIO_UPDATE=off MINIO_BROWSER=off MINIO_ROOT_USER=$S3_ACCESS_KEY MINIO_ROOT_PASSWORD=$S3_SECRET_KEY
  run_server minio server --address "$HUB_HOST:$port" --certs-dir "$server/certs" "$server/data"
  # The health routes answer before S3 requests do.
  await_server s3_request "http://$HUB_HOST:$port/" -f
  echo "http://$HUB_HOST:$port"
)

# s3_request URL [CURL_ARGS...]
s3_request() {
  curl -sS --max-time 30 --aws-sigv4 aws:amz:us-east-1:s3 --user "$S3_ACCESS_KEY:$S3_SECRET_KEY" \
    -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' "$@"
}

make_bucket() {
  local bucket=$1 instance=${2:-s3} reply
  local folder=$STATE/servers/$instance
  grep -qsx minio "$folder/kind" || die "no MinIO is named '$instance'"
  reply=$(s3_request "http://$HUB_HOST:$(<"$folder/port")/$bucket" -X PUT)
  [[ -z $reply || $reply == *BucketAlreadyOwnedByYou* ]] || die "cannot make the bucket '$bucket': $reply"
}
