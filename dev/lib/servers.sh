# shellcheck shell=bash
# Named servers, which tests start, stop and hang. Each has a folder $STATE/servers/NAME that holds
# its kind, port, PID and data. A name keeps its port and its data until the sandbox goes down.

# open_server KIND NAME FIRST_PORT: registers the name if it is new, locks it until the calling shell ends,
# and sets $server (its folder) and $port.
open_server() {
  local kind=$1 name=$2 first_port=$3
  [[ $name =~ ^[a-zA-Z0-9][a-zA-Z0-9_.-]*$ ]] || die "'$name' is not a name: use letters, digits, '-', '_' and '.'"
  server=$STATE/servers/$name
  (
    flock 9
    [[ ! -e $server/kind ]] || exit 0
    mkdir -p "$server"
    echo "$name" >>"$STATE/servers/.$kind"
    echo $((first_port + $(wc -l <"$STATE/servers/.$kind") - 1)) >"$server/port"
    echo "$kind" >"$server/kind"
  ) 9>"$STATE/servers/.lock"
  [[ $(<"$server/kind") == "$kind" ]] || die "the name '$name' is taken by a $(<"$server/kind") server"
  port=$(<"$server/port")
  exec 9>"$server/lock"
  flock 9
}

start_time() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | cut -d' ' -f20; }

# Prints the PID of the server in $server, if it runs. The start time tells it from a later owner of the PID.
server_pid() {
  local pid started
  [[ -e $server/pid ]] && read -r pid started <"$server/pid" &&
    [[ $started && $(start_time "$pid") == "$started" ]] && echo "$pid"
}

# run_server CMD...: starts the opened server, or wakes it if it is there already.
run_server() {
  if server_pid >/dev/null; then
    send_signal CONT
  else
    spawn "$(<"$server/kind")-${server##*/}" "$@"
    echo "$! $(start_time $!)" >"$server/pid"
  fi
}

# stop_if_changed SETTINGS: stops the opened server if it was started with other settings.
stop_if_changed() {
  if server_pid >/dev/null && [[ $(<"$server/settings") != "$1" ]]; then send_signal KILL; fi
  echo "$1" >"$server/settings"
}

# await_server CMD...
await_server() { await --pid "$(cut -d' ' -f1 "$server/pid")" "$(<"$server/kind") ${server##*/}" "$@"; }

signal_server() {
  local name=$1 signal=${2#SIG}
  server=$STATE/servers/$name
  [[ -e $server/kind ]] || die "no server is named '$name'"
  kill -l "$signal" >/dev/null 2>&1 || die "'$2' is not a signal"
  if server_pid >/dev/null; then
    send_signal "$signal"
  elif [[ $signal != KILL ]]; then
    die "the server '$name' is not running"
  fi
}

# Signals the server and its children. Postgres gives each child a process group of its own, so they are
# listed, with the parent held still so that it starts no more.
send_signal() {
  local signal=$1 pid pids
  pid=$(server_pid)
  if [[ $signal == KILL || $signal == STOP ]]; then kill -STOP "$pid"; fi
  mapfile -t pids < <(pgrep -P "$pid")
  pids+=("$pid")
  kill "-$signal" "${pids[@]}" 2>/dev/null || true
  # A process leaves /proc only after its sockets are closed.
  if [[ $signal == KILL ]]; then
    for pid in "${pids[@]}"; do await "process $pid to end" test ! -e "/proc/$pid"; done
  fi
}
