# shellcheck shell=bash disable=SC2034  # The settings are read by the other files.
# Settings and helpers that every script shares.

umask 022

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
SANDBOX=$ROOT/dev/sandbox
CACHE=$(realpath -m "${SANDBOX_CACHE:-$HOME/.cache/tapestry-sandbox}")
DEFAULT_STATE=/var/tmp/tapestry-sandbox
STATE=$(realpath -m "${SANDBOX_STATE:-$DEFAULT_STATE}")
TEST_STATE=${SANDBOX_TEST_STATE:-/var/tmp/tapestry-test}
TARGET=${CARGO_TARGET_DIR:-$ROOT/target}
export SANDBOX_CACHE=$CACHE SANDBOX_STATE=$STATE

# The hub is the bridge that joins the nodes. Pods reach the API servers, DNS and storage on it.
# modes.sh has the addresses of an IPv6 sandbox.
HUB=10.77.0.1
SERVICES=10.79.0.0/16
PAUSE_IMAGE=sandbox.local/pause:1
AGENT_IMAGE=sandbox.local/tapestry:dev
S3_ACCESS_KEY=sandbox
S3_SECRET_KEY=sandbox-secret

say() { echo "==> $*" >&2; }
die() { echo "${0##*/}: $*" >&2; exit 1; }

# spawn LOG CMD...: starts a daemon and leaves its PID in $!. Descriptor 9 is where callers hold locks.
spawn() {
  local log=$1
  shift
  setsid "$@" >>"$STATE/log/$log.log" 2>&1 </dev/null 9>&- &
}

# await [--pid PID] WHAT CMD...: repeats CMD until it succeeds. Gives up after three minutes, or when PID ends.
await() {
  local pid='' deadline=$((SECONDS + 180))
  if [[ $1 == --pid ]]; then pid=$2; shift 2; fi
  local what=$1
  shift
  until "$@" >/dev/null 2>&1; do
    [[ -z $pid || -e /proc/$pid ]] || die "a process ended while waiting for $what; see $STATE/log"
    ((SECONDS < deadline)) || die "timed out waiting for $what; see $STATE/log"
    sleep 0.2
  done
}

# Keeps a second dev/run or dev/test off this state, and turns signals into an exit.
# The caller sets the EXIT trap that takes the sandbox down.
claim_sandbox() {
  mkdir -p "$(dirname "$STATE")"
  exec 9>"$STATE.lock"
  flock -n 9 || die "another run is using $STATE; wait for it, or stop it with 'make down'"
  trap 'exit 130' INT
  trap 'exit 143' TERM HUP
}
