#!/usr/bin/env bash
# Follows the runbooks for the alerts on Tapestry itself, each after causing its fault. Their commands name the chart's
# Deployments in tapestry-system, so this installs the chart there. Run it from the repository's root:
#
#   dev/sandbox exec tests/manual/control-plane.sh [no_leader|outbox|reconciles|set_aside|binding|api_errors]...
# shellcheck disable=SC2034  # The pages' commands read the variables in capitals.
set -euo pipefail
: "${SANDBOX:?run this inside dev/sandbox exec}"
source tests/shipping/lib/steps.sh
source tests/shipping/lib/install.sh
source tests/manual/pages.sh

CHART=$PWD/deploy/helm/tapestry
P=manual$(openssl rand -hex 3)
SYSTEM=tapestry-system NAMESPACE=$P-apps BINDING=$P
WORK=$(mktemp -d)
tapestry=$(realpath "${TAPESTRY_BIN:-${CARGO_TARGET_DIR:-target}/debug/tapestry}")

die() { fail "$@"; }
tapestry() { "$tapestry" "$@"; }
sql() { psql --no-psqlrc --quiet "$1" --command "$2"; }

clean_up() {
  local status=$? resource
  set +e
  if ((status != 0)); then
    kubectl -n "$SYSTEM" get pods
    kubectl -n "$SYSTEM" logs -l app.kubernetes.io/name=tapestry --prefix --tail=15
  fi >&2
  {
    helm uninstall tapestry -n "$SYSTEM" --ignore-not-found --wait
    # No manager is left to remove the finalizers.
    for resource in $(kubectl -n "$NAMESPACE" get etcdclusters -o name) "clusterbinding/$BINDING"; do
      kubectl -n "$NAMESPACE" patch "$resource" --type=merge -p '{"metadata": {"finalizers": null}}'
    done
    kubectl delete "clusterbinding/$BINDING" --wait=false
    kubectl delete namespace "$SYSTEM" "$NAMESPACE" --timeout=120s
    "$SANDBOX" signal "$P" KILL
    remove_surroundings
    sql "$SANDBOX_POSTGRES_URL" "DROP DATABASE IF EXISTS ${P}_moved WITH (FORCE)"
  } >/dev/null 2>&1
  rm -rf "$WORK"
  exit "$status"
}

# metric_is SERIES COMPARISON NUMBER: for the largest sample of any pod, or 0 if there is none. COMPARISON is one of test's.
metric_is() {
  local address value
  value=$(
    for address in $(kubectl -n "$SYSTEM" get pods -o 'jsonpath={.items[*].status.podIP}'); do
      curl -fsS --max-time 5 "http://$(url_host "$address"):8080/metrics" || true
    done | sed 's/{}//' | awk -v series="tapestry_$1" '$1 == series && $2 > most { most = $2 } END { printf "%d", most }'
  )
  echo "$1 is $value"
  test "$value" "$2" "$3"
}

# order_cluster NAME: prints the operation's ID.
order_cluster() {
  tapestry apply -n "$NAMESPACE" -f - -o json <<<"{kind: EtcdCluster, metadata: {name: $1}, spec: {size: 1}}" | jq -r .id
}

# forbid RESOURCE: returns once the quota is in force.
forbid() {
  kubectl -n "$NAMESPACE" create quota none --hard "count/$1=0" >/dev/null
  await "count of $1" shows "$1" kubectl -n "$NAMESPACE" get quota none -o 'jsonpath={.status.used}'
}

no_leader() {
  local operation
  follow runbooks/host-was-restored "1. Stop the workers, and restore the host"
  await "end of the workers" prints_nothing kubectl -n "$SYSTEM" get pods -l app.kubernetes.io/component=manager -o name
  metric_is leader -eq 0
  operation=$(order_cluster first)
  output=$(follow runbooks/no-worker-leads "Look at the workers")
  expect_text "the workers" "$output" '^tapestry-manager +0/0'

  follow runbooks/no-worker-leads "Start the workers"
  await "leader" metric_is leader -eq 1
  tapestry wait "$operation" --timeout 5m
  follow runbooks/no-worker-leads "Restart the workers"
  await "leader" metric_is leader -eq 1
  await "holder of the Lease" shows '^tapestry-manager-\S+ +[0-9-]+T[0-9:.]+Z' follow runbooks/no-worker-leads "Look at the workers"
  output=$(follow runbooks/no-worker-leads "How to tell that it is over")
  expect_text "the clusters" "$output" "^$NAMESPACE +first +Running"
}

outbox() {
  forbid etcdclusters.etcd.etcd.io
  OPERATION=$(order_cluster refused)
  await "lag" metric_is outbox_lag_seconds -gt 0
  await "cause of the wait" shows "^$OPERATION.Running.EtcdCluster.$NAMESPACE.refused.*exceeded quota" \
    follow runbooks/changes-do-not-reach-kubernetes "Find the changes that wait"
  CONTROLLER=bridge await "error of the bridge" shows 'refused.*exceeded quota' follow runbooks/reconciles-keep-failing "Read the errors"
  output=$(follow runbooks/changes-do-not-reach-kubernetes "Look at what refuses it")
  expect_text "the quota" "$output" '^count/etcdclusters.* 0$'

  kubectl -n "$NAMESPACE" delete quota none >/dev/null
  follow runbooks/changes-do-not-reach-kubernetes "How to tell that it is over"
  await "end of the lag" metric_is outbox_lag_seconds -eq 0
}

