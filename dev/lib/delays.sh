# shellcheck shell=bash disable=SC2154  # open_server sets $server.
# Slows the disk or the network of one pod of the host cluster. Each delay is a named server, and ends with it.

# slow_disk NAMESPACE POD MILLISECONDS. The volumes share one disk, so the delay is added to the system call.
slow_disk() (
  open_delay slow-disk "$@"
  stop_delay
  (($3 > 0)) || exit 0
  process=$(container_process "$1" "$2")
  run_server strace --follow-forks --attach="$process" --quiet=all --output=/dev/null --trace=fsync,fdatasync \
    --inject="fsync,fdatasync:delay_exit=$3ms"
  await_server is_traced "$process"
)

is_traced() { [[ -d /proc/$1 ]] && ! grep -qsx 'TracerPid:.0' "/proc/$1"/task/*/status; }

# slow_network NAMESPACE POD MILLISECONDS. Not every kernel has netem, so packets wait in a netfilter queue.
# They wait on their way in. On the way out they would still count against their socket, and TCP would slow to a trickle.
slow_network() (
  rule=(PREROUTING -t mangle -i eth0 -j NFQUEUE --queue-num 0 --queue-bypass)
  open_delay slow-network "$@"
  # A queue that nobody reads is bypassed, so the rule can stay.
  stop_delay
  (($3 > 0)) || exit 0
  process=$(container_process "$1" "$2")
  in_pod=(nsenter --target "$process" --net)
  run_server "${in_pod[@]}" python3 "$ROOT/dev/lib/delay_packets.py" --queue 0 --device eth0 --milliseconds "$3"
  await_server grep -q . "/proc/$process/net/netfilter/nfnetlink_queue"
  "${in_pod[@]}" "$IPTABLES" -w -C "${rule[@]}" 2>/dev/null || "${in_pod[@]}" "$IPTABLES" -w -A "${rule[@]}"
)

# limit_bandwidth NAMESPACE POD KBIT. It lasts until the pod ends.
limit_bandwidth() {
  local process rate=(tbf rate "$3kbit" burst 128k latency 100ms)
  [[ $3 =~ ^(0|[1-9][0-9]{0,6})$ ]] || die "KBIT must be from 0 to 9999999, not '$3'"
  (($3 > 0)) || rate=(pfifo)
  process=$(container_process "$1" "$2")
  nsenter --target "$process" --net tc qdisc replace dev eth0 root "${rate[@]}"
}

# open_delay KIND NAMESPACE POD MILLISECONDS
open_delay() {
  [[ $4 =~ ^(0|[1-9][0-9]{0,4})$ ]] || die "MILLISECONDS must be from 0 to 99999, not '$4'"
  open_server delay "$1.$2.$3" 0
}

# On TERM, both programs let go of whatever they are holding back.
stop_delay() {
  local pid
  pid=$(server_pid) || return 0
  kill -TERM "$pid" 2>/dev/null || true
  await "process $pid to end" test ! -e "/proc/$pid"
}

# container_process NAMESPACE POD: prints the PID of the first process of the pod's main container.
container_process() {
  local container pids
  container=$(main_container "$1" "$2") || exit
  pids=$(grep -ls "/${container#* }\$" /proc/[0-9]*/cgroup | cut -d/ -f3 | paste -sd,) || true
  [[ $pids ]] || die "the main container of $1/$2 is not running"
  ps -o pid= --sort=start_time -p "$pids" | awk 'NR == 1 {print $1}'
}
