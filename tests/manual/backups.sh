#!/usr/bin/env bash
# Follows the runbooks for the alerts on backups, stores and policies, each after causing its fault.
#
#   dev/sandbox exec tests/manual/backups.sh [own_bucket|shared_store|continuous]...
# shellcheck source-path=SCRIPTDIR
# shellcheck disable=SC2034  # The pages' commands read the variables in capitals.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
cd "$here/../.."
source "$here/common.sh"

ACCESS_KEY=sandbox SECRET_KEY=sandbox-secret SECRET=s3-keys
STORE=$prefix-main POLICY=$prefix-standard

# put_store SECRET_KEY [APPLY_ARGS...]
put_store() {
  tapestry apply -f - "${@:2}" <<END
kind: BackupStore
metadata: {name: $STORE}
spec:
  storageType: S3
  s3: {endpoint: "$SANDBOX_S3_ENDPOINT", bucket: $prefix, path: shared}
  allowedNamespaces: [$NAMESPACE]
credentials: {AWS_ACCESS_KEY_ID: sandbox, AWS_SECRET_ACCESS_KEY: $1}
END
}

# own_schedule ENDPOINT [MORE_SPEC]: makes $SCHEDULE, in the tenant's own bucket.
own_schedule() {
  SCHEDULE=$CLUSTER-own
  make_resource EtcdBackup "$SCHEDULE" "{clusterName: $CLUSTER, schedule: '@yearly', $(in_own_bucket "$1"), ${2:-}}"
}

own_bucket() {
  make_cluster revoked '{size: 1}'
  put_keys "$SECRET_KEY"
  own_schedule "$SANDBOX_S3_ENDPOINT"
  put_keys revoked
  ! tapestry run "$SCHEDULE" --timeout 5m || die "a run with the wrong keys succeeded"
  await 30 "the alert's condition" gauge_is etcd_backed_up "$CLUSTER" -eq 0
  output=$(follow runbooks/backup-is-missing-or-old "Look at the backups")
  expect_text "the backups" "$output" "^$SCHEDULE +Scheduled" "^$SCHEDULE-.* Failed .*SignatureDoesNotMatch"

  follow runbooks/backup-is-missing-or-old "Replace the keys"
  follow runbooks/backup-is-missing-or-old "Run the schedule now"
  await 30 "the alert to end" gauge_is etcd_backed_up "$CLUSTER" -eq 1
}

shared_store() {
  make_cluster shared '{size: 1}'
  put_store "$SECRET_KEY" --wait
  await 30 "the alert's condition" gauge_is etcd_backed_up "$CLUSTER" -eq 0
  follow runbooks/backup-is-missing-or-old "Make a schedule"
  follow runbooks/backup-is-missing-or-old "Run the schedule now"
  await 30 "the alert to end" gauge_is etcd_backed_up "$CLUSTER" -eq 1
  make_resource TenantPolicy "$POLICY" "{namespaces: [$NAMESPACE], backup: {storeName: $STORE, schedule: '@yearly'}}"
  await 120 "the policy's first backup" holds "backup/$CLUSTER-$POLICY" .status.lastSuccessfulBackup

  put_store revoked
  await 60 "the store's alert" gauge_is backup_store_ready "$STORE" -eq 0
  await 60 "the policy's alert" gauge_is tenant_policy_ready "$POLICY" -eq 0
  await 30 "the store's message" shows SignatureDoesNotMatch follow runbooks/store-is-failing "Read the bucket's answer"
  await 30 "the policy's reason" shows $'^Ready\tFalse\tStoreRefused' follow runbooks/policy-is-failing "Read the policy's conditions"
  output=$(follow runbooks/policy-is-failing "Look at its schedules")
  expect_text "the policy's schedules" "$output" "^$NAMESPACE +$CLUSTER-$POLICY +Scheduled" ' Completed '
  await 30 "the schedule to be listed" shows "^$NAMESPACE.$SCHEDULE.$CLUSTER\$" follow runbooks/store-is-failing "How to tell that it is over"
  ! (follow runbooks/store-is-failing "Check it again") || die "the check passes with the wrong keys"

  follow runbooks/store-is-failing "Replace the keys"
  follow runbooks/store-is-failing "Check it again"
  await 60 "the store's alert to end" gauge_is backup_store_ready "$STORE" -eq 1
  await 60 "the policy's alert to end" gauge_is tenant_policy_ready "$POLICY" -eq 1
  await 60 "the policy to be in force" has_reason "policy/$POLICY" Ready InForce
  await 60 "the schedules to be ready" prints_nothing follow runbooks/store-is-failing "How to tell that it is over"

  local earlier
  earlier=$(cluster_status .lastBackup)
  follow runbooks/policy-is-failing "Back a cluster up now"
  await 30 "a newer backup" holds "cluster/$CLUSTER" ".status.lastBackup != \"$earlier\""
  tapestry delete policy "$POLICY" --yes --wait
}

