/** The fields of backups, of schedules, and of the places where they are stored. */

import { parseSecretName } from "./common";
import { choice, count, flag, text } from "./field";

export const BACKUP = {
  schedule: text("/spec/schedule", "Cron line", {
    required: true,
    help: "Minute, hour, day, month, weekday.",
  }),
  timeZone: text("/spec/timeZone", "Time zone", { placeholder: "UTC" }),
  maxBackups: count("/spec/retentionPolicy/maxBackups", "Backups to keep", {
    help: "Empty for no limit.",
  }),
  maxAge: text("/spec/retentionPolicy/maxAge", "Oldest to keep", {
    help: "Such as 30d. Empty for no limit.",
  }),
  continuous: flag("/spec/continuous", "Record every write", {
    on: {},
    help: "A restore can then go to any second.",
  }),
  recoveryWindow: text(
    "/spec/retentionPolicy/recoveryWindow",
    "Recovery window",
    {
      help: "How far back a restore can go, such as 7d. Empty for as far as the oldest run.",
    },
  ),
  verify: flag("/spec/verify", "Verify", {
    off: false,
    help: "Test each backup by restoring it.",
  }),
  compression: flag("/spec/compression", "Compress", { off: false }),
  suspend: flag("/spec/suspend", "Suspended"),
  purge: flag("/spec/deletionPolicy", "Delete the stored snapshot too", {
    on: "Delete",
    off: "Retain",
  }),
  recipient: text("/spec/encryption/recipient", "age public key", {
    help: "Backups are encrypted to it. Empty for no encryption.",
  }),
  identitySecret: text(
    "/spec/encryption/identitySecret",
    "Secret with the private key",
    {
      help: "Its key is identity. It is needed only to verify and to restore.",
    },
  ),
  storeName: choice("/spec/storeName", "Backup store", [], { required: true }),
  claim: text("/spec/local/claimName", "PersistentVolumeClaim", {
    required: true,
    help: "It must exist.",
  }),
  claimFolder: text("/spec/local/path", "Folder", {
    help: "Empty for the top.",
  }),
};

const bucketFields = (section: string, provider: string) => ({
  bucket: text(`/spec/${section}/bucket`, "Bucket", {
    required: true,
    help: "It must exist.",
  }),
  folder: text(`/spec/${section}/path`, "Folder", {
    help: "Empty for the top.",
  }),
  endpoint: text(`/spec/${section}/endpoint`, "Endpoint", {
    help: `A URL. Empty for ${provider}'s.`,
  }),
  secret: text(`/spec/${section}/credentialsSecret`, "Secret with the keys", {
    required: true,
    parse: parseSecretName,
  }),
  account: text(`/spec/${section}/serviceAccountName`, "Service account", {
    required: true,
  }),
});

export const GCS = bucketFields("gcs", "Google");

export const S3 = {
  ...bucketFields("s3", "Amazon"),
  region: text("/spec/s3/region", "Region", { help: "Empty for us-east-1." }),
  caSecret: text("/spec/s3/caSecret", "Secret with the endpoint's CA", {
    help: "Its key is ca.crt. Empty for the public CAs.",
  }),
  checksums: flag("/spec/s3/checksums", "Send checksums", {
    help: "A bucket with Object Lock needs them.",
  }),
};

/** The keys of a bucket, under the names that a Secret gives them. */
export const KEYS = {
  accessKey: text("/credentials/AWS_ACCESS_KEY_ID", "Access key ID", {
    required: true,
  }),
  secretKey: text("/credentials/AWS_SECRET_ACCESS_KEY", "Secret access key", {
    required: true,
    control: "password",
  }),
  sessionToken: text("/credentials/AWS_SESSION_TOKEN", "Session token", {
    control: "password",
    help: "Only for temporary keys.",
  }),
  gcsKey: text("/credentials/credentials.json", "Service account key", {
    required: true,
    control: "area",
    help: "The JSON file's content.",
  }),
  ca: text("/credentials/ca.crt", "The endpoint's CA", {
    control: "area",
    help: "In PEM. Empty for the public CAs.",
  }),
  identity: text("/credentials/identity", "age private key", {
    control: "area",
    help: "Verifying and restoring need it. Keep a copy elsewhere, and earlier keys on lines of their own.",
  }),
};
