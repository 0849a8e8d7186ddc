#!/usr/bin/env bash
# Takes a kube-apiserver through docs/tasks/run-kube-apiserver.md, as an EtcdUser, under a writer and a watcher.
#
#   dev/sandbox exec tests/consumers/kube-apiserver.sh
set -euo pipefail
here=$(dirname "$(realpath "$0")")
cd "$here/../.."
# shellcheck source-path=SCRIPTDIR
source "$here/common.sh"

# An address of its own keeps it clear of the sandbox's API servers, which listen on 6443 and up.
ADDRESS=127.0.0.2
PORT=16443
APISERVER=https://$ADDRESS:$PORT
# The longest that the writer may go unanswered, in seconds. These leave room for a busy machine.
LONGEST_PAUSE=15
LONGEST_RESTORE_PAUSE=90
# A restore raises etcd's revision by at least this.
RESTORED_REVISION=1000000000

writes=$scratch/writes.jsonl
watched=$scratch/watched.jsonl

api() {
  curl --silent --show-error --fail-with-body --max-time 20 --cacert "$scratch/server.crt" \
    --oauth2-bearer "$APISERVER_TOKEN" "${@:2}" "$APISERVER$1"
}

configmaps() { api "/api/v1/namespaces/default/configmaps$1" "${@:2}"; }

make_apiserver_credentials() {
  openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=apiserver -addext "subjectAltName=IP:$ADDRESS" \
    -keyout "$scratch/server.key" -out "$scratch/server.crt" 2>/dev/null
  APISERVER_TOKEN=$(openssl rand -hex 16)
  export APISERVER_TOKEN
  echo "$APISERVER_TOKEN,admin,admin,system:masters" >"$scratch/tokens.csv"
}

# It advertises an address that is not loopback, or it could not keep its lease among the API servers.
start_apiserver() {
  local etcd_flags
  recipe "The API server's flags"
  kube-apiserver "${etcd_flags[@]}" --bind-address="$ADDRESS" --secure-port="$PORT" \
    --advertise-address="$SANDBOX_HUB" --service-cluster-ip-range=10.80.0.0/24 \
    --tls-cert-file="$scratch/server.crt" --tls-private-key-file="$scratch/server.key" \
    --token-auth-file="$scratch/tokens.csv" --authorization-mode=RBAC --shutdown-watch-termination-grace-period=1s \
    --service-account-issuer="$APISERVER" --service-account-key-file="$scratch/server.key" \
    --service-account-signing-key-file="$scratch/server.key" >>"$scratch/apiserver.log" 2>&1 &
  processes[apiserver]=$!
  await 180 "the API server" api /readyz
  await 30 "the default namespace" api /api/v1/namespaces/default
}

# note EVENT: marks this moment among the writes.
note() { printf '{"time": %s, "event": "%s"}\n' "$EPOCHREALTIME" "$1" >>"$writes"; }

# The recipe calls it.
restart_apiservers() {
  note stopping
  stop_process apiserver
  start_apiserver
  note started
}

start_load() {
  python3 "$here/configmaps.py" write "$APISERVER" "$scratch/server.crt" >>"$writes" &
  processes[writer]=$!
  python3 "$here/configmaps.py" watch "$APISERVER" "$scratch/server.crt" >>"$watched" &
  processes[watcher]=$!
}

# Each of these prints sorted names.

# acknowledged [CONDITION]
acknowledged() { jq -r "select(.event == \"acknowledged\" and (${1:-true})).name" "$writes" | sort; }
stored() { configmaps "" | jq -r '.items[].metadata.name' | sort; }
cached() { configmaps '?resourceVersion=0' | jq -r '.items[].metadata.name' | sort; }
seen_by_watcher() {
  jq -rn 'reduce inputs as $line ([];
    if $line.event == "listed" then $line.names
    elif $line.event == "added" then . + [$line.name]
    elif $line.event == "deleted" then . - [$line.name]
    else . end) | .[]' "$watched" | sort
}

