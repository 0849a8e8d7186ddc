# shellcheck shell=bash
# A node: containerd and a kubelet in network, mount, PID and host-name namespaces of their own.

# node_ctr NODE ARGS...
node_ctr() { ctr -a "$STATE/$1/containerd.sock" -n k8s.io "${@:2}"; }

# Prints the nodes of the cluster in use.
node_names() { (cd "$STATE" && echo "$NODE_PREFIX"-[0-9]*); }

# use_node N|NAME: sets $node to the node's name, and makes its cluster the one in use. N alone is a node of the host.
use_node() {
  node=$1
  if [[ $node =~ ^[0-9]+$ ]]; then node=node-$node; fi
  [[ $node =~ ^(node|lender)-[0-9]+$ && -d $STATE/$node ]] ||
    die "there is no node '$1'; give a host node's number, or lender-N once the lender runs"
  if [[ $node == lender-* ]]; then use_lender; fi
}

# node_is_ready NODE
node_is_ready() {
  kube_api "/api/v1/nodes/$1" -f |
    jq -e 'all(.spec.taints[]?; .key == "dedicated") and any(.status.conditions[]; .type == "Ready" and .status == "True")'
}

# await_node NODE
await_node() {
  await "$1" node_is_ready "$1"
  if [[ $CLUSTER == lender ]]; then await "the CSI drivers of $1" drivers_are_registered "$1"; fi
}

# add_node N. Run by the cluster's hub.
add_node() {
  local name=$NODE_PREFIX-$1
  mkdir "$STATE/$name"
  ip netns add "$name"
  ip link add "$name" type veth peer name eth0 netns "$name"
  ip link set "$name" master br0 up
  ip route add "$(pod_subnet "$1")" via "$(node_address "$1")"
  spawn "$name" nsenter --net="/run/netns/$name" \
    unshare --pid --uts --fork --kill-child --mount-proc --propagation slave "$SANDBOX" _node "$name"
}

# run_node NAME: PID 1 of the node.
run_node() {
  local n=${1##*-} dir=$STATE/$1 node cgroup
  use_node "$1"
  cgroup=$(cgroup_prefix)-$node
  hostname "$node"
  route_through eth0 "$(node_address "$n")"
  ip route add default via "$HUB"
  node_mounts "$dir"
  make_cgroup "$cgroup"
  configure_containerd "$dir" "$(pod_subnet "$n")"
  configure_kubelet "$dir" "$cgroup"
  issue_kubelet_certificate "$dir/kubelet" "$node" "$(node_address "$n")"
  await "the base images" test -e "$STATE/seed/ready"
  copy_seed "$dir/var-lib/containerd"
  spawn "containerd-$node" containerd --config "$dir/containerd.toml"
  await "containerd" test -S "$dir/containerd.sock"
  if [[ $CLUSTER == lender ]]; then start_csi_plugin "$node"; fi
  await "the API server" test -e "$CLUSTER_STATE/kubelets-may-start"
  keep_kubelet_running "$node"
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
