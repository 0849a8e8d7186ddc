#!/usr/bin/env bash
# Takes two Patroni nodes through docs/tasks/run-patroni.md, while one Postgres session writes throughout.
# Patroni and a second application share the etcd, each as an EtcdUser.
#
#   tests/consumers/prepare.sh
#   dev/sandbox exec tests/consumers/patroni.sh
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
here=$(dirname "$(realpath "$0")")
cd "$here/../.."
source "$here/common.sh"
source "$here/patroni-nodes.sh"
source "$here/patroni-users.sh"

# The roles after the switchover below.
PRIMARY=two
# shellcheck disable=SC2034  # The recipe reads it.
REPLICAS=one

# A demotion would end this session, and with it the writer.
start_writer() {
  query "$PRIMARY" 'CREATE TABLE writes (id serial PRIMARY KEY)' >/dev/null
  node_psql "$PRIMARY" >"$scratch/writes" 2>"$scratch/writer.log" <<<'INSERT INTO writes DEFAULT VALUES RETURNING id \watch 0.2' &
  processes[writer]=$!
}

acknowledged_writes() { grep -cE '^[0-9]+$' "$scratch/writes"; }
has_written_more_than() { (($(acknowledged_writes) > $1)); }
# has_writes NODE COUNT
has_writes() { (($(query "$1" "SELECT count(*) FROM writes WHERE id <= $2") == $2)); }

roles() { patronictl list --format json | jq -r 'map("\(.Member) \(.Role) \(.State) \(.TL)") | join(", ")'; }
has_roles() { roles | tee /dev/stderr | grep -qxF "$1"; }

# In failsafe mode a node that is cut off from etcd looks well in every other way.
has_reached_etcd_since() { node_status "$1" | jq -e ".dcs_last_seen > $2 and (.failsafe_mode_is_active | not)"; }

# The recipe calls it. The hard case is a reload that comes only after etcd has refused the old password.
reload_nodes() {
  local node now
  for node in "${NODES[@]}"; do
    await 60 "etcd to refuse $node" grep -q 'invalid user ID or password' "$scratch/patroni-$node.log"
  done
  for node in "${NODES[@]}"; do kill -HUP "${processes[$node]}"; done
  now=$EPOCHSECONDS
  for node in "${NODES[@]}"; do await 60 "$node to reach etcd" has_reached_etcd_since "$node" "$now"; done
}

postgres_start_times() {
  local node
  for node in "${NODES[@]}"; do query "$node" 'SELECT pg_postmaster_start_time()'; done
}

check_undisturbed() {
  local node written now=$EPOCHSECONDS
  for node in "${NODES[@]}"; do await 60 "$node to reach etcd" has_reached_etcd_since "$node" "$now"; done
  await 60 "the roles and the timeline to be as before" has_roles "$settled_roles"
  expect "when Postgres started" "$(postgres_start_times)" "$settled_start_times"

  is_running writer || die "the writer's session has ended: $(<"$scratch/writer.log")"
  written=$(acknowledged_writes)
  await 30 "another write" has_written_more_than "$written"
  for node in "${NODES[@]}"; do await 30 "$node to have all $written writes" has_writes "$node" "$written"; done
  echo "    $settled_roles; $written writes."
}

# What a pod's envFrom would give Patroni, with no file of settings.
roles_by_variables() (
  for file in "$PKI"/PATRONI_*; do export "${file##*/}=$(<"$file")"; done
  PATRONI_SCOPE=$SCOPE PATRONICTL_CONFIG_FILE=$scratch/empty.yaml roles
)

check_variables() {
  echo '{}' >"$scratch/empty.yaml"
  expect "the roles, by the Secret's variables" "$(roles_by_variables)" "$1"
}

lag_limit() { patronictl show-config | sed -n 's/^maximum_lag_on_failover: //p'; }
set_lag_limit() { patronictl edit-config --force --quiet --set "maximum_lag_on_failover=$1" >/dev/null; }

VERSION=$(newest_version 3.5)
next_version=$(newest_version 3.6)

say "Starting Patroni on etcd $VERSION"
install_patroni
start_tapestry
recipe "Create a cluster"
recipe "Create a user for Patroni"
recipe "Wait for etcd's version"
mkdir "$CARTS_PKI"
recipe "Add a second application" >/dev/null
recipe "Patroni's settings"
for node in "${NODES[@]}"; do
  configure_node "$node"
  start_patroni "$node"
done
await 60 "the replica to stream" has_roles "one Leader running 1, two Replica streaming 1"
check_variables "one Leader running 1, two Replica streaming 1"
check_password_is_needed
check_users_are_apart
check_apisix_settings

# The hard case for a restore is a backup that names another primary.
say "Backing up, and then switching over"
set_lag_limit 1000000
recipe "Back up"
set_lag_limit 2000000
patronictl switchover --force --leader one --candidate two >/dev/null
settled_roles="one Replica streaming 2, two Leader running 2"
await 90 "the switchover" has_roles "$settled_roles"
settled_start_times=$(postgres_start_times)
start_writer

say "Scaling to five members and back"
scale_to 5
scale_to 3
check_undisturbed

say "Upgrading to $next_version"
upgrade_to "$next_version"
check_undisturbed
check_users_are_apart

say "Rotating Patroni's password"
cp -r "$PKI" "$scratch/before-rotation"
recipe "Rotate Patroni's password" >/dev/null
check_undisturbed
expect "the pause" "$(node_status "$PRIMARY" | jq .pause)" null
check_password_is_refused "$scratch/before-rotation"

say "Rotating the CA"
rotate_ca "Rotate the CA under Patroni"
fetch_secret carts "$CARTS_PKI"
check_undisturbed

say "Restoring"
expect "the setting before the restore" "$(lag_limit)" 2000000
recipe "Restore under Patroni" >/dev/null
check_undisturbed
expect "the setting after the restore" "$(lag_limit)" 1000000
expect "the pause" "$(node_status "$PRIMARY" | jq .pause)" null
check_password_is_needed
# The backup has the account of before the rotation.
check_password_is_refused "$scratch/before-rotation"
check_users_are_apart

say "Patroni went through a scale, an upgrade, a new password, a CA rotation and a restore."
