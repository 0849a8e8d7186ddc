#!/usr/bin/env bash
# Follows three pages of docs/tasks: an admin sets up a store and a policy, a new team with an editor's token gets a
# backed-up cluster and a credential with one command and restores from the policy's backups, and a viewer checks on it.
#
#   dev/sandbox exec tests/consumers/platform.sh
# shellcheck source-path=SCRIPTDIR
# shellcheck disable=SC2034  # The pages' commands read the variables in capitals.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
cd "$here/../.."
source "$here/common.sh"

STORE=$prefix-main POLICY=$prefix-standard TEAMS="$prefix-app*" NAMESPACE=$prefix-apps CLUSTER=orders
S3_ENDPOINT=$SANDBOX_S3_ENDPOINT BUCKET=$prefix ACCESS_KEY=sandbox SECRET_KEY=sandbox-secret
IMAGE=quay.io/coreos/etcd:v$TAPESTRY_DEFAULT_ETCD_VERSION PKI=$scratch/pki
schedule=etcdbackups/$CLUSTER-$POLICY
# A namespace outside the policy, whose cluster the daily questions must find.
outsider=$prefix-outsider flawed_version=3.5.16

# The page's commands export the endpoints and the names of the files.
as_carts() { etcdctl --dial-timeout 10s --command-timeout 20s "$@"; }
value_of() { as_carts get "$1" --print-value-only; }

# has_condition KIND/NAME TYPE
has_condition() {
  resource "$1" | jq -c '.status.conditions[]' | tee /dev/stderr |
    jq -se --arg type "$2" 'any(.type == $type and .status == "True")'
}

has_passed() { ((EPOCHSECONDS > $1)); }

# rest PATH [CURL_ARGS...]: for what the client does not offer, which is a refusal's code and a list's filters.
rest() { curl --silent --show-error --oauth2-bearer "$TAPESTRY_TOKEN" "${@:2}" "$TAPESTRY_URL/api/v1$1"; }

# filtered_clusters QUERY
filtered_clusters() { rest "/etcdclusters?$1" | jq -r '.items[].metadata | "\(.namespace)/\(.name)"'; }

# expect_row WHAT TABLE CELLS...: a row of TABLE has these cells, side by side.
expect_row() {
  local rows
  rows=$(awk '{ $1 = $1; print " " $0 " " }' <<<"$2")
  [[ $rows == *" ${*:3} "* ]] || die "$1: wanted a row with '${*:3}', got: $2"
}

# Runs the `tapestry wait` that the order printed.
await_order() {
  local command operations
  command=$(sed -n 's/^To follow it: //p' "$scratch/order.log")
  [[ -n $command ]] || die "the order did not say how to follow it: $(<"$scratch/order.log")"
  operations=$(eval "$command -o json")
  expect "the order's operations" "$(jq -rs 'map("\(.target.kind) \(.state)") | sort | join(", ")' <<<"$operations")" \
    "EtcdCluster Succeeded, EtcdUser Succeeded"
}

check_schedule_is_protected() {
  local message status=0
  message=$(tapestry delete -n "$NAMESPACE" "$schedule" --yes 2>&1) || status=$?
  expect "the exit status of deleting the policy's schedule" "$status" 3
  [[ $message == *"belongs to the TenantPolicy $POLICY"* ]] || die "the refusal does not name the policy: $message"
  expect "deleting the policy's schedule" "$(rest "/namespaces/$NAMESPACE/$schedule" -X DELETE | jq -r .code)" protected
}

check_prefix() {
  as_carts put /carts/check written >/dev/null
  expect "a key under the prefix" "$(value_of /carts/check)" written
  is_denied as_carts put /payments/check written || die "the credential writes outside its prefix"
  is_denied as_carts put /carts written || die "the credential writes just before its prefix"
  is_denied as_carts get --prefix / || die "the credential reads outside its prefix"
}

# A write is dated when it reaches the recorder. A dry run to its revision ends only once it has.
await_recorded() {
  tapestry restore -n "$NAMESPACE" "$CLUSTER" --from "$CLUSTER-$POLICY" --revision "$1" --dry-run
}

