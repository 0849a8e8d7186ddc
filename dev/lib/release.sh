# shellcheck shell=bash
# The released build, which the upgrade tests start from and the benchmarks compare with.

RELEASE=6db2986
export TAPESTRY_RELEASED_AGENT_IMAGE=${AGENT_IMAGE%:*}:$RELEASE

# use_release FOLDER: names the binary in TAPESTRY_RELEASED_BIN, and builds it once. FOLDER is `debug` or `release`.
# It shares the target folder, and so most dependencies, with today's build, which must come after it.
use_release() {
  export TAPESTRY_RELEASED_BIN=$TARGET/releases/$RELEASE/$1/tapestry
  [[ ! -x $TAPESTRY_RELEASED_BIN ]] || return 0

  local source=${TAPESTRY_RELEASED_BIN%/*}/source
  git cat-file -e "$RELEASE^{commit}" || die "the commit $RELEASE is missing; fetch the whole history"
  say "Building the release $RELEASE"
  mkdir -p "$source"
  git archive "$RELEASE" | tar -x -C "$source"
  (cd "$source" && cargo build --locked --profile "${1/debug/dev}" --target-dir "$TARGET")
  cp "$TARGET/$1/tapestry" "$TAPESTRY_RELEASED_BIN.new"
  mv "$TAPESTRY_RELEASED_BIN.new" "$TAPESTRY_RELEASED_BIN"
  rm -r "$source"
}

load_released_image() { "$SANDBOX" agent-image "$TAPESTRY_RELEASED_BIN" "$TAPESTRY_RELEASED_AGENT_IMAGE"; }
