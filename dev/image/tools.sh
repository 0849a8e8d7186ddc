# shellcheck shell=bash
# The programs that build the image and check what is shipped. They stay off PATH, since buildah brings a runc of its own.

SHIPPING_PACKAGES=(actionlint=1.7.12 buildah=1.43.0 docker-compose=5.5.1 kubernetes-client=1.34.3 kubernetes-helm seaweedfs=4.18)
SHIPPING_TOOLS=$CACHE/shipping
POLICY=--signature-policy=$SHIPPING_TOOLS/etc/containers/policy.json
# By default buildah asks for higher limits than its own, which a machine without CAP_SYS_RESOURCE refuses.
LIMITS=(--ulimit "nofile=$(ulimit -Hn)" --ulimit "nproc=$(ulimit -Hu | sed s/unlimited/-1/)")
# buildah's images, and the cache mounts that hold cargo's target folder.
IMAGE_STORE=$CACHE/image

install_shipping_tools() (
  stamp=$SHIPPING_TOOLS/.packages
  mkdir -p "$CACHE"
  exec 9>"$SHIPPING_TOOLS.lock"
  flock 9
  # buildah does not start without it, though these builds use the machine's own network.
  unpack netavark bookworm netavark
  [[ $(cat "$stamp" 2>/dev/null) != "${SHIPPING_PACKAGES[*]}" ]] || exit 0
  require micromamba "install it as the Mamba manual describes under 'Micromamba Installation', and put it on PATH"
  say "Installing from conda-forge: ${SHIPPING_PACKAGES[*]}"
  rm -rf "$SHIPPING_TOOLS"
  micromamba create -q -y -p "$SHIPPING_TOOLS" -c conda-forge "${SHIPPING_PACKAGES[@]}" >&2
  echo "${SHIPPING_PACKAGES[*]}" >"$stamp"
)

# buildah ARGS...: uses $IMAGE_STORE alone, so a stand-in never takes the place of a real image on this machine.
# Its mounts are in a namespace that ends with it.
buildah() {
  mkdir -p "$IMAGE_STORE/tmp"
  TMPDIR=$IMAGE_STORE/tmp BUILDAH_ISOLATION=chroot CONTAINERS_HELPER_BINARY_DIR=$CACHE/netavark/usr/lib/podman \
    unshare --mount "$SHIPPING_TOOLS/bin/buildah" \
    --root "$IMAGE_STORE/storage" --runroot "$IMAGE_STORE/run" --storage-driver overlay "$@"
}

# build ARGS...: builds from the images in the store, and pulls none.
build() { buildah build "$POLICY" "${LIMITS[@]}" --pull=never --format docker "$@"; }
