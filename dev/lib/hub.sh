# shellcheck shell=bash
# PID 1 of the sandbox. When it ends, every process, mount and link goes with it.

run_hub() {
  local nodes=$1 n job jobs=()
  cd "$STATE" || exit
  hub_mounts
  hub_network
  make_pki
  start_store
  for n in $(seq "$nodes"); do add_node "$n"; done

  prepare_seed & jobs+=($!)
  start_postgres db & jobs+=($!)
  start_minio s3 & jobs+=($!)
  start_cluster host
  start_control_plane
  start_network_policy
  for job in "${jobs[@]}"; do wait "$job"; done

  touch "$STATE/kubelets-may-start"
  create_storage_class
  spawn volumes "$SANDBOX" _volumes
  if [[ $MODE == company ]]; then start_company_rules; fi
  await_nodes
  await "cluster DNS" getent hosts kubernetes.default.svc
  touch "$STATE/ready"
  reap_forever
}

# What a PID 1 does once it is set up: waiting collects the orphans too.
reap_forever() {
  while :; do sleep 3600 & wait $! || true; done
}

hub_mounts() {
  # Before /run is covered: resolv.conf may be a link into it.
  local resolver
  resolver=$(realpath -m /etc/resolv.conf)
  mount -t tmpfs tmpfs /run
  mount -t tmpfs tmpfs /dev/shm
  echo "$STATE" >"$INSIDE_MARK"
  if [[ $resolver == /run/* ]]; then install -D /dev/null "$resolver"; fi
  printf 'nameserver %s\nsearch cluster.local\noptions ndots:5\n' "$HUB" >"$STATE/resolv.conf"
  mount --bind "$STATE/resolv.conf" /etc/resolv.conf
  if [[ $MODE == company ]]; then share_volume_mounts; fi
}

hub_network() {
  ip link add br0 type bridge
  route_through br0 "$HUB"
  ip route add "$SERVICES" dev br0
  # Otherwise a packet for a Service is bridged, not routed, and is dropped if it must go back to the node it came from.
  sysctl -qew net.bridge.bridge-nf-call-{iptables,ip6tables}=0
}
