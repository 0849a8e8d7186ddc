# shellcheck shell=bash
# The cluster that dev/run binds: an API server with three Nodes and their CSINodes, and no kubelets.

# Prints the path of its kubeconfig.
start_edge() {
  local config n
  config=$("$SANDBOX" cluster edge) || return
  local kubectl=("$SANDBOX" exec kubectl --kubeconfig "$config")
  {
    printf '%s\n' 'apiVersion: v1' 'kind: Namespace' 'metadata: {name: tapestry}'
    for n in 1 2 3; do edge_node "$n"; done
  } | "${kubectl[@]}" create -f - >/dev/null || return
  # Every new Node gets this taint, and no controller runs here to lift it.
  "${kubectl[@]}" taint nodes --all node.kubernetes.io/not-ready- >/dev/null || return
  echo "$config"
}

edge_node() {
  local name=worker-node-$1 now
  now=$(date -u +%FT%TZ)
  cat <<END
---
apiVersion: v1
kind: Node
metadata:
  name: $name
  labels:
    node-type: worker
    kubernetes.io/hostname: $name
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    topology.kubernetes.io/zone: edge-$1
status:
  capacity: {cpu: "8", memory: 32Gi, pods: "110"}
  allocatable: {cpu: 7500m, memory: 30Gi, pods: "110"}
  nodeInfo: {operatingSystem: linux, architecture: amd64, kubeletVersion: v1.34.3}
  conditions:
    - {type: Ready, status: "True", reason: KubeletReady, lastHeartbeatTime: "$now", lastTransitionTime: "$now"}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: $name}
spec:
  drivers:
    - {name: disk.csi.example.com, nodeID: disk-$1, topologyKeys: [topology.kubernetes.io/zone], allocatable: {count: 16}}
    - {name: file.csi.example.com, nodeID: $name}
END
}
