#!/usr/bin/env bash
# Follows the runbooks for the alerts on etcd clusters and their members, each after causing its fault.
# It cuts a node off, so nothing else may use the sandbox meanwhile.
#
#   dev/sandbox exec tests/manual/clusters.sh [quota|certificates|scrapes|slow_disk|slow_network|missing_member]...
# shellcheck source-path=SCRIPTDIR
# shellcheck disable=SC2034  # The pages' commands read the variables in capitals.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
cd "$here/../.."
source "$here/common.sh"

# Tapestry ends the first alarms by defragmenting, so this goes on writing until it cannot.
fill() {
  head --bytes 80000 /dev/urandom >"$scratch/value"
  await 240 "live data to fill the quota" is_full_after_a_write
}

is_full_after_a_write() {
  local reply
  reply=$(etcd put "/cache/$EPOCHREALTIME" <"$scratch/value" 2>&1)
  [[ $reply == *"database space exceeded"* ]] && shows 'live data .* fills the quota' tapestry status "$CLUSTER"
}

is_under_four_fifths() { gauge_is etcd_db_size_bytes "$CLUSTER" -lt $(($(gauge etcd_quota_bytes "$CLUSTER") * 4 / 5)); }

quota() {
  make_cluster full '{size: 1, storage: {size: 1Gi, quota: 2Mi}}'
  etcd put /orders/1 kept >/dev/null
  fill
  output=$(follow runbooks/quota-is-filling "See what fills it")
  expect_text "the status" "$output" '^Database .* of its quota' 'SIZE +IN USE' 'raise spec.storage.quota'
  QUOTA=4Mi VOLUME=1Gi follow runbooks/quota-is-filling "Raise the quota"
  await 60 "a write under the new quota" etcd put /orders/2 new
  await 60 "the alert to end" is_under_four_fifths

  fill
  (PREFIX=/cache/ follow runbooks/quota-is-filling "Delete keys")
  follow runbooks/quota-is-filling "Defragment"
  await 60 "a write after the keys have gone" etcd put /orders/3 newer
  await 60 "the alert to end" is_under_four_fifths
  expect "the keys that are left" "$(etcd get --prefix / --keys-only | xargs)" "/orders/1 /orders/2 /orders/3"
}

certificates() {
  local expiry=etcd_certificate_expiry_timestamp_seconds old_ca
  make_cluster expiring '{size: 1, security: {tls: {validity: 45s}}}'
  tapestry pause "$CLUSTER" --wait
  await 90 "the certificates to expire" has_reason "cluster/$CLUSTER" Degraded CertificatesExpired
  output=$(follow runbooks/certificates-are-expiring "Find out why they were not renewed")
  expect_text "the status" "$output" '^Certificates ' 'it is paused' '"validity": "45s"'

  follow runbooks/certificates-are-expiring "End the pause"
  await 120 "a client to connect" etcd put renewed yes
  follow runbooks/certificates-are-expiring "Lengthen their life"
  await 60 "the alert to end" gauge_is "$expiry" "$CLUSTER" -gt $((EPOCHSECONDS + 364 * 86400))

  old_ca=$(client_ca)
  follow runbooks/certificates-are-expiring "Replace the CAs"
  [[ $(client_ca) != "$old_ca" ]] || die "the CA has not changed"
  await 60 "a client of the new CA" shows '^yes$' value_of renewed
}

client_ca() { kubectl -n "$NAMESPACE" get secret "$CLUSTER-client-tls" --output 'jsonpath={.data.ca\.crt}'; }

# scrape ADDRESS: from a pod in Prometheus' namespace.
scrape() {
  kubectl -n "$PROMETHEUS_NAMESPACE" exec prometheus -- timeout 3 wget -q -O /dev/null "http://$1:2381/metrics"
}
cannot_scrape() { ! scrape "$1"; }

