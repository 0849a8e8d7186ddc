# shellcheck shell=bash disable=SC2154  # open_server sets $server and $port.
# Postgres instances on the sandbox's loopback. They trust every client and keep fsync on.

FIRST_POSTGRES_PORT=5432

start_postgres() (
  open_server postgres "$1" "$FIRST_POSTGRES_PORT"
  unprivileged=(setpriv --reuid postgres --regid postgres --clear-groups env -i "PATH=$(postgres_bin):/usr/bin:/bin")
  cd "$server" || exit
  if [[ ! -d data ]]; then
    rm -rf new
    install -d -o postgres -g postgres -m 700 new
    "${unprivileged[@]}" initdb -D "$server/new" -U tapestry --auth=trust -E UTF8 --locale=C.UTF-8 --no-sync >/dev/null
    mv new data
  fi
  run_server "${unprivileged[@]}" postgres -D "$server/data" -h 127.0.0.1 -p "$port" \
    -c unix_socket_directories= -c max_connections=400
  url=postgres://tapestry@127.0.0.1:$port/postgres
  await_server pg_isready -d "$url"
  echo "$url"
)
