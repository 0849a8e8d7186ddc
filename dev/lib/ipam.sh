# shellcheck shell=bash disable=SC2154  # open_server sets $port.
# Gives the Nodes of an API server their pod CIDRs, as a cluster whose controller manager allocates them does.

FIRST_IPAM_PORT=13257

# allocate_cidrs CLUSTER CIDR
allocate_cidrs() (
  cluster=$1 cidr=$2 pki=$STATE/pki
  grep -qsx cluster "$STATE/servers/$cluster/kind" || die "no cluster is named '$cluster'"
  [[ $cidr =~ ^([0-9]{1,3}\.){3}[0-9]{1,3}/([89]|1[0-9]|2[0-4])$ ]] ||
    die "CIDR must be an IPv4 range from /8 to /24, such as 10.200.0.0/22, not '$cidr'"
  open_server ipam "$cluster-ipam" "$FIRST_IPAM_PORT"
  stop_if_changed "$cidr"
  run_server kube-controller-manager --kubeconfig "$STATE/$cluster.kubeconfig" --leader-elect=false \
    --controllers=node-ipam-controller --allocate-node-cidrs --cluster-cidr="$cidr" --node-cidr-mask-size=24 \
    "${CLIENT_RATE[@]}" \
    --bind-address=127.0.0.1 --secure-port="$port" --tls-cert-file="$pki/server.crt" --tls-private-key-file="$pki/server.key"
  await_server ipam_has_started "$port"
)

# A controller's health check is listed once it has been started.
ipam_has_started() {
  curl -fsS --max-time 10 --cacert "$STATE/pki/ca.crt" "https://127.0.0.1:$1/healthz?verbose" | grep -F node-ipam-controller
}
