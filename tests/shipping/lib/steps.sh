# shellcheck shell=bash
# Reporting and waiting, for the tests that run inside the sandbox. The caller sets $WORK to a folder of its own.

step() { echo "[${SECONDS}s] $*"; }

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# await WHAT COMMAND...
await() {
  local deadline=$((SECONDS + 60))
  until "${@:2}" >"$WORK/last" 2>&1; do
    ((SECONDS < deadline)) || fail "no $1 within a minute: $(<"$WORK/last")"
    sleep 0.3
  done
}

# load_archive FILE: loads an image archive on every node, and prints the image's name.
load_archive() {
  local socket image
  image=$(tar -xOf "$1" manifest.json | jq -er '.[0].RepoTags[0]') || fail "$1 is not an image archive"
  for socket in "$SANDBOX_STATE"/node-*/containerd.sock; do
    ctr -a "$socket" -n k8s.io images import "$1" >/dev/null || fail "containerd refuses $1"
    await "$image on the node of $socket" kubelet_sees_image "$socket" "$image"
  done
  echo "$image"
}

# The runtime labels a new image shortly after the import.
kubelet_sees_image() { ctr -a "$1" -n k8s.io images ls -q 'labels."io.cri-containerd.image"==managed' | grep -Fx "$2"; }
