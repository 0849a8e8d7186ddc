# shellcheck shell=bash
# The view from outside: starting a sandbox, entering it, relaying a port into it, and stopping it.

# On the sandbox's private /run, so only its own processes see it. It holds the state's path.
INSIDE_MARK=/run/tapestry-sandbox

is_inside() { [[ -e $INSIDE_MARK && $(<"$INSIDE_MARK") == "$STATE" ]]; }

# Cgroups are machine-wide, so their names tell one state from another.
cgroup_prefix() { echo "tapestry-$(sha256sum <<<"$STATE" | cut -c1-12)"; }

# Recorded PIDs can be stale. Every process that is signalled from outside has the state's path as an argument.
has_argument() { grep -qzxF -- "$2" "/proc/$1/cmdline" 2>/dev/null; }

init_pid() {
  local init
  [[ -e $STATE/pid ]] && init=$(pgrep -P "$(<"$STATE/pid")") && has_argument "$init" "$STATE" && echo "$init"
}

up() {
  local nodes=3
  if [[ $MODE == company ]]; then nodes=4; fi
  nodes=${1:-$nodes}
  [[ $nodes =~ ^[1-9][0-9]?$ ]] || die "NODES must be from 1 to 99, not '$nodes'"
  install_tools
  use_tools
  down
  mkdir -p "$STATE"/{images,log,servers,volumes}
  touch "$STATE/.sandbox"
  echo "$MODE" >"$STATE/mode"
  etcd_image_versions | paste -sd' ' >"$STATE/etcd-versions"
  export_environment
  spawn hub unshare --net --ipc --pid --fork --kill-child --mount-proc "$SANDBOX" _hub "$nodes" "$STATE"
  echo $! >"$STATE/pid"
  await --pid $! "the sandbox" test -e "$STATE/ready"
}

down() {
  local init relay pid
  [[ -d $STATE ]] || return 0
  require_root
  [[ -e $STATE/.sandbox || -z $(ls -A "$STATE" 2>/dev/null) ]] ||
    die "$STATE is not a sandbox's state, so it is left alone; set SANDBOX_STATE to another folder"
  rm -f "$STATE/ready"
  for relay in "$STATE"/relay-*.pid; do
    if [[ -e $relay ]] && pid=$(<"$relay") && has_argument "$pid" "UNIX:${relay%.pid}"; then
      kill -- "-$pid" 2>/dev/null || true
    fi
  done
  if init=$(init_pid); then
    kill -KILL "$init" 2>/dev/null || true
    await "the sandbox to stop" test ! -e "/proc/$init"
  fi
  find /sys/fs/cgroup -depth -type d -path "*/$(cgroup_prefix)-*" -delete 2>/dev/null || true
  # The mark goes last, so that an interrupted or concurrent `down` still knows the folder.
  rm -rf "${STATE:?}"/*
  rm -rf "$STATE"
}

export_environment() {
  local versions version
  versions=$(<"$STATE/etcd-versions")
  unset {http,https,ftp,all,no}_proxy {HTTP,HTTPS,FTP,ALL,NO}_PROXY
  export SANDBOX KUBECONFIG=$STATE/host.kubeconfig KUBECACHEDIR=$STATE/kubectl-cache
  # The servers are written in Go. On a small machine, memory is cheaper than their garbage collection.
  export GOGC=400
  export SANDBOX_POSTGRES_URL=postgres://tapestry@127.0.0.1:$FIRST_POSTGRES_PORT/postgres
  export SANDBOX_S3_ENDPOINT=http://$HUB_HOST:$FIRST_MINIO_PORT SANDBOX_ETCD_VERSIONS=$versions
  export SANDBOX_MODE=$MODE SANDBOX_HUB=$HUB TAPESTRY_AGENT_IMAGE=$AGENT_IMAGE
  for version in $versions; do
    if [[ $version == 3.5.* ]]; then export TAPESTRY_DEFAULT_ETCD_VERSION=$version; fi
  done
}

run_inside() {
  local init enter=()
  if ! is_inside; then
    require_root
    init=$(init_pid) || die "no sandbox is running in $STATE; start one with 'dev/sandbox up'"
    enter=(nsenter --target "$init" --net --ipc --mount --pid --wdns="$PWD" --)
  fi
  export_environment
  exec "${enter[@]}" "$@"
}

is_listening() { [[ $(ss -Hltn "sport = :$1") ]]; }

# Two relays that meet at a Unix socket, which both network namespaces can reach.
expose() {
  local port=$1 outside=${2:-$1}
  local socket=$STATE/relay-$outside
  [[ $port =~ ^[0-9]+$ && $outside =~ ^[0-9]+$ ]] || die "a port must be a number"
  init_pid >/dev/null || die "no sandbox is running in $STATE; start one with 'dev/sandbox up'"
  ! is_listening "$outside" || die "port $outside is in use on this machine; choose another"
  spawn "relay-$outside" "$SANDBOX" exec socat "UNIX-LISTEN:$socket,fork,unlink-early,backlog=128" "TCP:127.0.0.1:$port,nodelay"
  await --pid $! "the relay's socket" test -S "$socket"
  spawn "relay-$outside" socat "TCP-LISTEN:$outside,bind=127.0.0.1,fork,reuseaddr,nodelay,backlog=128" "UNIX:$socket"
  echo $! >"$socket.pid"
  await --pid $! "the relay" is_listening "$outside"
}
