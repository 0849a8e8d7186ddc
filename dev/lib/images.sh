# shellcheck shell=bash
# Makes one-layer images from folders and loads them straight into each node's containerd.

sha256() { openssl dgst -sha256 -r "$1" | cut -d' ' -f1; }

# pack_image REF DIR CONFIG FOLDER: writes the image's files to FOLDER. CONFIG is JSON, as in an image's `config`.
pack_image() {
  local ref=$1 tree=$2 config=$3 work=$4
  # Without the folder itself, whose mode would become that of the image's root.
  find "$tree/" -mindepth 1 -maxdepth 1 -printf '%P\0' |
    tar -C "$tree" --owner=0 --group=0 --null -T - -cf "$work/layer.tar"
  jq -n --arg layer "sha256:$(sha256 "$work/layer.tar")" --argjson config "$config" \
    '{architecture: "amd64", os: "linux", rootfs: {type: "layers", diff_ids: [$layer]},
      config: ({Env: ["PATH=/usr/local/bin:/usr/bin:/bin"]} + $config)}' >"$work/config.json"
  jq -n --arg ref "$ref" '[{Config: "config.json", RepoTags: [$ref], Layers: ["layer.tar"]}]' >"$work/manifest.json"
}

# import_image NODE FOLDER
import_image() { tar -C "$2" -c manifest.json config.json layer.tar | node_ctr "$1" images import - >/dev/null; }

# load_image REF DIR [CMD]. The packed image is kept, for a lender that starts later.
load_image() (
  ref=$1 tree=$2 entry=${3:-}
  [[ -d $tree ]] || die "$tree is not a folder"
  work=$(mktemp -d -p "$STATE")
  trap 'rm -rf "$work"' EXIT
  pack_image "$ref" "$tree" "$(jq -n --arg entry "$entry" '{Entrypoint: ($entry | split(" "))}')" "$work"
  kept=$STATE/images/$(sha256 <(echo "$ref"))
  lock_images
  read -ra nodes <<<"$(node_names) $(cat "$LENDER_STATE/image-nodes" 2>/dev/null)"
  spread_image "$work" "${nodes[@]}"
  rm -rf "$kept"
  mv "$work" "$kept"
)

# Gives the lender's nodes each image that has been loaded, and leaves their names for load_image to find.
load_images_into_lender() (
  read -ra nodes < <(node_names)
  for node in "${nodes[@]}"; do await "containerd on $node" node_ctr "$node" version; done
  lock_images
  for kept in "$STATE"/images/*; do
    if [[ -d $kept ]]; then spread_image "$kept" "${nodes[@]}"; fi
  done
  echo "${nodes[*]}" >"$LENDER_STATE/image-nodes"
)

# Held until the calling shell ends. Without it, a lender that is starting could miss an image that is being loaded.
lock_images() {
  exec 9>"$STATE/images.lock"
  flock 9
}

# spread_image FOLDER NODE...
spread_image() {
  local folder=$1 ref node job jobs=()
  shift
  ref=$(jq -r '.[0].RepoTags[0]' "$folder/manifest.json")
  for node; do
    import_image "$node" "$folder" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job"; done
  for node; do await "the image on $node" kubelet_sees_image "$node" "$ref"; done
}

# The runtime labels a new image shortly after the import. ctr expands a short name such as `tool:1`.
kubelet_sees_image() { node_ctr "$1" images ls -q 'labels."io.cri-containerd.image"==managed' | grep -F -- "$2"; }

# load_agent_image BINARY [REF]: does nothing when the same build is already loaded.
load_agent_image() (
  binary=$1 ref=${2:-$AGENT_IMAGE}
  stamp=$STATE/agent-image-${ref//[^a-z0-9]/-}
  [[ -f $binary ]] || die "$binary is not a file; build it first"
  exec 9>"$stamp.lock"
  flock 9
  build=$(stat -Lc '%d %i %s %y' "$binary")
  [[ $(cat "$stamp" 2>/dev/null) != "$build" ]] || exit 0
  rm -f "$stamp"
  tree=$(mktemp -d -p "$STATE")
  trap 'rm -rf "$tree"' EXIT
  mkdir -p "$tree/usr/local/bin"
  mkdir -m 1777 "$tree/tmp"
  strip -o "$tree/usr/local/bin/tapestry" "$binary"
  chmod 755 "$tree/usr/local/bin/tapestry"
  for library in $(ldd "$binary" 2>/dev/null | grep -oP '/\S+(?= \(0x)'); do install -D "$library" "$tree$library"; done
  install -D -m 644 -t "$tree/etc/ssl/certs" /etc/ssl/certs/ca-certificates.crt
  load_image "$ref" "$tree" /usr/local/bin/tapestry
  echo "$build" >"$stamp"
)
