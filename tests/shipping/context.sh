#!/usr/bin/env bash
# Checks in seconds, without compiling Rust, that the Dockerfile's stages get every file that their builds read.
# buildah carries out the COPY lines, under .dockerignore, and this machine's tools are run on the result.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$(realpath "$0")")/../../dev/lib/common.sh"
source "$ROOT/dev/lib/tools.sh"
source "$ROOT/dev/image/tools.sh"
cd "$ROOT"

# export_stage STAGE FOLDER [BUILDAH_ARGS...]: writes the files that the stage's COPY lines give it.
export_stage() {
  build --quiet --file "$WORK/Dockerfile" --ignorefile .dockerignore --target "$1" --output "type=local,dest=$2" "${@:3}" . \
    >/dev/null || die "the Dockerfile's stage '$1' copies what its context lacks"
}

# Writes the Dockerfile with empty base images, and without the lines that would run in them.
write_copying_dockerfile() {
  sed -z 's/\\\n//g' Dockerfile | sed -E -e '/^RUN /d' -e 's/^FROM (--platform=\S+ )?\S+:\S+/FROM scratch/' >"$WORK/Dockerfile"
}

check_console() {
  local web=$WORK/console/src/web platform
  export_stage console "$WORK/console"
  (cd "$web" && npm ci --include=dev --dry-run --offline >/dev/null) || die "npm refuses the console's lock file"
  # A lock file can lose the native packages of the platforms on which it was not written.
  for platform in x64 arm64; do
    jq -e --arg suffix "linux-$platform-gnu" '.packages as $locked
      | [$locked[].optionalDependencies // {} | keys[] | select(endswith($suffix))]
      | all("node_modules/\(.)" | in($locked))' "$web/package-lock.json" >/dev/null ||
      die "the console's lock file lacks a native package for $platform"
  done
  ln -s "$ROOT/web/node_modules" "$web/node_modules"
  npm --prefix "$web" run build >"$WORK/log" 2>&1 || die "the console does not build in its stage: $(<"$WORK/log")"
}

# `cargo metadata` passes a manifest whose benchmark is missing, so this is a real build, ended at its first compile.
check_manifest() {
  cat >"$WORK/stop" <<END
#!/bin/sh
case "\$*" in
  *--emit=*) touch "$WORK/accepted"; exit 1 ;;
  *) exec "\$@" ;;
esac
END
  chmod +x "$WORK/stop"
  (cd "$SOURCE" && RUSTC_WRAPPER=$WORK/stop cargo build --release --locked --target-dir "$WORK/target") >"$WORK/log" 2>&1 || true
  [[ -e $WORK/accepted ]] || die "cargo refuses to build in the Dockerfile's stage: $(<"$WORK/log")"
}

check_rust_version() {
  local needed
  needed=$(grep -oP '^rust-version = "\K[^"]+' Cargo.toml)
  grep -qF "FROM rust:$needed-" Dockerfile || die "Cargo.toml asks for Rust $needed, and the Dockerfile has another"
}

check_rust_inputs() {
  local inputs input
  inputs=$(python3 tests/shipping/rust_inputs.py)
  while read -r input; do
    if [[ $input == web/dist ]]; then
      # The program compiles without the console, so a build would not notice.
      diff -r "$WORK/console/src/$input" "$SOURCE/$input" || die "the stage 'build' lacks the console"
    else
      diff -r "$input" "$SOURCE/$input" || die "the Rust build reads $input, which the stage 'build' lacks"
    fi
  done <<<"$inputs"
}

require_root
install_shipping_tools
dev/web
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT
IMAGE_STORE=$WORK/store
SOURCE=$WORK/build/src

write_copying_dockerfile
check_console
export_stage build "$WORK/build" --build-context "console=$WORK/console"
check_manifest
check_rust_version
check_rust_inputs
export_stage agent-archive "$WORK/agent-archive" --build-context "build=$WORK/build"
say "The Dockerfile's context is complete ($SECONDS s)"
