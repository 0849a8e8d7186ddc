# shellcheck shell=bash
# Takes the release $BINARY through each state that is frozen. It runs inside the sandbox, with fresh keys.

URL=http://127.0.0.1:8080
TENANT=frozen
IN_TENANT=/namespaces/$TENANT
BUCKET=backups
SUBJECT=fixture

run_scenario() {
  say "Starting the release"
  make_keys
  start_release api,workers

  say "Making bindings, Secrets and clusters"
  make_bindings
  make_secrets
  make_clusters

  say "Making backups"
  make_backups
  make_schedule

  say "Scaling"
  scale_up

  say "Restoring"
  restore_as_new
  restore_in_place
  capture_resources
  metric_names >"$OUT/metrics.txt"

  say "Rotating the CAs"
  local cursor
  cursor=$(rest /etcdclusters | jq -er '.cursor | @uri')
  begin_rotation

  # With no workers, requests stay open and the database holds still.
  say "Dumping the database"
  stop_release
  start_release api
  leave_requests_open
  await "the feed to be published" feed_is_published
  capture_replies "$cursor"
  stop_release
  capture_database
  write_keys
}

make_keys() {
  TAPESTRY_JWT_SECRET=$(openssl rand -hex 32)
  TAPESTRY_ENCRYPTION_KEY=$(openssl rand -base64 32)
  export TAPESTRY_JWT_SECRET TAPESTRY_ENCRYPTION_KEY
  TOKEN=$("$BINARY" token --role admin --subject "$SUBJECT")
  # age-keygen's comment lines are left out, so that the file is the key alone.
  age-keygen 2>/dev/null | grep -v '^#' >"$OUT/backups/identity.txt"
}

# start_release COMPONENTS
start_release() {
  export DATABASE_URL=$SANDBOX_POSTGRES_URL
  spawn tapestry "$BINARY" serve --components "$1" --dial direct --listen "${URL#http://}"
  SERVER=$!
  await --pid "$SERVER" Tapestry curl -f --max-time 5 "$URL/readyz"
}

stop_release() {
  kill "$SERVER"
  await "Tapestry to stop" test ! -e "/proc/$SERVER"
}

# submit METHOD PATH [CURL_ARGS...]: prints the operation's ID.
submit() { rest "$2" -X "$1" "${@:3}" | jq -er .id; }

operation_has() { rest "/operations/$1?wait=2s" | jq -e "$2"; }

# await_operation ID STATE
await_operation() {
  await "operation $1 to end" operation_has "$1" .finishedAt
  operation_has "$1" ".state == \"$2\"" >/dev/null || die "expected $2: $(rest "/operations/$1")"
}

# put PATH <BODY: writes a resource of the tenant through REST, and waits until that has succeeded.
put() {
  local operation
  operation=$(submit PUT "$IN_TENANT/$1" --json @-)
  await_operation "$operation" Succeeded
}

# create_with_kubectl KIND NAME <BODY
create_with_kubectl() {
  jq --arg kind "$1" --arg name "$2" \
    '{apiVersion: "etcd.etcd.io/v1alpha1", kind: $kind, metadata: {name: $name}} * .' |
    tenant_kubectl create -f - >/dev/null
}

resource_has() { tenant_kubectl get "$1" -o json | jq -e "$2"; }

# await_phase KIND/NAME PHASE
await_phase() { await "$1 to be $2" resource_has "$1" ".status.phase == \"$2\""; }

# A quota of no pods holds a change at the step that needs a new one.
forbid_new_pods() {
  tenant_kubectl create quota no-pods --hard pods=0 >/dev/null
  await "the quota to be in force" resource_has quota/no-pods .status.used.pods
}

allow_new_pods() { tenant_kubectl delete quota no-pods >/dev/null; }

