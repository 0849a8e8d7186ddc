# shellcheck shell=bash
# Gives each claim of the class `standard` a folder that every node can mount, like network storage.
# In the mode `company` a claim waits for its pod's node instead, and gets a disk that is tied to that node.

create_storage_class() {
  local binding=Immediate
  if [[ $MODE == company ]]; then binding=WaitForFirstConsumer; fi
  kubectl create -f - <<END
{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: sandbox.local/folder, allowVolumeExpansion: true,
 volumeBindingMode: $binding,
 metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}
END
}

# The watch only wakes `provision`, which works from a full list. A watch begins by replaying every claim
# and lasts ten seconds, so whatever was missed or failed is tried again by then.
run_volumes() {
  local wake='"phase":"Pending"'
  # A claim that grows stays Bound.
  if [[ $MODE == company ]]; then wake='"phase":'; fi
  set +e
  mkdir -p "$STATE/provisioned"
  while :; do
    kube_api '/api/v1/persistentvolumeclaims?watch=true&timeoutSeconds=10' --no-buffer |
      grep --line-buffered -o "$wake" |
      while read -r; do
        while read -r -t 0 && read -r; do :; done
        provision
        if [[ $MODE == company ]]; then grow_disks; fi
      done
    reclaim
    sleep 0.2
  done
}

provision() {
  local uid size volume
  kube_api /api/v1/persistentvolumeclaims -f | jq -r --arg folder "$STATE/volumes" --arg mode "$MODE" '
    .items[] | select(.status.phase == "Pending" and .spec.storageClassName == "standard" and .spec.volumeName == null)
    | .metadata.annotations["volume.kubernetes.io/selected-node"] as $node
    | select($node or $mode != "company")
    | (if $node then {operator: "In", values: [$node]} else {operator: "Exists"} end) as $nodes
    | .metadata.uid as $uid | {
      metadata: {name: "pv-\($uid)", labels: {"sandbox.local/folder": "true"}},
      spec: {
        capacity: {storage: .spec.resources.requests.storage}, accessModes: .spec.accessModes,
        storageClassName: "standard", local: {path: "\($folder)/\($uid)"},
        claimRef: (.metadata | {namespace, name, uid}),
        nodeAffinity: {required: {nodeSelectorTerms: [
          {matchExpressions: [{key: "kubernetes.io/hostname"} + $nodes]}]}}}}
    | "\($uid) \(.spec.capacity.storage) \(tojson)"' |
    while read -r uid size volume; do
      [[ ! -e $STATE/provisioned/$uid ]] || continue
      if [[ $MODE == company ]]; then
        mount_disk "$uid" "$size" || continue
      else
        install -d -m 777 "$STATE/volumes/$uid" || continue
      fi
      case $(kube_api /api/v1/persistentvolumes --json "$volume" -o /dev/null -w '%{http_code}') in
        201 | 409) : >"$STATE/provisioned/$uid" ;;
        *) echo "could not make the volume of claim $uid; will try again" ;;
      esac
    done
}

reclaim() {
  local volumes uid
  volumes=$(kube_api '/api/v1/persistentvolumes?labelSelector=sandbox.local/folder' -f) || return
  [[ $volumes == *'"Released"'* ]] || return
  for uid in $(jq -r '.items[] | select(.status.phase == "Released") | .metadata.name | ltrimstr("pv-")' <<<"$volumes"); do
    if [[ $MODE == company ]]; then remove_disk "$uid"; fi
    rm -rf "${STATE:?}/volumes/$uid" "$STATE/provisioned/$uid"
    kube_api "/api/v1/persistentvolumes/pv-$uid" -X DELETE -o /dev/null
  done
}
