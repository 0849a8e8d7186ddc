# shellcheck shell=bash
# The lender's storage: two CSI drivers, and a StorageClass for each. dev/lib/csi has the program.

CSI_DOMAIN=csi.sandbox.local

# node_drivers NODE: prints a line DRIVER=ATTACH_LIMIT for each driver of that node of the lender.
node_drivers() {
  echo "disk.$CSI_DOMAIN=64"
  if [[ $1 == lender-1 ]]; then echo "scarce.$CSI_DOMAIN=2"; fi
}

# start_csi_plugin NODE. Run by the node, so that the mounts are made where its containerd sees them.
start_csi_plugin() {
  local drivers
  use_csi_program
  mapfile -t drivers < <(node_drivers "$1")
  spawn "csi-$1" "$CSI_PROGRAM" --volumes "$LENDER_STATE/volumes" --node "$1" --zone "$(node_zone "${1##*-}")" \
    plugin "${drivers[@]}"
}

start_csi_provisioner() {
  { csi_objects disk true && csi_objects scarce false; } | kubectl create -f -
  spawn csi-provisioner "$CSI_PROGRAM" --volumes "$LENDER_STATE/volumes" --pki "$PKI" \
    --api "https://$HUB_HOST:$FIRST_CLUSTER_PORT" provisioner {disk,scarce}."$CSI_DOMAIN"
}

# csi_objects CLASS IS_DEFAULT
csi_objects() {
  cat <<END
---
{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: $1.$CSI_DOMAIN}, spec: {attachRequired: false}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: $1.$CSI_DOMAIN,
 volumeBindingMode: WaitForFirstConsumer, reclaimPolicy: Delete,
 metadata: {name: $1, annotations: {storageclass.kubernetes.io/is-default-class: "$2"}}}
END
}

# drivers_are_registered NODE
drivers_are_registered() {
  kube_api "/apis/storage.k8s.io/v1/csinodes/$1" -f |
    jq -e --argjson count "$(node_drivers "$1" | wc -l)" '.spec.drivers | length == $count'
}
