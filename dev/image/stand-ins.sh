# shellcheck shell=bash
# Stand-ins for the Dockerfile's base images, for a machine that reaches no registry. Each is a minimal Debian with
# fewer programs than the real image, so a package that the Dockerfile forgets to install is missed here too.

# base_image NAME: prints the Dockerfile's reference to that image, such as rust:1.95-bookworm.
base_image() {
  grep -oP "^FROM (--platform=\S+ )?\K$1:\S+" "$ROOT/Dockerfile" || die "the Dockerfile has no base image '$1'"
}

# stand_in NAME DETAIL: runs make_NAME_stand_in unless the store has one from this file, reference and DETAIL.
stand_in() (
  name=$1
  reference=docker.io/library/$(base_image "$name")
  stamp=$IMAGE_STORE/$name.stamp
  inputs="$reference ${2:-} $(sha256sum <"${BASH_SOURCE[0]}")"
  [[ $(cat "$stamp" 2>/dev/null) != "$inputs" ]] || exit 0
  say "Making a stand-in for $reference"
  work=$(mktemp -d -p "$IMAGE_STORE")
  trap 'rm -rf --one-file-system "$work"' EXIT
  "make_${name}_stand_in" "${reference##*:}" "$work"
  build --quiet --tag "$reference" "$work" >/dev/null
  echo "$inputs" >"$stamp"
)

# Each of these takes the real image's tag, and fills a folder with a Containerfile and its context.

make_debian_stand_in() {
  local suite=${1%-slim} work=$2
  install_packages mmdebstrap
  unshare --mount mmdebstrap --quiet --variant=apt "$suite" "$work/root.tar" "${DEBIAN_MIRROR:-$(debian_mirror)}"
  cat >"$work/Containerfile" <<END
FROM scratch
ADD root.tar /
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
END
}

# This and the next get the machine's CA roots, since its way to npm and crates.io may need them.
make_node_stand_in() {
  local major=${1%%-*} work=$2
  micromamba create -q -y -p "$work/node" --relocate-prefix /opt/node -c conda-forge "nodejs=$major" >&2
  cp /etc/ssl/certs/ca-certificates.crt "$work"
  cat >"$work/Containerfile" <<END
FROM $(base_image debian)
COPY node /opt/node
COPY ca-certificates.crt /etc/ssl/certs/
ENV PATH=/opt/node/bin:\$PATH NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt
END
}

make_rust_stand_in() {
  local work=$2 toolchain
  toolchain=$(rustc --print sysroot)
  mkdir "$work/rust"
  cp -a "$toolchain"/{bin,lib} "$work/rust"
  cp /etc/ssl/certs/ca-certificates.crt "$work"
  cat >"$work/Containerfile" <<END
FROM $(base_image debian)
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates g++ gcc libc6-dev make pkg-config \\
    && rm -r /var/lib/apt/lists/*
COPY rust /opt/rust
COPY ca-certificates.crt /etc/ssl/certs/
ENV PATH=/opt/rust/bin:\$PATH CARGO_HOME=/usr/local/cargo
END
}

make_stand_ins() {
  stand_in debian
  stand_in node
  stand_in rust "$(rustc --version)"
}
