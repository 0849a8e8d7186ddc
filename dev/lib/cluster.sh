# shellcheck shell=bash disable=SC2154  # open_server sets $port.
# Kubernetes API servers. They share one CA, one administrator's token and one etcd, each under its own prefix.
# The lender's alone has a CA, a token and an etcd of its own, and the same ports in another network namespace.

FIRST_CLUSTER_PORT=6443
CLUSTER_STORE=http://127.0.0.1:12379

# cluster_api PORT PATH [CURL_ARGS...]: for loops, where starting kubectl would cost too much.
cluster_api() {
  curl -sS --max-time 30 --cacert "$PKI/ca.crt" -H "@$PKI/admin.header" "${@:3}" "https://$HUB_HOST:$1$2"
}

# kube_api PATH [CURL_ARGS...]: the same, for the cluster in use.
kube_api() { cluster_api "$FIRST_CLUSTER_PORT" "$@"; }

start_store() (
  open_server etcd "${NAME_PREFIX}store" "${CLUSTER_STORE##*:}"
  run_server etcd --data-dir "$server/data" --unsafe-no-fsync --listen-peer-urls http://127.0.0.1:12380 \
    --listen-client-urls "$CLUSTER_STORE" --advertise-client-urls "$CLUSTER_STORE"
)

save_host() { etcdctl --endpoints "$CLUSTER_STORE" snapshot save "$1" >/dev/null; }

# As Kubernetes' manual has it: the revision is raised and marked compacted, so every watcher lists again.
# The controller manager would still take the older EndpointSlices for a stale cache, so it is restarted.
restore_host() {
  local data=$STATE/servers/store/data
  signal_server manager KILL
  signal_server host KILL
  signal_server store KILL
  rm -r "$data"
  etcdutl snapshot restore "$1" --data-dir "$data" --bump-revision 1000000000 --mark-compacted >/dev/null
  start_store
  start_cluster host >/dev/null
  start_controller_manager
}

start_cluster() (
  name=$1 config=$STATE/$1.kubeconfig admission=()
  [[ $name != lender || $CLUSTER == lender ]] || die "the name 'lender' is reserved; run 'dev/sandbox lender'"
  open_server "${NAME_PREFIX}cluster" "$name" "$FIRST_CLUSTER_PORT"
  if [[ $MODE == company && $name == host ]]; then
    admission=(--admission-control-config-file="$(configure_pod_security)")
  fi
  run_server kube-apiserver --etcd-servers="$CLUSTER_STORE" --etcd-prefix="/$name" "${admission[@]}" \
    --secure-port="$port" --advertise-address="$HUB" --service-cluster-ip-range="$SERVICES" \
    --tls-cert-file="$PKI/server.crt" --tls-private-key-file="$PKI/server.key" \
    --client-ca-file="$PKI/ca.crt" --token-auth-file="$PKI/tokens.csv" --authorization-mode=RBAC \
    --service-account-issuer="https://$name" --service-account-key-file="$PKI/server.key" \
    --service-account-signing-key-file="$PKI/server.key" --kubelet-preferred-address-types=InternalIP \
    --kubelet-client-certificate="$PKI/kubelet-client.crt" --kubelet-client-key="$PKI/kubelet-client.key" \
    --kubelet-certificate-authority="$PKI/ca.crt"
  [[ -s $config ]] || kubeconfig "$name" "https://$HUB_HOST:$port" >"$config"
  await_server is_listening "$port"
  await_server cluster_api "$port" /readyz -f
  await_server cluster_api "$port" /api/v1/namespaces/default -f
  echo "$config"
)
