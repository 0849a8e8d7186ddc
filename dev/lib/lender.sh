# shellcheck shell=bash disable=SC2154  # open_server sets $server.
# The lender: a second full cluster, started on demand. It has a hub of its own, in the network namespace `lender`,
# which holds its bridge, control plane, kube-proxy and DNS. One link joins the two hubs.

LENDER_NODE_COUNT=2
IN_LENDER=(nsenter --net=/run/netns/lender)

# The cluster is brought up by a process of its own, so a caller that is killed leaves nothing half done.
start_lender() (
  [[ $MODE != ipv6 ]] || die "the lender has IPv4 addresses only; start the sandbox in the mode plain or company"
  if [[ -e $LENDER_STATE/ready ]]; then
    "${IN_LENDER[@]}" "$SANDBOX" _lender-servers
  else
    open_server hub lender-hub 0
    use_csi_program
    [[ -e $server/pid ]] || run_server "$SANDBOX" _lender-link
    await_server test -e "$LENDER_STATE/ready"
  fi
  echo "$STATE/lender.kubeconfig"
)

# Joins the two hubs, and then becomes the lender's. Neither end of the link needs an address of its own.
run_lender_link() {
  local range
  ip netns add lender
  ip link add lender up type veth peer name host netns lender
  for range in "${LENDER_HUB%1}0/24" "$LENDER_POD_PREFIX.0.0/16"; do
    ip route add "$range" via "$LENDER_HUB" dev lender onlink src "$HUB"
  done
  ip -n lender -batch - <<END
link set host up
link set lo up
route add default via $HUB dev host onlink
route add unreachable $SERVICES
rule add to $HUB dport 53 prohibit
END
  exec "${IN_LENDER[@]}" "$SANDBOX" _lender
}

run_lender() {
  local n images
  use_lender
  use_csi_program
  mkdir -p "$CLUSTER_STATE/volumes"
  cd "$CLUSTER_STATE" || exit
  hub_network
  make_pki
  for n in $(seq "$LENDER_NODE_COUNT"); do add_node "$n"; done
  load_images_into_lender & images=$!
  start_store
  start_cluster lender
  start_control_plane
  touch "$CLUSTER_STATE/kubelets-may-start"
  start_csi_provisioner
  await_nodes
  wait "$images"
  await "the lender's DNS" "$(busybox_path)" nslookup -type=a kubernetes.default.svc.cluster.local "$HUB"
  await "the lender's Services" ip netns exec lender-1 \
    curl -sS --connect-timeout 0.5 --max-time 30 --cacert "$PKI/ca.crt" "https://$API_SERVICE/livez"
  touch "$CLUSTER_STATE/ready"
  reap_forever
}

# Restarts or wakes the lender's named servers.
run_lender_servers() {
  use_lender
  start_store
  start_cluster lender >/dev/null
  start_controller_manager
}
