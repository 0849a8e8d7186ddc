# shellcheck shell=bash
# A node: containerd and a kubelet in network, mount, PID and host-name namespaces of their own.

# node_ctr NODE ARGS...
node_ctr() { ctr -a "$STATE/$1/containerd.sock" -n k8s.io "${@:2}"; }

node_names() { (cd "$STATE" && echo node-*); }

node_is_ready() {
  host_api "/api/v1/nodes/node-$1" -f |
    jq -e 'all(.spec.taints[]?; .key == "dedicated") and any(.status.conditions[]; .type == "Ready" and .status == "True")'
}

# Run by the hub.
add_node() {
  local name=node-$1
  mkdir "$STATE/$name"
  ip netns add "$name"
  ip link add "$name" type veth peer name eth0 netns "$name"
  ip link set "$name" master br0 up
  ip route add "$(pod_subnet "$1")" via "$(node_address "$1")"
  spawn "$name" nsenter --net="/run/netns/$name" \
    unshare --pid --uts --fork --kill-child --mount-proc --propagation slave "$SANDBOX" _node "$1"
}

# PID 1 of the node.
run_node() {
  local n=$1 dir=$STATE/node-$1 cgroup dedication=()
  cgroup=$(cgroup_prefix)-$n
  hostname "node-$n"
  route_through eth0 "$(node_address "$n")"
  ip route add default via "$HUB"
  node_mounts "$dir"
  make_cgroup "$cgroup"
  configure_containerd "$dir" "$(pod_subnet "$n")"
  configure_kubelet "$dir" "$cgroup"
  await "the base images" test -e "$STATE/seed/ready"
  copy_seed "$dir/var-lib/containerd"
  spawn "containerd-$n" containerd --config "$dir/containerd.toml"
  await "containerd" test -S "$dir/containerd.sock"
  await "the API server" test -e "$STATE/kubelets-may-start"
  if [[ $MODE == company && $n == 4 ]]; then
    dedication=(--node-labels dedicated=batch --register-with-taints dedicated=batch:NoSchedule)
  fi
  # Nothing here reads container statistics, and gathering them is most of an idle kubelet's work.
  spawn "kubelet-$n" kubelet --config "$dir/kubelet.yaml" --kubeconfig "$KUBECONFIG" --node-ip "$(node_address "$n")" \
    --node-labels "topology.kubernetes.io/zone=zone-$n" "${dedication[@]}" --housekeeping-interval=60s
  reap_forever
}

node_mounts() {
  local dir=$1 key
  mkdir -p "$dir"/{cni,var-lib,var-log,sysctl}
  mount -t tmpfs tmpfs /run
  mount --bind "$dir/var-lib" /var/lib
  mount --bind "$dir/var-log" /var/log
  mount --make-rshared /
  # The kubelet writes these machine-wide settings; it gets private stand-ins.
  for key in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/root_max{keys,bytes}; do
    [[ -e /proc/sys/$key ]] || continue
    cat "/proc/sys/$key" >"$dir/sysctl/${key//\//.}"
    mount --bind "$dir/sysctl/${key//\//.}" "/proc/sys/$key"
  done
}

make_cgroup() {
  local controller
  if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
    mkdir -p "/sys/fs/cgroup/$1"
  else
    for controller in /sys/fs/cgroup/*/; do mkdir -p "$controller$1"; done
  fi
}

configure_containerd() {
  local dir=$1 pods=$2
  cat >"$dir/cni/10-pods.conflist" <<END
{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "ptp",
  "ipam": {"type": "host-local", "subnet": "$pods", "routes": [{"dst": "$ANY_ADDRESS/0"}]}}]}
END
  cat >"$dir/containerd.toml" <<END
version = 2
grpc.address = "$dir/containerd.sock"
[plugins."io.containerd.internal.v1.opt"]
path = "$dir/opt"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$PAUSE_IMAGE"
restrict_oom_score_adj = true
disable_apparmor = true
cni = { bin_dir = "$CACHE/runtime/usr/lib/cni", conf_dir = "$dir/cni" }
END
}

configure_kubelet() {
  local dir=$1 cgroup=$2
  cat >"$dir/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$dir/containerd.sock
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
