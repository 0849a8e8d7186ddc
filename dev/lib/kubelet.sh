# shellcheck shell=bash
# A node's kubelet: its settings, running it, and restarting it.

KUBELET_PORT=10250

configure_kubelet() {
  local dir=$1 cgroup=$2
  cat >"$dir/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$dir/containerd.sock
tlsCertFile: $dir/kubelet.crt
tlsPrivateKeyFile: $dir/kubelet.key
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupRoot: /$cgroup
clusterDNS: ["$HUB"]
clusterDomain: cluster.local
resolvConf: ""
maxPods: 250
oomScoreAdj: 0
failSwapOn: false
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 1Mi}
volumePluginDir: $dir/volume-plugins
END
}

# keep_kubelet_running NODE. Run by the node's PID 1, whose waiting collects the orphans too.
keep_kubelet_running() {
  local node=$1 n=${1##*-} dedication=()
  if [[ $MODE == company && $node == node-4 ]]; then
    dedication=(--node-labels dedicated=batch --register-with-taints dedicated=batch:NoSchedule)
  fi
  while :; do
    # Nothing here reads container statistics, and gathering them is most of an idle kubelet's work.
    spawn "kubelet-$node" kubelet --config "$STATE/$node/kubelet.yaml" --kubeconfig "$KUBECONFIG" \
      --node-ip "$(node_address "$n")" --node-labels "topology.kubernetes.io/zone=$(node_zone "$n")" \
      "${dedication[@]}" --housekeeping-interval=60s
    wait $! || sleep 1
  done
}

# restart_kubelet N|NAME. A kubelet registers its Node only when it starts. The node's containers run on.
restart_kubelet() {
  local node pid
  use_node "$1"
  exec 9>"$STATE/$node/kubelet.lock"
  flock 9
  if pid=$(pgrep -f "^kubelet --config $STATE/$node/"); then
    kill -TERM "$pid"
    await "the kubelet of $node to end" test ! -e "/proc/$pid"
  fi
  await "the kubelet of $node" kubelet_is_listening "$node"
  await_node "$node"
}

kubelet_is_listening() { [[ $(ss --net "$1" -Hltn "sport = :$KUBELET_PORT") ]]; }
