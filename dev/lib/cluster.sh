# shellcheck shell=bash disable=SC2154  # open_server sets $port.
# Kubernetes API servers. They share one CA, one administrator's token and one etcd, each under its own prefix.

FIRST_CLUSTER_PORT=6443
CLUSTER_STORE=http://127.0.0.1:12379

make_pki() {
  local pki=$STATE/pki token
  local certificate=(openssl req -x509 -newkey rsa:2048 -nodes -days 365)
  "${certificate[@]}" -subj /CN=sandbox-ca -keyout "$pki/ca.key" -out "$pki/ca.crt"
  "${certificate[@]}" -subj /CN=kube-apiserver -keyout "$pki/server.key" -out "$pki/server.crt" \
    -CA "$pki/ca.crt" -CAkey "$pki/ca.key" -addext basicConstraints=CA:FALSE \
    -addext "subjectAltName=IP:127.0.0.1,IP:$HUB,IP:$API_SERVICE,DNS:kubernetes.default.svc"
  token=$(openssl rand -hex 16)
  echo "$token,admin,admin,system:masters" >"$pki/tokens.csv"
  echo "Authorization: Bearer $token" >"$pki/admin.header"
}

# cluster_api PORT PATH [CURL_ARGS...]: for loops, where starting kubectl would cost too much.
cluster_api() {
  curl -sS --max-time 30 --cacert "$STATE/pki/ca.crt" -H "@$STATE/pki/admin.header" "${@:3}" "https://$HUB_HOST:$1$2"
}

host_api() { cluster_api "$FIRST_CLUSTER_PORT" "$@"; }

start_store() (
  open_server etcd store "${CLUSTER_STORE##*:}"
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
  name=$1 pki=$STATE/pki config=$STATE/$1.kubeconfig admission=()
  open_server cluster "$name" "$FIRST_CLUSTER_PORT"
  if [[ $MODE == company && $name == host ]]; then
    admission=(--admission-control-config-file="$(configure_pod_security)")
  fi
  run_server kube-apiserver --etcd-servers="$CLUSTER_STORE" --etcd-prefix="/$name" "${admission[@]}" \
    --secure-port="$port" --advertise-address="$HUB" --service-cluster-ip-range="$SERVICES" \
    --tls-cert-file="$pki/server.crt" --tls-private-key-file="$pki/server.key" \
    --client-ca-file="$pki/ca.crt" --token-auth-file="$pki/tokens.csv" --authorization-mode=RBAC \
    --service-account-issuer="https://$name" --service-account-key-file="$pki/server.key" \
    --service-account-signing-key-file="$pki/server.key" --kubelet-preferred-address-types=InternalIP
  [[ -s $config ]] || kubeconfig "$name" "https://$HUB_HOST:$port" >"$config"
  await_server is_listening "$port"
  await_server cluster_api "$port" /readyz -f
  await_server cluster_api "$port" /api/v1/namespaces/default -f
  echo "$config"
)

kubeconfig() {
  jq -n --arg name "$1" --arg server "$2" --arg ca "$(base64 -w0 "$STATE/pki/ca.crt")" \
    --arg token "$(cut -d, -f1 "$STATE/pki/tokens.csv")" '{
      apiVersion: "v1", kind: "Config", "current-context": $name,
      clusters: [{name: $name, cluster: {server: $server, "certificate-authority-data": $ca}}],
      users: [{name: "admin", user: {token: $token}}],
      contexts: [{name: $name, context: {cluster: $name, user: "admin"}}]}'
}