# includes VIEW NAMES: whether the view has every one of the names.
includes() {
  local view missing
  view=$("$1")
  missing=$(comm -13 <(echo "$view") <(echo "$2"))
  [[ -z $missing ]] || { echo "$1 lacks: ${missing//$'\n'/ }" >&2; return 1; }
}

# agrees_with_store VIEW: the writer only adds, so a true view lies between the list before it and the list after.
agrees_with_store() {
  local view
  await 30 "$1 to catch up" includes "$1" "$(stored)"
  view=$("$1")
  includes stored "$view" || die "$1 has an object that is not stored, or has one twice"
}

writes_of_step() { jq -s '.[(map(.event) | rindex("step")):]' "$writes"; }
is_writing() { tail -n 3 "$writes" | jq -se 'length == 3 and all(.event == "acknowledged")'; }

# The longest time in this step with no acknowledged write, but for a planned restart.
longest_pause() {
  writes_of_step | jq '
    (map(select(.event == "stopping"))[0].time // infinite) as $stop
    | (map(select(.event == "started"))[0].time // infinite) as $start
    | map(select(.event != "failed" and .event != "finished").time) as $times
    | [range(1; $times | length) | {from: $times[. - 1], to: $times[.]}]
    | map(select(.to <= $stop or .from >= $start) | .to - .from)
    | max * 1000 | round'
}

begin() {
  say "$1"
  note step
}

etcdctl_as_apiserver() {
  etcdctl --endpoints "$(<"$PKI/endpoints")" --cacert "$PKI/ca.crt" --cert "$PKI/tls.crt" --key "$PKI/tls.key" "$@"
}

# The API server asks etcd's Status for this whenever it is scraped.
knows_storage_size() { api /metrics | awk '/^apiserver_storage_size_bytes/ && $2 > 0 { found = 1 } END { exit !found }'; }
has_lease() { [[ -n $(etcdctl_as_apiserver get --keys-only "/registry/masterleases/$SANDBOX_HUB") ]]; }

# The recipe's one grant is enough for all that the API server does, and gives it nothing else.
check_grant() {
  await 60 "etcd's health check" api /livez/etcd
  await 60 "etcd's readiness check" api /readyz/etcd-readiness
  await 60 "the size of etcd in the metrics" knows_storage_size
  await 60 "the API server's lease" has_lease
  ! grep -m 5 -E 'PermissionDenied|etcdserver: permission denied' "$scratch/apiserver.log" >&2 ||
    die "etcd has refused the API server"
  is_denied etcdctl_as_apiserver get compact_rev_key || die "the user can read outside its prefix"
  is_denied etcdctl_as_apiserver compact 1 || die "the user can compact"
}

# check_service SECONDS [CONDITION]: the API server has kept answering, and has every write that meets the condition.
check_service() {
  local pause owed
  # The mark makes the wait below one for new writes.
  note finished
  await "$1" "writes to succeed" is_writing
  pause=$(longest_pause)
  ((pause <= $1 * 1000)) || die "no write was acknowledged for $pause ms"
  owed=$(acknowledged "${2:-}")
  [[ -n $owed ]] || die "no write was acknowledged"
  includes stored "$owed" || die "acknowledged writes are lost"
  agrees_with_store cached
  agrees_with_store seen_by_watcher
  echo "    The longest pause between acknowledged writes was $pause ms."
}

set_color() { configmaps /edited -X PATCH -H 'Content-Type: application/merge-patch+json' -d "{\"data\": {\"color\": \"$1\"}}"; }
has_color() { configmaps "/edited$1" | jq -e --arg color "$2" '.data.color == $color'; }
create() { configmaps "" --json "{\"metadata\": {\"name\": \"$1\"}}"; }
expiries() { jq -s 'map(select(.event == "expired")) | length' "$watched"; }

back_up_and_restore() {
  local saved expired names
  { create edited && create deleted && set_color green; } >/dev/null
  recipe "Back up"
  saved=$(resource "backup/$BACKUP" | jq -e .status.etcdRevision)
  { set_color red && configmaps /deleted -X DELETE && create added; } >/dev/null
  await 30 "the cache to have the edit" has_color '?resourceVersion=0' red
  expired=$(expiries)

  recipe "Restore under the API server"
  await 60 "the cache to go back" has_color '?resourceVersion=0' green
  has_color "" green >/dev/null || die "the edit has outlived the restore"
  check_service "$LONGEST_RESTORE_PAUSE" ".revision <= $saved or .revision > $RESTORED_REVISION"
  names=$(stored)
  grep -qx deleted <<<"$names" || die "the deleted object has not come back"
  ! grep -qx added <<<"$names" || die "an object made after the backup has outlived the restore"
  (($(expiries) > expired)) || die "the watcher was not told to list again"
}

has_reached_second() { ((EPOCHSECONDS >= $1)); }
has_cart() { api "/api/v1/namespaces/shop/configmaps/cart$1" | jq -e '.data.items == "3"'; }

# Sets MOMENT to the whole second before. No controller runs here, so this does what the namespace's would.
delete_shop() {
  local second=$((EPOCHSECONDS + 2))
  await 5 "the next second" has_reached_second "$second"
  # shellcheck disable=SC2034  # The recipes read it.
  MOMENT=$(date -u -d "@$second" +%FT%TZ)
  api /api/v1/namespaces/shop -X DELETE >/dev/null
  api /api/v1/namespaces/shop/configmaps -X DELETE >/dev/null
  api /api/v1/namespaces/shop | jq '.spec.finalizers = []' | api /api/v1/namespaces/shop/finalize -X PUT --json @- >/dev/null
  ! api /api/v1/namespaces/shop >/dev/null 2>&1 || die "the namespace is still there"
}

check_shop_is_back() {
  await 60 "the cache to have the namespace's objects again" has_cart '?resourceVersion=0'
  has_cart "" >/dev/null
  expect "the namespace" "$(api /api/v1/namespaces/shop | jq -r .status.phase)" Active
}

go_back_in_time() {
  local expired reached
  recipe "Record the API server's writes"
  api /api/v1/namespaces --json '{"metadata": {"name": "shop"}}' >/dev/null
  api /api/v1/namespaces/shop/configmaps --json '{"metadata": {"name": "cart"}, "data": {"items": "3"}}' >/dev/null
  delete_shop
  expired=$(expiries)

  recipe "Go back to before a mistake"
  check_shop_is_back
  reached=$(resource restore/rewind | jq -e .status.reached.revision)
  # The restore before this one has raised the revision once, and has lost writes of its own.
  OWED="(.revision > $RESTORED_REVISION and .revision <= $reached) or .revision > 2 * $RESTORED_REVISION"
  check_service "$LONGEST_RESTORE_PAUSE" "$OWED"
  (($(expiries) > expired)) || die "the watcher was not told to list again"
}

# Nobody else loses a write, and no watcher has to list again.
merge_a_namespace() {
  local expired
  await 120 "a base of the restored cluster" is_recoverable
  delete_shop
  expired=$(expiries)
  LOST=shop recipe "Get one namespace back"
  check_shop_is_back
  check_service "$LONGEST_PAUSE" "$OWED"
  expect "the watcher's expiries" "$(expiries)" "$expired"
}

is_recoverable() {
  resource backup/continuous | jq -e '.status.windows | length == 2'
}

VERSION=$(newest_version 3.5)
next_version=$(newest_version 3.6)

say "Starting kube-apiserver on etcd $VERSION"
start_tapestry
recipe "Create a cluster"
recipe "Create a user for the API server"
make_apiserver_credentials
start_apiserver
check_grant
start_load

begin "Scaling to five members and back"
scale_to 5
scale_to 3
check_service "$LONGEST_PAUSE"

begin "Upgrading to $next_version"
upgrade_to "$next_version"
check_service "$LONGEST_PAUSE"

begin "Rotating the CA"
rotate_ca "Rotate the CA under the API server"
check_service "$LONGEST_PAUSE"

begin "Restoring"
back_up_and_restore

begin "Going back to the second before a namespace was deleted"
go_back_in_time

begin "Merging a deleted namespace back"
merge_a_namespace
check_grant

say "kube-apiserver went through a scale, an upgrade, a CA rotation, two restores and a merge."