scrapes() {
  local address hub="[{cidr: $SANDBOX_HUB/32}]"
  POD_NAMESPACE=$NAMESPACE PROMETHEUS_NAMESPACE=$prefix-monitoring
  make_cluster fenced '{size: 1}'
  kubectl create namespace "$PROMETHEUS_NAMESPACE" >/dev/null
  await 60 "a pod for Prometheus" kubectl -n "$PROMETHEUS_NAMESPACE" run prometheus --image sandbox.local/pause:1
  address=$(kubectl -n "$NAMESPACE" get pod "$(cluster_status '.members[0].podName')" --output 'jsonpath={.status.podIP}')
  await 60 "a scrape" scrape "$address"
  ! (follow runbooks/members-cannot-be-scraped "Let Prometheus in") 2>/dev/null || die "an open cluster got a policy"
  holds "cluster/$CLUSTER" '.spec.networkPolicy == null' >/dev/null || die "an open cluster got a policy"

  # This test's Tapestry is no pod, so the policy must let it in by its address.
  make_cluster fenced "{size: 1, networkPolicy: {clients: $hub, scrapers: $hub}}"
  await 60 "the policy to hold" cannot_scrape "$address"
  output=$(follow runbooks/members-cannot-be-scraped "Find what is in the way")
  expect_text "the policies" "$output" "^Name: +$CLUSTER-" '2381/TCP'
  follow runbooks/members-cannot-be-scraped "Let Prometheus in"
  await 60 "a scrape through the policy" scrape "$address"
}

# An idle member does not sync its log.
after_a_write() { etcd put written "$EPOCHREALTIME" && "$@"; }

slow_disk() {
  make_cluster slow '{resources: {limits: {cpu: 500m}}}'
  MEMBER=$(follower name)
  "$SANDBOX" slow-disk "$NAMESPACE" "$(follower podName)" 300
  await 90 "the slow disk to show" shows "the disk of member $MEMBER is slow" \
    after_a_write follow runbooks/member-is-slow "Look at the member"
  follow runbooks/member-is-slow "Replace the member"
  expect_replaced

  CPU=600m follow runbooks/member-is-slow "Give the members more processor time"
  expect "the pods' processor time" "$(member_pods '.resources | "\(.requests.cpu) \(.limits.cpu)"')" "600m 600m"
}

expect_replaced() {
  expect "the members that serve" "$(cluster_status .readyReplicas)" 3
  [[ $(etcd member list) != *" $MEMBER,"* ]] || die "$MEMBER is still a member"
}

slow_network() {
  local pod
  make_cluster distant '{}'
  pod=$(follower podName)
  "$SANDBOX" slow-network "$NAMESPACE" "$pod" 200
  await 180 "the slow network to show" shows 'Mend the network' follow runbooks/leader-keeps-changing "Find what is slow"
  HEARTBEAT=250 follow runbooks/leader-keeps-changing "Raise the timeouts"
  expect_text "the members' settings" "$(member_pods tojson)" '(heartbeat.interval|HEARTBEAT_INTERVAL)[^0-9]+250\b' \
    '(election.timeout|ELECTION_TIMEOUT)[^0-9]+2500\b'
  "$SANDBOX" slow-network "$NAMESPACE" "$pod" 0
}

missing_member() {
  make_cluster short '{}'
  etcd put before kept >/dev/null
  MEMBER=$(follower name) NODE=$(follower nodeName)
  output=$(follow runbooks/members-are-missing "Read the member's log")
  expect_text "the log" "$output" '"level":'

  tapestry pause "$CLUSTER" --wait
  "$SANDBOX" partition "$NODE"
  await 90 "the alert's condition" gauge_is etcd_ready_members "$CLUSTER" -eq 2
  await 30 "the API to show it" holds "cluster/$CLUSTER" '.status.readyReplicas == 2'
  output=$(follow runbooks/members-are-missing "Find the member and the cause")
  expect_text "the status" "$output" "^$MEMBER .* no .* $NODE" 'it is paused'
  follow runbooks/members-are-missing "End a pause"
  follow runbooks/members-are-missing "Keep members off a bad node"
  follow runbooks/members-are-missing "Replace the member"
  expect_replaced
  await 60 "the alert to end" gauge_is etcd_ready_members "$CLUSTER" -eq 3
  expect "the key from before" "$(value_of before)" kept
  mend_node
}

mend_node() {
  [[ -n ${NODE:-} ]] || return 0
  "$SANDBOX" heal "$NODE"
  kubectl uncordon "$NODE" >/dev/null
  kubectl wait --for=condition=Ready "node/$NODE" --timeout=120s >/dev/null
  unset NODE
}

before_clean_up mend_node
(($#)) || set -- quota certificates scrapes slow_disk slow_network missing_member
run_scenarios "$@"
say "The runbooks for clusters and members do what they say."
