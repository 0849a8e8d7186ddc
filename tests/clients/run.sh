#!/usr/bin/env bash
# Drives a server with both generated clients, and fuzzes another with schemathesis.
#
#   tests/clients/prepare.sh
#   dev/sandbox exec tests/clients/run.sh [clients] [fuzz]
set -euo pipefail
here=$(dirname "$(realpath "$0")")
cd "$here/../.."

die() { echo "${0##*/}: $*" >&2; exit 1; }

target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
out=$target/clients
tapestry=$(realpath -m "${TAPESTRY_BIN:-$target/debug/tapestry}")
document=$PWD/openapi/openapi.json
(($#)) || set -- clients fuzz
for part; do [[ $part == clients || $part == fuzz ]] || die "there is no part '$part'; there are clients and fuzz"; done
[[ -n ${SANDBOX_POSTGRES_URL:-} ]] || die "run this inside the sandbox: dev/sandbox exec $0"
[[ -x $tapestry ]] || die "$tapestry is missing; build it, or set TAPESTRY_BIN"
for stamp in "$out"/generate_{python,typescript}.stamp; do
  sha256sum --check --status "$stamp" 2>/dev/null ||
    die "the clients are missing or out of date; run tests/clients/prepare.sh outside the sandbox"
done

prefix=clients$(openssl rand -hex 4)
scratch=$(mktemp -d)
servers=() databases=()
declare -A tests=()

TAPESTRY_JWT_SECRET=$(openssl rand -hex 32)
TAPESTRY_ENCRYPTION_KEY=$(openssl rand -base64 32)
export TAPESTRY_JWT_SECRET TAPESTRY_ENCRYPTION_KEY TAPESTRY_DIAL=direct TAPESTRY_NAMESPACE=$prefix-system
export PYTHONDONTWRITEBYTECODE=1

sql() { psql --no-psqlrc --quiet "$SANDBOX_POSTGRES_URL" --command "$1"; }

clean_up() {
  local status=$? name
  set +e
  kill "${tests[@]}" "${servers[@]}" 2>/dev/null
  wait
  # A failed test leaves its cluster, and no controller to let go of it.
  for name in $(kubectl --namespace "$prefix-apps" get etcdclusters --output name 2>/dev/null); do
    kubectl --namespace "$prefix-apps" patch "$name" --type merge --patch '{"metadata": {"finalizers": null}}' >/dev/null
  done
  kubectl delete namespace "$prefix-apps" "$prefix-system" --ignore-not-found --wait=false >/dev/null
  for name in "${databases[@]}"; do sql "DROP DATABASE IF EXISTS $name WITH (FORCE)"; done
  if ((status)); then
    grep -E '"level":"(WARN|ERROR)"|^[^{]' "$scratch"/server-*.log 2>/dev/null | tail -n 30 >&2
    echo "The logs are in $scratch" >&2
  else
    rm -rf "$scratch"
  fi
  exit "$status"
}
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM HUP

# serve NAME ARGS...: starts a server on a database of its own and a free port, and sets $url once it is ready.
serve() {
  local database=${prefix}_$1 log=$scratch/server-$1.log deadline=$((SECONDS + 30)) address
  databases+=("$database")
  sql "CREATE DATABASE $database"
  : >"$log"
  DATABASE_URL=${SANDBOX_POSTGRES_URL%/*}/$database TAPESTRY_LISTEN=127.0.0.1:0 TAPESTRY_LOG_FORMAT=json \
    "$tapestry" serve "${@:2}" >>"$log" 2>&1 &
  servers+=("$!")
  until
    address=$(jq --raw-input --raw-output 'fromjson? | select(.message == "listening").address' "$log")
    [[ -n $address ]] && curl --silent --fail --max-time 5 --output /dev/null "http://$address/readyz"
  do
    kill -0 "${servers[-1]}" 2>/dev/null || die "the server '$1' ended at start-up"
    ((SECONDS < deadline)) || die "the server '$1' did not become ready"
    sleep 0.1
  done
  url=http://$address
}

# start NAME CMD...: runs a test beside the others. The time limit is for a hang, and leaves room for a busy machine.
start() {
  (cd "$scratch" && exec timeout --verbose --kill-after 5 300 "${@:2}") >"$scratch/$1.log" 2>&1 &
  tests[$1]=$!
}

clients() {
  serve clients --tenant-namespaces "$prefix-*"
  PYTHONPATH=$out/python start python "$out/venv/bin/python" "$here/lifecycle.py" "$url" "$prefix-apps" "$document"
  start typescript node "$out/typescript/lifecycle.js" "$url" "$prefix-apps"
}

put() {
  local reply
  reply=$(curl --silent --show-error --fail-with-body --max-time 15 --request PUT --oauth2-bearer "$TAPESTRY_TOKEN" \
    --json "$2" "$url/api/v1/$1") || die "cannot put $1: $reply"
}

# With no workers, nothing that schemathesis invents reaches Kubernetes or is dialled. So any namespace will do.
fuzz() {
  serve fuzz --components api --tenant-namespaces '*'
  local name
  for name in kept deleted; do
    put "clusterbindings/$name" '{"spec": {"secretRef": {"name": "kept", "namespace": "fuzz"}, "mountNamespace": "fuzz"}}'
    put "namespaces/fuzz/secrets/$name" '{"stringData": {"key": "value"}}'
    put "namespaces/fuzz/etcdclusters/$name" '{"spec": {}}'
    put "namespaces/fuzz/etcdbackups/$name" \
      '{"spec": {"clusterName": "kept", "storageType": "Local", "local": {"claimName": "backups"}, "schedule": "@daily"}}'
    put "namespaces/fuzz/etcdrestores/$name" '{"spec": {"clusterName": "copy", "restoreType": "New", "backupName": "kept"}}'
  done
  SCHEMATHESIS_HOOKS=$here/fuzz_hooks.py start schemathesis "$out/venv/bin/schemathesis" --no-color \
    --config-file "$here/schemathesis.toml" run "$document" --url "$url" --header "Authorization: Bearer $TAPESTRY_TOKEN"
}

TAPESTRY_TOKEN=$("$tapestry" token --role admin)
export TAPESTRY_TOKEN
for part; do
  case $part in
    clients) clients ;;
    fuzz) fuzz ;;
  esac
done

failed=()
for name in "${!tests[@]}"; do
  wait "${tests[$name]}" || failed+=("$name")
  unset "tests[$name]"
  cat "$scratch/$name.log"
done
((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