say "Setting up the platform"
RECIPES=$PWD/docs/tasks/set-up-a-platform.md
"$SANDBOX" bucket "$BUCKET"
serve platform --tenant-namespaces "$prefix-*"
export TAPESTRY_URL=$url
admin_token=$TAPESTRY_TOKEN
recipe "Create the store"
recipe "Create the policy"
recipe "Take on a team"

say "The team's order"
RECIPES=$PWD/docs/tasks/order-a-cluster-for-your-team.md
TAPESTRY_TOKEN=$TEAM_TOKEN
ordered=$(recipe "Order a cluster and a credential" 2>"$scratch/order.log") || die "the order failed: $(<"$scratch/order.log")"
expect "what the team ordered" "$ordered" "etcdcluster/$CLUSTER created"$'\n'"etcduser/carts created"

# Until the Job has written, nothing more is asked of Tapestry.
await 60 "the namespace" kubectl get namespace "$NAMESPACE"
recipe "Mount the credential" >/dev/null
kubectl --namespace "$NAMESPACE" wait --for=condition=Complete job/carts --timeout=300s >/dev/null
say "The application has written"
await 300 "the first backup" has_condition "etcdclusters/$CLUSTER" BackedUp
say "The cluster is backed up"
report=$(tapestry status -n "$NAMESPACE" "$CLUSTER")
grep -q "^Last backup  *$CLUSTER-$POLICY" <<<"$report" || die "the status does not show the policy's backup: $report"
await_order
recipe "Fetch the credential"
expect "the key's mode" "$(stat --format %a "$PKI/tls.key")" 600
expect "the application's key" "$(value_of /carts/first)" "three items"
check_prefix
check_schedule_is_protected

say "Restoring"
await 300 "the recorder" has_condition "$schedule" Ready
revision=$(as_carts put /carts/second 'one item' --write-out json | jq .header.revision)
await_recorded "$revision"
moment=$((EPOCHSECONDS + 1))
MOMENT=$(date --utc --date "@$moment" +%FT%TZ)
await 10 "$MOMENT to pass" has_passed "$moment"
as_carts del --prefix /carts/ >/dev/null
as_carts put /carts/mistake written >/dev/null
recipe "Restore"
expect "the key that only the log had" "$(value_of /carts/second)" "one item"
expect "the key from after the moment" "$(value_of /carts/mistake)" ""
check_prefix
await 60 "the cluster to be backed up still" has_condition "etcdclusters/$CLUSTER" BackedUp

say "The daily questions"
RECIPES=$PWD/docs/tasks/check-on-your-tenants.md
TAPESTRY_TOKEN=$admin_token
tapestry apply -n "$outsider" -f - --wait <<<"{kind: EtcdCluster, metadata: {name: old}, spec: {size: 1, version: $flawed_version}}"
TAPESTRY_TOKEN=$(tapestry token --role viewer)
expect_row "the usage" "$(recipe "What does a team use?")" members 3 15
expect "the clusters with an advisory" "$(recipe "Which clusters run a version with an advisory?")" \
  "$outsider"$'\told\t'"$flawed_version"
expect "the clusters with no backup" "$(recipe "Which clusters are not backed up?")" "$outsider"$'\told'
expect "the server's filter for an advisory" "$(filtered_clusters advisory=true)" "$outsider/old"
expect "the server's filter for no backup" "$(filtered_clusters backedUp=false)" "$outsider/old"
trail=$(recipe "Who did what?")
expect_row "the operations" "$trail" "etcdcluster/$CLUSTER" "$NAMESPACE" create
expect_row "the audit trail" "$trail" "$NAMESPACE" getEtcdUserCredentials "$NAMESPACE" carts CredentialsRead
# A busy machine can have findings of its own, so this checks only that the members were measured. The command
# succeeds even if they were not.
report=$(recipe "Why is a cluster slow?")
expect_row "the status" "$report" Cluster "$NAMESPACE/$CLUSTER"
[[ $report != *"could not be checked"* ]] || die "the members were not measured: $report"

say "A new team got a backed-up cluster and a credential with one command, and restored it."