# Prints the revision of a new write.
write() { etcd put "$1" value --write-out json | jq .header.revision; }

# expect_restorable REVISION
expect_restorable() {
  await 120 "revision $1 to be restorable" shows "evision +$1\b" \
    follow runbooks/continuous-backup-is-failing "How to tell that it is over"
}

continuous() {
  local endpoint revision
  endpoint=$("$SANDBOX" minio "$prefix")
  "$SANDBOX" bucket "$prefix" "$prefix"
  make_cluster recorded '{size: 1}'
  put_keys "$SECRET_KEY"
  own_schedule "$endpoint" 'continuous: {}'

  say "The bucket goes down"
  "$SANDBOX" signal "$prefix" KILL
  revision=$(write /while-down)
  await 120 "the lag to show" shows $'^Archiving\tFalse' follow runbooks/continuous-backup-is-failing "The recorder is behind"
  await 30 "the lag to be measured" gauge_is backup_lag_seconds "$CLUSTER" -gt 15
  RETENTION=12h follow runbooks/continuous-backup-is-failing "Buy time"
  expect_text "the member's settings" "$(member_pods tojson)" 'retention=(12h|43200s)'
  "$SANDBOX" minio "$prefix" >/dev/null
  await 120 "the alert to end" gauge_is backup_lag_seconds "$CLUSTER" -lt 10
  expect_restorable "$revision"
  expect "the end of the last gap" "$(gauge backup_last_gap_timestamp_seconds "$CLUSTER")" 0

  say "Compaction overtakes the recorder, and no Job can take a base"
  change "backup/$SCHEDULE" 'del(.spec.continuous)' --yes --wait
  await 90 "the recorder to stop" prints_nothing kubectl -n "$NAMESPACE" get pods --selector tapestry.io/recorder --output name
  write /lost >/dev/null
  write /lost >/dev/null
  etcd compact --physical "$(write /lost)" >/dev/null
  kubectl -n "$NAMESPACE" create quota no-jobs --hard count/jobs.batch=0 >/dev/null
  change "backup/$SCHEDULE" '.spec.continuous = {}'
  await 120 "the alert on the base" has_reason "backup/$SCHEDULE" Recoverable AwaitingBase
  await 30 "its metric" gauge_is backup_recoverable "$CLUSTER" -eq 0
  await 120 "the run's message" shows 'exceeded quota' follow runbooks/continuous-backup-is-failing "The log has no base"

  kubectl -n "$NAMESPACE" delete quota no-jobs >/dev/null
  follow runbooks/continuous-backup-is-failing "Take a base now"
  await 120 "the alert on the base to end" gauge_is backup_recoverable "$CLUSTER" -eq 1
  await 120 "the gap's metric" gauge_is backup_last_gap_timestamp_seconds "$CLUSTER" -gt 0
  await 120 "a gap between two windows" has_gap_between_windows
  expect_restorable "$(write /after-the-gap)"
  tapestry delete backup "$SCHEDULE" --yes --wait
}

has_gap_between_windows() {
  follow runbooks/continuous-backup-is-failing "The log has a gap" | jq -e '[.gaps, .windows | length] == [1, 2]'
}

stop_own_bucket() { [[ ! -e $SANDBOX_STATE/servers/$prefix ]] || "$SANDBOX" signal "$prefix" KILL; }

before_clean_up stop_own_bucket
(($#)) || set -- own_bucket shared_store continuous
"$SANDBOX" bucket "$prefix"
run_scenarios "$@"
say "The runbooks for backups, stores and policies do what they say."