reconciles() {
  local operation
  CONTROLLER=etcdclusters
  forbid services
  operation=$(order_cluster blocked)
  await "failed reconcile" metric_is 'reconciles_total{controller="etcdclusters",result="error"}' -gt 0
  await "error in the log" shows "$NAMESPACE/blocked: .*exceeded quota" follow runbooks/reconciles-keep-failing "Read the errors"
  await "blocked cluster" shows "^EtcdCluster.$NAMESPACE.blocked.*exceeded quota" \
    follow runbooks/reconciles-keep-failing "List the resources that are blocked"

  kubectl -n "$NAMESPACE" delete quota none >/dev/null
  tapestry wait "$operation" --timeout 5m
  await "empty list" prints_nothing follow runbooks/reconciles-keep-failing "List the resources that are blocked"
}

set_aside() {
  local DATABASE_URL=$DIRECT_URL KIND=EtcdCluster NAME=edited
  tapestry wait "$(order_cluster "$NAME")" --timeout 5m
  sql "$DATABASE_URL" "UPDATE resources SET requests = '{\"restart\": 7}' WHERE name = '$NAME'"
  output=$(tapestry get clusters -A)
  [[ $output != *" $NAME "* ]] || fail "a row that cannot be read is listed: $output"
  await "row that is set aside" metric_is 'set_aside_total{what="row"}' -gt 0
  output=$(follow runbooks/something-was-set-aside "Find out what was set aside")
  expect_text "the log" "$output" "row $KIND.$NAMESPACE/$NAME: "
  output=$(follow runbooks/something-was-set-aside "Look at the row")
  expect_text "the row" "$output" '^requests .*"restart": 7'

  sql "$DATABASE_URL" "UPDATE resources SET requests = '{}' WHERE name = '$NAME'"
  shows " $NAME " tapestry get clusters -A >/dev/null || fail "the corrected row is not listed"
}

binding() {
  local kubeconfig
  kubeconfig=$("$SANDBOX" cluster "$P")
  jq '.users[0].user = {token: "revoked"}' "$kubeconfig" | tapestry bind "$BINDING" --kubeconfig -
  await "failed binding" metric_is 'bindings{phase="Failed"}' -eq 1
  await "binding's message" shows "^$BINDING +Failed .*refuses the credential" \
    follow runbooks/binding-has-failed "Find the binding and the cause"
  ! output=$(follow runbooks/binding-has-failed "Probe it again" 2>&1) || fail "a probe passes with the wrong token"
  expect_text "the probe" "$output" 'refuses the credential'

  cp "$kubeconfig" bound.kubeconfig
  follow runbooks/binding-has-failed "Replace the credential"
  follow runbooks/binding-has-failed "Probe it again"
  await "end of the alert" metric_is 'bindings{phase="Failed"}' -eq 0
  await "ready binding" shows "^$BINDING +Ready" follow runbooks/binding-has-failed "Find the binding and the cause"
}

# Renames the database, which needs all its sessions to have ended.
move_database() {
  sql "$SANDBOX_POSTGRES_URL" "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '$P'"
  sql "$SANDBOX_POSTGRES_URL" "ALTER DATABASE $P RENAME TO ${P}_moved"
}

# The Service drops a pod that is not ready, so this asks one directly.
list_is_unavailable() {
  local address
  address=$(kubectl -n "$SYSTEM" get pods -l app.kubernetes.io/component=api -o 'jsonpath={.items[0].status.podIP}')
  shows '^503$' curl -sS --max-time 20 --oauth2-bearer "$TOKEN" -o /dev/null -w '%{http_code}' \
    "http://$(url_host "$address"):8080/api/v1/etcdclusters"
}

api_errors() {
  tapestry wait "$(order_cluster kept)" --timeout 5m
  sql "$SANDBOX_POSTGRES_URL" "ALTER DATABASE $P ALLOW_CONNECTIONS false"
  await "move of the database" move_database
  sql "$SANDBOX_POSTGRES_URL" "ALTER DATABASE ${P}_moved ALLOW_CONNECTIONS true"
  await "503" list_is_unavailable
  await "unready pod" shows '^tapestry-api-\S+ +0/1' follow runbooks/api-requests-fail "Find out which requests fail"
  await "failed request" shows 'etcdclusters.*503|503.*etcdclusters' follow runbooks/api-requests-fail "Find out which requests fail"

  DATABASE_URL=${DIRECT_URL}_moved follow runbooks/api-requests-fail "Change the database's URL"
  await "list of clusters" shows "^$NAMESPACE +kept +Running" follow runbooks/api-requests-fail "How to tell that it is over"
}

trap clean_up EXIT
trap 'exit 130' INT TERM
(($#)) || set -- no_leader outbox reconciles set_aside binding api_errors
install_chart "$TAPESTRY_AGENT_IMAGE"
kubectl create namespace "$NAMESPACE"
export TAPESTRY_URL=$URL TAPESTRY_TOKEN=$TOKEN
cd "$WORK"
for scenario; do
  step "$scenario"
  "$scenario"
done
step "The runbooks for Tapestry itself do what they say"