# with_storage FILTER: prints what the jq FILTER makes of the sandbox's storage fields.
with_storage() {
  jq -n --arg endpoint "$SANDBOX_S3_ENDPOINT" --arg bucket "$BUCKET" \
    --arg recipient "$(age-keygen -y "$OUT/backups/identity.txt")" '
    def encryption: {recipient: $recipient, identitySecret: "age"};
    {storageType: "S3", s3: {endpoint: $endpoint, bucket: $bucket, credentialsSecret: "s3"}} | '"$1"
}

make_bindings() {
  local kubeconfig
  kubeconfig=$(start_edge)
  jq -Rs '{
    metadata: {name: "edge"},
    spec: {mountNamespace: "tapestry", nodeSelector: {"node-type": "worker"}, allowedNamespaces: ["*"]},
    kubeconfig: .}' "$kubeconfig" | create /clusterbindings

  kubectl create -f - >/dev/null <<END
apiVersion: cloud.tencent.com/v1beta1
kind: ClusterBinding
metadata: {name: no-secret}
spec:
  secretRef: {name: missing, namespace: tapestry-system}
  mountNamespace: tapestry
END
  await_phase clusterbinding/no-secret Failed
}

secret_values() {
  jq -n --arg access "$S3_ACCESS_KEY" --arg secret "$S3_SECRET_KEY" \
    --arg identity "$(<"$OUT/backups/identity.txt")" \
    '{s3: {AWS_ACCESS_KEY_ID: $access, AWS_SECRET_ACCESS_KEY: $secret}, age: {identity: $identity}}'
}

make_secrets() {
  secret_values | jq '{stringData: .s3}' | put secrets/s3
  secret_values | jq '{stringData: .age}' | put secrets/age
}

make_clusters() {
  local key value
  create_with_kubectl EtcdCluster cache <<<'{"spec": {"size": 1, "security": {"tls": {"enabled": false}}}}'
  put etcdclusters/orders <<<'{
    "metadata": {"labels": {"team": "shop"}, "annotations": {"example.com/note": "frozen"}},
    "spec": {"size": 1, "storage": {"size": "1Gi"}}}'
  await_phase etcdcluster/cache Running

  jq -n '[range(10) | {key: "orders/\(.)", value: "order \(.)"}] | from_entries + {greeting: "grüß dich, 世界"}' \
    >"$OUT/backups/contents.json"
  while IFS=$'\t' read -r key value; do
    await "etcd to take $key" "$ROOT/dev/etcdctl" "$TENANT" orders put "$key" "$value"
  done < <(jq -r 'to_entries[] | [.key, .value] | @tsv' "$OUT/backups/contents.json")
}

make_backups() {
  "$SANDBOX" bucket "$BUCKET"
  with_storage '{spec: (. + {clusterName: "orders"})}' | put etcdbackups/plain
  with_storage '{spec: (. + {clusterName: "orders", compression: true})}' | create_with_kubectl EtcdBackup compressed
  await_phase etcdbackup/compressed Completed
  with_storage '{spec: (. + {clusterName: "orders", encryption: encryption})}' | put etcdbackups/encrypted
  with_storage '{spec: (. + {clusterName: "orders", compression: true, encryption: encryption, verify: true})}' |
    put etcdbackups/both

  capture_backup plain plain.db
  capture_backup compressed compressed.db.zst
  capture_backup encrypted encrypted.db.age
  capture_backup both both.db.zst.age
}

make_schedule() {
  local operation
  with_storage '{spec: (. + {
    clusterName: "orders", schedule: "0 2 * * *", timeZone: "Europe/Paris", compression: true,
    retentionPolicy: {maxBackups: 30, maxAge: "30d"}})}' | put etcdbackups/nightly
  operation=$(submit POST "$IN_TENANT/etcdbackups/nightly/run")
  await_operation "$operation" Succeeded
}

scale_up() {
  local operation
  forbid_new_pods
  operation=$(submit PATCH "$IN_TENANT/etcdclusters/orders" --json '{"spec": {"size": 3}}')
  capture_record orders mid-scale 'any(record.members[]; .id and (.voter | not)) and condition("Progressing") == "True"'
  allow_new_pods
  await_operation "$operation" Succeeded
  capture_record orders at-rest 'condition("Ready") == "True" and condition("Progressing") == "False"'
}

