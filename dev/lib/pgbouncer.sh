# shellcheck shell=bash disable=SC2154  # open_server sets $server and $port.
# PgBouncers in front of the Postgres `db`, on loopback and on the hub's address. Pooling keeps its default settings.

FIRST_PGBOUNCER_PORT=7432

# start_pgbouncer NAME POOL_MODE
start_pgbouncer() (
  pool_mode=$2 libraries=$CACHE/pgbouncer/usr/lib/x86_64-linux-gnu
  [[ $pool_mode == session || $pool_mode == transaction ]] || die "MODE must be session or transaction, not '$pool_mode'"
  open_server pgbouncer "$1" "$FIRST_PGBOUNCER_PORT"
  stop_if_changed "$pool_mode"
  echo '"tapestry" ""' >"$server/users"
  cat >"$server/pgbouncer.ini" <<END
[databases]
* = host=127.0.0.1 port=$FIRST_POSTGRES_PORT

[pgbouncer]
pool_mode = $pool_mode
listen_addr = 127.0.0.1, $HUB
listen_port = $port
unix_socket_dir =
user = postgres
auth_type = trust
auth_file = $server/users
auth_user = tapestry
END
  # It is built for a newer Debian, so it runs on that release's C library.
  run_server "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" \
    "$CACHE/pgbouncer/usr/sbin/pgbouncer" "$server/pgbouncer.ini"
  # Not a query: a test may have stopped the Postgres behind it.
  await_server socat -u /dev/null "TCP:$HUB_HOST:$port"
  echo "postgres://tapestry@$HUB_HOST:$port/postgres"
)
