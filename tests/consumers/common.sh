# shellcheck shell=bash source-path=SCRIPTDIR
# What the consumers' tests share: a Tapestry of their own, and the steps that both take.
# shellcheck disable=SC2034  # The recipes read the variables in capitals.

die() { echo "${0##*/}: $*" >&2; exit 1; }
say() { echo "==> $SECONDS s: $*"; }

source "$(dirname "${BASH_SOURCE[0]}")/../clients/server.sh"
source "$(dirname "${BASH_SOURCE[0]}")/../clients/recipes.sh"

# The recipes call the client by its name.
tapestry() { "$tapestry" "$@"; }

# resource KIND/NAME: prints it as JSON.
resource() { tapestry get -n "$NAMESPACE" "$1" -o json; }

# await SECONDS WHAT CMD...: repeats CMD until it succeeds.
await() {
  local deadline=$((SECONDS + $1))
  until "${@:3}" >"$scratch/await.log" 2>&1; do
    ((SECONDS < deadline)) || die "timed out waiting for $2: $(tail -n 5 "$scratch/await.log")"
    sleep 0.5
  done
}

# expect WHAT GOT WANTED
expect() { [[ $2 == "$3" ]] || die "$1: wanted '$3', got '$2'"; }

is_running() { kill -0 "${processes[$1]}" 2>/dev/null; }
has_ended() { ! is_running "$1"; }

stop_process() {
  kill "${processes[$1]}"
  await 90 "$1 to end" has_ended "$1"
  unset "processes[$1]"
}

# newest_version MINOR
newest_version() {
  tr ' ' '\n' <<<"$SANDBOX_ETCD_VERSIONS" | grep "^$1\." | tail -n 1 || die "the sandbox has no etcd $1"
}

# Starts Tapestry, and gives the recipes their variables, their function and a store.
start_tapestry() {
  serve consumers --tenant-namespaces "$prefix-*"
  export TAPESTRY_URL=$url
  NAMESPACE=$prefix-apps CLUSTER=store BACKUP=earlier PKI=$scratch/pki
  STORE="{endpoint: '$SANDBOX_S3_ENDPOINT', bucket: $prefix, credentialsSecret: s3-keys}"
  mkdir "$PKI"
  "$SANDBOX" bucket "$prefix"
  recipe "Fetch a user's Secret"
  tapestry apply -n "$NAMESPACE" -f - >/dev/null <<END
kind: Secret
metadata: {name: s3-keys}
stringData: {AWS_ACCESS_KEY_ID: sandbox, AWS_SECRET_ACCESS_KEY: sandbox-secret}
END
}

cluster_status() { resource "cluster/$CLUSTER" | jq -r ".status | $1"; }

scale_to() {
  SIZE=$1 recipe "Scale"
  expect "the ready members" "$(cluster_status .readyReplicas)" "$1"
}

upgrade_to() {
  VERSION=$1 recipe "Upgrade"
  expect "the members' versions" "$(cluster_status '[.members[].version] | unique[]')" "$1"
}

# is_denied CMD...: whether etcd refuses the command for want of a grant.
is_denied() {
  local output
  output=$("$@" 2>&1) && return 1
  [[ $output == *"permission denied"* ]] || { echo "$output" >&2; return 1; }
}

# etcd_accepts CERTIFICATE_FOLDER
etcd_accepts() {
  curl --silent --fail --max-time 10 --output /dev/null --cacert "$PKI/ca.crt" --cert "$1/tls.crt" --key "$1/tls.key" \
    "https://$CLUSTER-client.$NAMESPACE.svc:2379/version"
}

# rotate_ca HEADING: follows that recipe, and checks that nothing of the old CA is left.
rotate_ca() {
  local old=$scratch/old-pki
  cp -r "$PKI" "$old"
  recipe "$1"
  expect "the rotation" "$(cluster_status .caRotation)" null
  expect "the trusted CAs" "$(grep -c 'BEGIN CERTIFICATE' "$PKI/ca.crt")" 1
  etcd_accepts "$PKI" || die "etcd refuses the new certificate"
  ! etcd_accepts "$old" || die "etcd still accepts the old certificate"
}
