# shellcheck shell=bash
# A sandbox for one run of the tests, the benchmarks or the soak. A run that fails leaves its logs.

STATE=$TEST_STATE SANDBOX_STATE=$TEST_STATE
LOGS=$TARGET/sandbox-logs
# tests/linearizability/build.sh makes it.
export LINEARIZABILITY_CHECKER=$TARGET/linearizability

# start_test_sandbox BINARY [MODE]. The sandbox has no network, so all must have been fetched and built.
start_test_sandbox() {
  export TAPESTRY_BIN=$1
  claim_sandbox
  trap stop_test_sandbox EXIT
  rm -rf "$LOGS"
  say "Starting the sandbox"
  restart_test_sandbox "${2:-plain}"
}

# restart_test_sandbox MODE
restart_test_sandbox() {
  SANDBOX_MODE=$1 "$SANDBOX" up
  "$SANDBOX" agent-image "$TAPESTRY_BIN"
}

inside() { "$SANDBOX" exec "$@" 9>&-; }

keep_logs() {
  local node
  mkdir -p "$LOGS"
  cp -r "$STATE/log/." "$LOGS"
  keep_objects host objects.txt
  if [[ -e $STATE/lender.kubeconfig ]]; then keep_objects lender lender-objects.txt; fi
  for node in "$STATE"/{node,lender}-[0-9]*; do
    if [[ -d $node ]]; then cp -r "$node/var-log/pods" "$LOGS/pods-${node##*/}"; fi
  done
}

# keep_objects CLUSTER FILE
keep_objects() {
  inside kubectl --kubeconfig "$STATE/$1.kubeconfig" get nodes,pods,jobs,services,pvc,pv,events -A -o wide \
    --request-timeout=10s >"$LOGS/$2"
}

stop_test_sandbox() {
  local status=$?
  if ((status != 0)) && [[ -d $STATE/log ]]; then
    keep_logs 2>/dev/null || true
    say "The sandbox's logs are in $LOGS"
  fi
  "$SANDBOX" down
}
