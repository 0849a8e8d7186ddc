# shellcheck shell=bash
# Finds or installs Go, for the scripts that compile with it. Source common.sh first.

# The oldest Go that etcd's modules accept.
GO_MINIMUM=1.26.0

go_is_new_enough() {
  local version
  version=$(GOTOOLCHAIN=local go env GOVERSION 2>/dev/null) || return
  printf '%s\n' "$GO_MINIMUM" "${version#go}" | sort --check=quiet -V
}

# Leaves a new enough `go` on PATH: the machine's, or else conda-forge's, which is kept in $CACHE.
use_go() {
  # conda-forge's Go has no C compiler, and the programs must be static to run in an empty image.
  export CGO_ENABLED=0 GOTOOLCHAIN=local
  if go_is_new_enough; then return; fi
  unset GOROOT
  export PATH=$CACHE/go/bin:$PATH
  mkdir -p "$CACHE"
  (
    flock 9
    go_is_new_enough || install_go
  ) 9>"$CACHE/go.lock"
  hash -r
}

# go_build ARGS...: with the same flags for every program, the standard library is compiled once.
# Nothing here is debugged, and memory is cheaper than the compiler's garbage collection.
go_build() { GOGC=400 GOWORK=off go build -trimpath -buildvcs=false -gcflags=all=-dwarf=false -ldflags='-s -w' "$@"; }

install_go() {
  command -v micromamba >/dev/null || die "Go $GO_MINIMUM or later is missing; put it or micromamba on PATH"
  say "Installing Go from conda-forge"
  rm -rf "$CACHE/go"
  micromamba create -q -y -p "$CACHE/go" -c conda-forge "go-nocgo>=$GO_MINIMUM" >&2
}
