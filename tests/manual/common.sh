# shellcheck shell=bash source-path=SCRIPTDIR
# What the tests of a tenant's runbooks share: a Tapestry of their own, and ways to see what an alert would see.
# shellcheck disable=SC2034  # The pages' commands read the variables in capitals.

source "$(dirname "${BASH_SOURCE[0]}")/../consumers/common.sh"
source "$(dirname "${BASH_SOURCE[0]}")/pages.sh"

# before_clean_up CMD: runs CMD when the test ends, however it ends. CMD can read the test's exit status in $status.
before_clean_up() {
  # shellcheck disable=SC2064,SC2154  # The command is known now, and the trap sets $status.
  trap "status=\$?; set +e; $1; (exit \$status); clean_up" EXIT
}

# Signs in as the runbooks assume, and moves to a folder in which their commands may leave files.
sign_in() {
  serve manual --tenant-namespaces "$prefix-*"
  NAMESPACE=$prefix-apps
  export TAPESTRY_CONFIG=$scratch/contexts.yaml
  local token=$TAPESTRY_TOKEN
  unset TAPESTRY_TOKEN TAPESTRY_URL
  tapestry login "$url" -n "$NAMESPACE" --token - <<<"$token"
  cd "$scratch" || exit
}

# make_resource KIND NAME SPEC
make_resource() {
  tapestry apply -f - --timeout 5m <<<"{kind: $1, metadata: {name: $2}, spec: $3}" &>"$scratch/make.log" ||
    die "cannot make the $1 $2: $(<"$scratch/make.log")"
}

# make_cluster NAME SPEC: sets $CLUSTER.
make_cluster() {
  CLUSTER=$1
  make_resource EtcdCluster "$@"
}

# change KIND/NAME JQ_FILTER [APPLY_ARGS...]
change() { resource "$1" | jq "$2" | tapestry apply -f - "${@:3}" >/dev/null; }

# holds KIND/NAME JQ_CONDITION
holds() { resource "$1" | jq -e "$2"; }

# has_reason KIND/NAME CONDITION REASON
has_reason() { shows "^$2 $3\$" conditions "$1"; }
conditions() { resource "$1" | jq -r '.status.conditions[] | "\(.type) \(.reason)"'; }

# etcd ARGS...: runs etcdctl against $CLUSTER.
etcd() { "${SANDBOX%/*}/etcdctl" "$NAMESPACE" "$CLUSTER" --dial-timeout 10s --command-timeout 20s "$@"; }
value_of() { etcd get "$1" --print-value-only; }

# gauge NAME OF: prints the value of Tapestry's metric NAME for the resource named OF.
gauge() {
  curl --silent --fail --max-time 10 "$url/metrics" | grep "^tapestry_$1{.*name=\"$2\"" | awk '{ printf "%d\n", $NF }'
}

# gauge_is NAME OF COMPARISON NUMBER, where COMPARISON is one of test's, such as -eq.
gauge_is() {
  local value
  value=$(gauge "$1" "$2") && echo "$1 is $value" && test "$value" "$3" "$4"
}

# follower FIELD: prints that field of the first member of $CLUSTER that does not lead.
follower() { cluster_status "first(.members[] | select(.role == \"Follower\")).$1"; }

# member_pods JQ_FILTER: prints the distinct results for the containers of the members.
member_pods() {
  kubectl -n "$NAMESPACE" get pods --selector "tapestry.io/etcd-cluster=$CLUSTER,tapestry.io/member" --output json |
    jq -r "[.items[].spec.containers[0] | $1] | unique[]"
}

# put_keys SECRET_KEY: gives the tenant the Secret s3-keys.
put_keys() {
  tapestry apply -f - --wait <<<"{kind: Secret, metadata: {name: s3-keys},
    stringData: {AWS_ACCESS_KEY_ID: sandbox, AWS_SECRET_ACCESS_KEY: $1}}"
}

# in_own_bucket ENDPOINT: prints the fields of a backup that is stored there with those keys.
in_own_bucket() { echo "storageType: S3, s3: {endpoint: '$1', bucket: $prefix, credentialsSecret: s3-keys}"; }

# run_scenarios FUNCTION...: each makes one cluster, which is deleted after it.
run_scenarios() {
  local scenario
  sign_in
  for scenario; do
    say "$scenario"
    "$scenario"
    tapestry delete cluster "$CLUSTER" --yes --timeout 5m
  done
}