restore_as_new() {
  local operation
  put etcdrestores/new <<<'{
    "spec": {"clusterName": "copy", "restoreType": "New", "backupName": "plain", "clusterTemplate": {"size": 1}}}'

  operation=$(with_storage '{spec: {
    clusterName: "never", restoreType: "New", clusterTemplate: {size: 1}, location: (. + {object: "missing.db"})}}' |
    submit PUT "$IN_TENANT/etcdrestores/failed" --json @-)
  await_operation "$operation" Failed
}

restore_in_place() {
  forbid_new_pods
  create_with_kubectl EtcdRestore replace <<<'{
    "spec": {"clusterName": "orders", "restoreType": "Replace", "backupName": "both"}}'
  capture_record orders mid-restore 'record.restoring.stage == "fetching" and objects("Job") != []'
  allow_new_pods
  await_phase etcdrestore/replace Completed
  await_phase etcdcluster/orders Running
}

capture_resources() {
  local run
  run=$(tenant_kubectl get etcdbackups -l tapestry.io/schedule=nightly -o jsonpath='{.items[0].metadata.name}')
  capture_resource clusterbinding edge binding
  capture_resource clusterbinding no-secret binding-failed
  capture_resource etcdcluster orders cluster
  capture_resource etcdcluster cache cluster-kubectl
  capture_resource etcdcluster copy cluster-restored
  capture_resource etcdbackup both backup
  capture_resource etcdbackup compressed backup-kubectl
  capture_resource etcdbackup nightly backup-schedule
  capture_resource etcdbackup "$run" backup-run
  capture_resource etcdrestore new restore-new
  capture_resource etcdrestore replace restore-replace
  capture_resource etcdrestore failed restore-failed
}

# The rotation is never let go on, so its operation is still running in the dump.
begin_rotation() {
  forbid_new_pods
  submit POST "$IN_TENANT/etcdclusters/orders/rotate-ca" >/dev/null
  capture_record orders mid-rotation 'authorities.next and record.rolling and condition("Ready") == "False"'
}

# Leaves a superseded operation, a pending one with an idempotency key, and a pending delete.
leave_requests_open() {
  local path=$IN_TENANT/etcdbackups/nightly key=suspend-nightly body='{"spec": {"suspend": true}}' answer
  submit PATCH "$path" --json '{"spec": {"schedule": "0 3 * * *"}}' >/dev/null
  answer=$(rest "$path" -X PATCH -H "Idempotency-Key: $key" --json "$body")
  submit DELETE "$IN_TENANT/etcdbackups/encrypted" >/dev/null

  IDEMPOTENT_REQUEST=$(jq -n --arg subject "$SUBJECT" --arg key "$key" --arg path "$path" \
    --argjson body "$body" --argjson answer "$answer" \
    '{subject: $subject, key: $key, method: "PATCH", path: $path, body: $body, answer: $answer}')
}

feed_is_published() {
  [[ $(psql "$DATABASE_URL" -Atc 'SELECT count(*) FROM changes WHERE revision IS NULL') == 0 ]]
}

write_keys() {
  local secret kubeconfig
  secret=$(kubectl get clusterbinding edge -o jsonpath='{.spec.secretRef.name}')
  kubeconfig=$(kubectl --namespace tapestry-system get secret "$secret" -o jsonpath='{.data.kubeconfig}')
  secret_values | jq --arg namespace "$TENANT" --arg kubeconfig "$kubeconfig" \
    --argjson request "$IDEMPOTENT_REQUEST" '{
      encryptionKey: env.TAPESTRY_ENCRYPTION_KEY,
      namespace: $namespace,
      secrets: .,
      kubeconfigs: {edge: ($kubeconfig | @base64d)},
      idempotentRequest: $request}' >"$OUT/keys.json"
}
