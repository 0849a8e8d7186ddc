# shellcheck shell=bash
# Makes one-layer images from folders and loads them straight into each node's containerd.

sha256() { openssl dgst -sha256 -r "$1" | cut -d' ' -f1; }

# load_image REF DIR [CMD]
load_image() (
  ref=$1 tree=$2 entry=${3:-} jobs=()
  [[ -d $tree ]] || die "$tree is not a folder"
  work=$(mktemp -d -p "$STATE")
  trap 'rm -rf "$work"' EXIT
  # Without the folder itself, whose mode would become that of the image's root.
  find "$tree/" -mindepth 1 -maxdepth 1 -printf '%P\0' |
    tar -C "$tree" --owner=0 --group=0 --null -T - -cf "$work/layer.tar"
  jq -n --arg layer "sha256:$(sha256 "$work/layer.tar")" --arg entry "$entry" \
    '{architecture: "amd64", os: "linux", rootfs: {type: "layers", diff_ids: [$layer]},
      config: {Env: ["PATH=/usr/local/bin:/usr/bin:/bin"], Entrypoint: ($entry | split(" "))}}' >"$work/config.json"
  jq -n --arg ref "$ref" '[{Config: "config.json", RepoTags: [$ref], Layers: ["layer.tar"]}]' >"$work/manifest.json"
  for node in $(node_names); do
    import_image "$node" "$ref" "$work" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job"; done
)

import_image() {
  local node=$1 ref=$2 work=$3
  tar -C "$work" -c manifest.json config.json layer.tar | node_ctr "$node" images import - >/dev/null
  await "the image on $node" kubelet_sees_image "$node" "$ref"
}

# The runtime labels a new image shortly after the import. ctr expands a short name such as `tool:1`.
kubelet_sees_image() { node_ctr "$1" images ls -q 'labels."io.cri-containerd.image"==managed' | grep -F -- "$2"; }

load_base_images() {
  local node suite
  for node in $(node_names); do await "containerd on $node" test -S "$STATE/$node/containerd.sock"; done
  load_pause_image
  for suite in "${ETCD_SUITES[@]}"; do load_etcd_image "$suite"; done
}

load_pause_image() (
  tree=$(mktemp -d -p "$STATE")
  trap 'rm -rf "$tree"' EXIT
  install -D "$(find "$CACHE/runtime" -type f -path '*bin/busybox' -print -quit)" "$tree/bin/busybox"
  load_image "$PAUSE_IMAGE" "$tree" "/bin/busybox sleep 2147483647"
)

# Laid out like the upstream image: the programs under /usr/local/bin, and no shell.
load_etcd_image() (
  from=$CACHE/etcd-$1
  tree=$(mktemp -d -p "$STATE")
  trap 'rm -rf "$tree"' EXIT
  install -D -t "$tree/usr/local/bin" "$from"/usr/bin/etcd*
  install -D -t "$tree/lib/x86_64-linux-gnu" "$(find "$from" -type f -name libc.so.6 -print -quit)"
  install -D -t "$tree/lib64" "$(find "$from" -type f -name ld-linux-x86-64.so.2 -print -quit)"
  load_image "quay.io/coreos/etcd:v$(etcd_version "$1")" "$tree"
)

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
