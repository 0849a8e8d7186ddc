# shellcheck shell=bash
# Builds etcd releases from their Go modules, each into $CACHE/etcd-builds/VERSION.
# A release is one static program that acts as etcd, etcdctl or etcdutl according to the name that it is run by.
# That takes one link instead of three, and makes the image half the size.

ETCD_BUILDS=(3.5.37 3.6.18 3.7.5)
# The releases differ by a patch of this module. With the newest in all, gRPC and all else above it is compiled once.
ETCD_PROTOBUF='google.golang.org/protobuf v1.36.12'

etcd_build_folder() { echo "$CACHE/etcd-builds/$1"; }

# Prints the versions that have been built.
built_etcd_versions() {
  local version
  for version in "${ETCD_BUILDS[@]}"; do
    if [[ -d $(etcd_build_folder "$version") ]]; then echo "$version"; fi
  done
}

# build_etcd VERSION
build_etcd() (
  version=$1 into=$(etcd_build_folder "$1")
  say "Building etcd $version"
  work=$(mktemp -d -p "${into%/*}")
  trap 'rm -rf "$work"' EXIT
  cd "$work" || exit
  write_etcd_module "$version"
  go_build -mod=mod -o bin/etcd . 2> >(grep -v '^go: downloading ' >&2)
  ln bin/etcd bin/etcdctl
  ln bin/etcd bin/etcdutl
  mv bin "$into"
)

write_etcd_module() {
  local version=$1 program source file
  printf 'module etcd\n\ngo %s\n\n' "$GO_MINIMUM" >go.mod
  printf "require go.etcd.io/etcd/%s/v3 v$version\n" server etcdctl etcdutl >>go.mod
  echo "require $ETCD_PROTOBUF" >>go.mod
  cp "$ROOT/dev/lib/etcd-main.go" main.go
  go mod download go.etcd.io/etcd/{server,etcdctl,etcdutl}/v3
  # Go cannot import a main package, so each is copied as a library.
  for program in server etcdctl etcdutl; do
    source=$(go list -mod=mod -m -f '{{.Dir}}' "go.etcd.io/etcd/$program/v3")
    mkdir "$program"
    for file in "$source"/*.go; do
      [[ $file != *_test.go ]] || continue
      sed "s/^package main\$/package $program/; s/^func main()/func Main()/" "$file" >"$program/${file##*/}"
    done
  done
}
