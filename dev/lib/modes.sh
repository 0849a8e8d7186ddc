# shellcheck shell=bash disable=SC2034  # The settings are read by the other files.
# What kind of cluster the sandbox is. `up` takes the mode from SANDBOX_MODE, and every other command from the state.
# The host and the lender are made by the same code, which reads the settings of "the cluster in use" from here.

LENDER_STATE=$STATE/lender
LENDER_HUB=10.87.0.1
LENDER_POD_PREFIX=10.88

# use_mode MODE: sets $MODE, and the addresses that follow from it. $HUB_HOST is $HUB as a URL spells it.
# The cluster in use is then the host.
use_mode() {
  MODE=$1
  CLUSTER=host CLUSTER_STATE=$STATE PKI=$STATE/pki NAME_PREFIX='' NODE_PREFIX=node POD_PREFIX=10.78
  case $MODE in
    plain | company)
      HUB_HOST=$HUB HUB_PREFIX=24 API_SERVICE=10.79.0.1 ANY_ADDRESS=0.0.0.0 IPTABLES=iptables
      ;;
    ipv6)
      HUB=fd77::1 SERVICES=fd79::/112
      HUB_HOST="[$HUB]" HUB_PREFIX=64 API_SERVICE=fd79::1 ANY_ADDRESS=:: IPTABLES=ip6tables
      ;;
    *) die "SANDBOX_MODE must be plain, company or ipv6, not '$MODE'" ;;
  esac
}

# Makes the lender the cluster in use. $NAME_PREFIX sets its servers and logs apart from the host's.
use_lender() {
  CLUSTER=lender CLUSTER_STATE=$LENDER_STATE PKI=$LENDER_STATE/pki NAME_PREFIX=lender- NODE_PREFIX=lender
  HUB=$LENDER_HUB HUB_HOST=$LENDER_HUB POD_PREFIX=$LENDER_POD_PREFIX SERVICES=10.89.0.0/16 API_SERVICE=10.89.0.1
  export KUBECONFIG=$STATE/lender.kubeconfig
}

running_mode() { cat "$STATE/mode" 2>/dev/null || echo plain; }

# node_address N
node_address() { echo "${HUB%1}$((10 + $1))"; }

# pod_subnet N
pod_subnet() {
  if [[ $MODE == ipv6 ]]; then echo "fd78:$1::/64"; else echo "$POD_PREFIX.$1.0/24"; fi
}

# node_zone N
node_zone() {
  local letters=(a b)
  if [[ $CLUSTER == lender ]]; then echo "lender-${letters[$1 - 1]}"; else echo "zone-$1"; fi
}

# route_through DEVICE ADDRESS: gives the device its address, and makes this network namespace a router.
route_through() {
  local device=$1 address=$2
  if [[ $MODE == ipv6 ]]; then
    # The search for duplicates would keep each new address unusable for a second or two.
    sysctl -qw net.ipv6.conf.all.forwarding=1 net.ipv6.conf.{all,default,"$device"}.accept_dad=0
  else
    sysctl -qw net.ipv4.ip_forward=1 net.ipv4.conf.{all,"$device"}.send_redirects=0
  fi
  ip link set lo up
  ip addr add "$address/$HUB_PREFIX" dev "$device"
  ip link set "$device" up
}
