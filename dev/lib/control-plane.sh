# shellcheck shell=bash
# What makes a full cluster of an API server: controllers, a scheduler, kube-proxy and DNS. They run on its hub.

CLIENT_RATE=(--kube-api-qps=200 --kube-api-burst=400)

# Certificates last a minute, so that a test can see one renewed.
start_controller_manager() (
  open_server controller "${NAME_PREFIX}manager" 0
  run_server kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port=0 \
    --service-account-private-key-file="$PKI/server.key" --root-ca-file="$PKI/ca.crt" \
    --cluster-signing-cert-file="$PKI/ca.crt" --cluster-signing-key-file="$PKI/ca.key" --cluster-signing-duration=1m \
    "${CLIENT_RATE[@]}" --pvclaimbinder-sync-period=5s --flex-volume-plugin-dir="$CLUSTER_STATE/volume-plugins"
)

# One kube-proxy serves all: the nodes route Service addresses through the hub.
start_control_plane() {
  start_controller_manager
  spawn "${NAME_PREFIX}scheduler" kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port=0 \
    "${CLIENT_RATE[@]}"
  spawn "${NAME_PREFIX}proxy" kube-proxy --kubeconfig "$KUBECONFIG" --hostname-override="$NODE_PREFIX-1" \
    --masquerade-all --bind-address="$ANY_ADDRESS" --conntrack-max-per-core=0 --oom-score-adj=0
  cat >"$CLUSTER_STATE/Corefile" <<END
.:53 {
  kubernetes cluster.local in-addr.arpa ip6.arpa {
    kubeconfig $KUBECONFIG $CLUSTER
  }
}
END
  spawn "${NAME_PREFIX}coredns" coredns -conf "$CLUSTER_STATE/Corefile"
  authorize_kubelet_client
}

authorize_kubelet_client() {
  kube_api /apis/rbac.authorization.k8s.io/v1/clusterrolebindings -f -o /dev/null --json @- <<END
{"metadata": {"name": "$KUBELET_CLIENT"}, "subjects": [{"kind": "User", "name": "$KUBELET_CLIENT"}],
 "roleRef": {"kind": "ClusterRole", "name": "system:kubelet-api-admin"}}
END
}

# Returns once a pod can be created and scheduled.
await_nodes() {
  local node
  for node in $(node_names); do await_node "$node"; done
  await "the default service account" kube_api /api/v1/namespaces/default/serviceaccounts/default -f
}
