# shellcheck shell=bash
# Faults: a node that is cut off and, in the host cluster, a container that dies, and a volume that can fill.

partition() { drop_packets "$1" yes; }
heal() { drop_packets "$1" no; }

# drop_packets N|NAME yes|no. Nothing else uses these two chains, so each is replaced whole and a repeat is harmless.
drop_packets() {
  local node iptables
  use_node "$1"
  iptables=(ip netns exec "$node" "$IPTABLES" -w)
  "${iptables[@]}" -t raw -F PREROUTING
  "${iptables[@]}" -t mangle -F POSTROUTING
  [[ $2 == yes ]] || return 0
  "${iptables[@]}" -t raw -A PREROUTING -i eth0 -j DROP
  "${iptables[@]}" -t mangle -A POSTROUTING -o eth0 -j DROP
}

# main_container NAMESPACE POD: prints the node and the ID of the container named etcd, or else of the first.
main_container() {
  local pod name
  pod=$(kube_api "/api/v1/namespaces/$1/pods/$2" -f) || die "cannot read the pod $1/$2"
  # Statuses are sorted by name, so the first container is found through the spec.
  name=$(jq -r '[.spec.containers[].name] | if any(. == "etcd") then "etcd" else first end' <<<"$pod")
  jq -er --arg name "$name" '.spec.nodeName as $node | .status.containerStatuses[]?
    | select(.name == $name and .containerID) | "\($node) \(.containerID | ltrimstr("containerd://"))"' <<<"$pod" ||
    die "the container $name of $1/$2 has not started"
}

# A container that has ended by itself is as good as killed: etcd can be the first to notice a fault in its volume.
kill_pod() {
  local found node container refusal
  found=$(main_container "$1" "$2")
  read -r node container <<<"$found"
  refusal=$(node_ctr "$node" tasks kill -s KILL "$container" 2>&1) || [[ $refusal == *'not found'* ]] || die "$refusal"
}

# limit_volume CLAIM_UID SIZE. Each node gets a file system of its own, so the pod must stay where it starts.
limit_volume() {
  local node containerd
  [[ $MODE != company ]] || die "in the mode company, a volume already has the size of its claim"
  for node in $(node_names); do
    containerd=$(pgrep -f "^containerd --config $STATE/$node/")
    nsenter --target "$containerd" --mount mount -t tmpfs -o "size=$2,mode=777" tmpfs "$STATE/volumes/$1"
  done
}
