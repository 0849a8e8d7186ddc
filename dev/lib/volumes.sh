# shellcheck shell=bash
# Gives each claim of the class `standard` a folder that every node can mount, like network storage.

create_storage_class() {
  kubectl create -f - <<END
{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: sandbox.local/folder, allowVolumeExpansion: true,
 metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}
END
}

# The watch only wakes `provision`, which works from a full list. A watch begins by replaying every claim
# and lasts ten seconds, so whatever was missed or failed is tried again by then.
run_volumes() {
  set +e
  mkdir -p "$STATE/provisioned"
  while :; do
    host_api '/api/v1/persistentvolumeclaims?watch=true&timeoutSeconds=10' --no-buffer |
      grep --line-buffered -o '"phase":"Pending"' |
      while read -r; do
        while read -r -t 0 && read -r; do :; done
        provision
      done
    reclaim
    sleep 0.2
  done
}

provision() {
  local uid volume
  host_api /api/v1/persistentvolumeclaims -f | jq -r --arg folder "$STATE/volumes" '
    .items[] | select(.status.phase == "Pending" and .spec.storageClassName == "standard" and .spec.volumeName == null)
    | .metadata.uid as $uid | {
      metadata: {name: "pv-\($uid)", labels: {"sandbox.local/folder": "true"}},
      spec: {
        capacity: {storage: .spec.resources.requests.storage}, accessModes: .spec.accessModes,
        storageClassName: "standard", local: {path: "\($folder)/\($uid)"},
        claimRef: (.metadata | {namespace, name, uid}),
        nodeAffinity: {required: {nodeSelectorTerms: [
          {matchExpressions: [{key: "kubernetes.io/hostname", operator: "Exists"}]}]}}}}
    | "\($uid) \(tojson)"' |
    while read -r uid volume; do
      [[ ! -e $STATE/provisioned/$uid ]] || continue
      install -d -m 777 "$STATE/volumes/$uid" || continue
      case $(host_api /api/v1/persistentvolumes --json "$volume" -o /dev/null -w '%{http_code}') in
        201 | 409) : >"$STATE/provisioned/$uid" ;;
        *) echo "could not make the volume of claim $uid; will try again" ;;
      esac
    done
}

reclaim() {
  local volumes uid
  volumes=$(host_api '/api/v1/persistentvolumes?labelSelector=sandbox.local/folder' -f) || return
  [[ $volumes == *'"Released"'* ]] || return
  for uid in $(jq -r '.items[] | select(.status.phase == "Released") | .metadata.name | ltrimstr("pv-")' <<<"$volumes"); do
    rm -rf "${STATE:?}/volumes/$uid" "$STATE/provisioned/$uid"
    host_api "/api/v1/persistentvolumes/pv-$uid" -X DELETE -o /dev/null
  done
}
