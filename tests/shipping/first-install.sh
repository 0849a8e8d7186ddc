#!/usr/bin/env bash
# Runs steps 2 to 6 of docs/tasks/install-on-kind.md as they are written, then tries the store that they share with
# Compose. That installation serves every namespace and stays, so run this last in a plain sandbox, from the
# repository's root:
#
#   dev/sandbox exec tests/shipping/first-install.sh [ARCHIVE]
#
# ARCHIVE is what dev/build-image wrote. The default is the sandbox's own image of the program.
set -euo pipefail
: "${SANDBOX:?run this inside dev/sandbox exec}"
source tests/shipping/lib/steps.sh
source tests/shipping/lib/trial-images.sh

WORK=$(mktemp -d)

clean_up() {
  local status=$?
  if ((status != 0)); then
    kubectl get pods,etcdclusters,etcdbackups,etcdrestores -A
    kubectl -n trial logs -l app --prefix --tail=20
    kubectl -n tapestry-system logs -l app.kubernetes.io/name=tapestry --prefix --tail=20
  fi >&2 || true
  rm -rf "$WORK"
}

# load_images [ARCHIVE]
load_images() {
  step "Loading the images"
  local image=$TAPESTRY_AGENT_IMAGE trial=docker.io/library/tapestry:trial socket
  if (($#)); then image=$(load_archive "$1"); fi
  for socket in "$SANDBOX_STATE"/node-*/containerd.sock; do
    ctr -a "$socket" -n k8s.io images tag --force "$image" "$trial" >/dev/null
    await "$trial on the node of $socket" kubelet_sees_image "$socket" "$trial"
  done
  load_postgres_stand_in
  load_s3_stand_in
}

follow_guide() {
  step "Following the guide"
  # shellcheck disable=SC2016  # The backquotes are Markdown's.
  sed -n '/^## 2\./,/^## 7\./p' docs/tasks/install-on-kind.md | sed -n '/^```sh$/,/^```$/{/^```/!p}' >"$WORK/guide.sh"
  bash -euo pipefail "$WORK/guide.sh" | tee "$WORK/output"
  [[ $(tail -1 "$WORK/output") == hello ]] || fail "the guide does not end with the restored key"
}

# s3 KEY CURL_ARGS...: prints the reply's status, and leaves its headers and body in $WORK.
s3() {
  curl -sS --max-time 30 --aws-sigv4 aws:amz:us-east-1:s3 --user "tapestry:${S3_SECRET:-tapestry-secret}" \
    -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' -H 'Content-Type: application/octet-stream' \
    -D "$WORK/headers" -o "$WORK/body" -w '%{http_code}' "${@:2}" "http://s3.trial.svc:9000/backups/$1"
}

# upload_in_parts KEY: prints the status of a completion that must not overwrite.
upload_in_parts() {
  local upload etag
  s3 "$1?uploads=" -X POST >/dev/null
  upload=$(grep -oP '<UploadId>\K[^<]+' "$WORK/body")
  s3 "$1?partNumber=1&uploadId=$upload" -X PUT --data-binary part >/dev/null
  etag=$(grep -ioP '^etag: \K"[^"]+"' "$WORK/headers")
  s3 "$1?uploadId=$upload" -H 'If-None-Match: *' --data-binary \
    "<CompleteMultipartUpload><Part><PartNumber>1</PartNumber><ETag>$etag</ETag></Part></CompleteMultipartUpload>"
}

# A backup succeeds on a store that ignores the condition, so the guide alone does not show this.
check_conditional_writes() {
  step "Checking that the store refuses to overwrite, and a wrong key"
  [[ $(upload_in_parts once) == 200 ]] || fail "the store refuses a multipart upload: $(<"$WORK/body")"
  [[ $(upload_in_parts once) == 412 ]] || fail "a multipart upload overwrites an object"
  [[ $(s3 once -X PUT -H 'If-None-Match: *' --data-binary again) == 412 ]] || fail "a write overwrites an object"
  [[ $(S3_SECRET=wrong s3 once) == 403 ]] || fail "the store takes a wrong key"
}

# compose_command JQ_PATH: runs a command from docker-compose.yml in the store's container.
compose_command() {
  local words
  "$SANDBOX_CACHE/shipping/bin/docker-compose" config --format json | jq -er "$1[]" >"$WORK/words"
  mapfile -t words <"$WORK/words"
  kubectl -n trial exec deployment/s3 -- "${words[@]}"
}

check_compose_commands() {
  step "Running Compose's health check, and its making of a bucket that exists"
  compose_command '.services.s3.healthcheck.test[1:]' || fail "Compose's health check fails"
  compose_command '.services.bucket.entrypoint' || fail "a second 'docker compose up' would fail"
  [[ $(s3 once) == 200 ]] || fail "a second 'docker compose up' would empty the bucket"
}

trap clean_up EXIT
trap 'exit 130' INT TERM
load_images "$@"
follow_guide
check_conditional_writes
check_compose_commands
step "Passed"
