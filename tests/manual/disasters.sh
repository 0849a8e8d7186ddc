#!/usr/bin/env bash
# Follows those steps of the disaster runbooks that the suites in tests/all/full do not, each after causing its fault.
#
#   dev/sandbox exec tests/manual/disasters.sh [lost_quorum|older_disk|expired_ca|no_tapestry]...
# shellcheck source-path=SCRIPTDIR
# shellcheck disable=SC2034  # The pages' commands read the variables in capitals.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
cd "$here/../.."
source "$here/common.sh"

# data_of MEMBER_INDEX: prints the folder that holds etcd's data on that member's volume.
data_of() {
  local uid
  uid=$(kubectl -n "$NAMESPACE" get pvc "$(cluster_status ".members[$1].claimName")" --output 'jsonpath={.metadata.uid}')
  find "$SANDBOX_STATE/volumes/$uid" -type d -name member
}

lost_quorum() {
  local pods
  make_cluster orders '{}'
  etcd put before kept >/dev/null
  read -ra pods <<<"$(cluster_status '[.members[1:][].podName] | join(" ")')"
  kubectl -n "$NAMESPACE" create quota no-pods --hard pods=0 >/dev/null
  await 30 "the quota to count" shows pods kubectl -n "$NAMESPACE" get quota no-pods --output 'jsonpath={.status.used}'
  kubectl -n "$NAMESPACE" delete pod "${pods[@]}" >/dev/null
  await 90 "the alert's condition" has_reason cluster/orders Available QuorumLost
  await 30 "its metric" gauge_is etcd_has_quorum orders -eq 0
  output=$(follow runbooks/quorum-is-lost "Find out what is the matter")
  expect_text "the status" "$output" '^QuorumLost$' 'restore orders --survivor'
  ! output=$(follow runbooks/quorum-is-lost "Bring the members back" 2>&1) || die "a log that cannot be read is no failure"
  expect_text "the members' logs" "$output" "$(cluster_status '.members[0].name').*\"level\":" 'has no pod'

  kubectl -n "$NAMESPACE" delete quota no-pods >/dev/null
  await 180 "the alert to end" gauge_is etcd_has_quorum orders -eq 1
  await 60 "the key from before" shows '^kept$' value_of before
}

# write_more KEY: returns once Tapestry has seen the write.
write_more() {
  local revision
  revision=$(etcd put "$1" written --write-out json | jq .header.revision)
  tapestry defragment orders --timeout 5m
  await 60 "Tapestry to see revision $revision" holds cluster/orders ".status.highWaterMark.revision >= $revision"
}

# put_back COPY: restarts the cluster's only member on that older copy of its data.
put_back() {
  local data
  data=$(data_of 0)
  mv "$data" "$data.newer"
  cp -a "$1" "$data"
  "$SANDBOX" kill-pod "$NAMESPACE" "$(cluster_status '.members[0].podName')"
  await 120 "the halt" has_reason cluster/orders Stalled DataWentBack
  await 30 "the alert's condition" gauge_is etcd_halted orders -eq 1
}

older_disk() {
  make_cluster orders '{size: 1}'
  etcd put early written >/dev/null
  cp -a "$(data_of 0)" first-copy

  # The members that leave keep the later write on their retired claims.
  tapestry scale orders 3 --timeout 5m
  write_more late
  tapestry scale orders 1 --timeout 5m
  put_back first-copy
  output=$(follow runbooks/cluster-has-halted "Find out what is the matter")
  expect_text "the status" "$output" '^DataWentBack$' 'tapestry accept orders'
  expect "the write that the older disk lacks" "$(value_of late)" ""
  CLAIM=$(cluster_status '.retiredClaims[0].name')
  agreeing follow runbooks/cluster-has-halted "Restore the right data"
  expect "the write from the claim" "$(value_of late)" written
  await 60 "the alert to end" gauge_is etcd_halted orders -eq 0

  cp -a "$(data_of 0)" second-copy
  write_more last
  put_back second-copy
  CHOICE=$(cluster_status '.choices[0].id')
  agreeing follow runbooks/cluster-has-halted "Accept a choice"
  await 60 "the alert to end" gauge_is etcd_halted orders -eq 0
  expect "the keys that were accepted" "$(etcd get --prefix '' --keys-only | xargs)" "early late"
}

# Tapestry's CAs last ten years, so this signs the client CA's certificate again, to end now.
expire_ca() {
  local secret
  secret=$(kubectl -n "$NAMESPACE" get secrets --selector tapestry.io/etcd-cluster=orders --output json |
    jq '.items[] | select(.metadata.name | endswith("-ca"))')
  jq '.data[] | @base64d | fromjson' <<<"$secret" >authorities.json
  openssl x509 -in <(jq -r .signer.client.certificate authorities.json) -key <(jq -r .signer.client.key authorities.json) \
    -days 0 -out expired.crt
  jq --rawfile expired expired.crt '.data[] |= (@base64d | fromjson | .signer.client.certificate = $expired | tojson | @base64)' \
    <<<"$secret" | kubectl replace -f - >/dev/null
}

expired_ca() {
  make_cluster orders '{size: 1, security: {tls: {validity: 45s}}}'
  etcd put before kept >/dev/null
  expire_ca
  await 120 "clients to be locked out" has_reason cluster/orders Available InvalidCA
  output=$(follow runbooks/ca-has-expired "What to look at")
  expect_text "the status" "$output" 'expired'
  follow runbooks/ca-has-expired "What to do"
  await 60 "a client of the new CA" shows '^kept$' value_of before
}

# download KEY FILE
download() {
  curl --silent --show-error --fail --max-time 30 --aws-sigv4 aws:amz:us-east-1:s3 --user sandbox:sandbox-secret \
    --header 'x-amz-content-sha256: UNSIGNED-PAYLOAD' --output "$2" "$SANDBOX_S3_ENDPOINT/$prefix/$1"
}

no_tapestry() {
  local object
  "$SANDBOX" bucket "$prefix"
  age-keygen --output key.txt 2>/dev/null
  make_cluster orders '{size: 1}'
  etcd put before kept >/dev/null
  put_keys sandbox-secret
  make_resource EtcdBackup nightly "{clusterName: orders, schedule: '@yearly', continuous: {}, compression: true,
    encryption: {recipient: $(age-keygen -y key.txt)}, $(in_own_bucket "$SANDBOX_S3_ENDPOINT")}"
  await 60 "a window" shows '^Recovery window +[^n]*[0-9]T[0-9]' follow runbooks/keys-were-deleted "Find the moment"

  await 60 "a backup" holds cluster/orders .status.lastBackup
  object=$(resource "backup/$(cluster_status .lastBackup)" | jq -r .status.location.object)
  download "$object" backup
  download "$object.json" backup.json
  tapestry delete backup nightly --yes --timeout 5m
  follow runbooks/tapestry-cannot-be-run "Without Tapestry"

  # It listens on sockets in this folder, and so takes no port.
  command etcd --data-dir restored --listen-client-urls unix://client:0 --advertise-client-urls unix://client:0 \
    --listen-peer-urls unix://peer:0 &>etcd.log &
  processes[etcd]=$!
  await 60 "plain etcd to serve the key" shows '^kept$' etcdctl --endpoints unix://client:0 get before --print-value-only
  stop_process etcd
}

(($#)) || set -- lost_quorum older_disk expired_ca no_tapestry
run_scenarios "$@"
say "The disaster runbooks do what they say."
