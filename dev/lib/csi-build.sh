# shellcheck shell=bash
# Builds the lender's CSI drivers from dev/lib/csi. They use no module, so this works inside a sandbox too.

# Sets $CSI_PROGRAM, after building it if these sources have not been built before.
use_csi_program() {
  CSI_PROGRAM=$CACHE/csi/$(cat "$ROOT"/dev/lib/csi/*.go | sha256sum | cut -c1-12)/csi
  [[ -x $CSI_PROGRAM ]] || build_csi_program
}

build_csi_program() (
  say "Building the CSI drivers"
  use_go
  mkdir -p "${CSI_PROGRAM%/*}"
  go_build -o "$CSI_PROGRAM.$BASHPID" "$ROOT"/dev/lib/csi/*.go
  mv "$CSI_PROGRAM.$BASHPID" "$CSI_PROGRAM"
)
