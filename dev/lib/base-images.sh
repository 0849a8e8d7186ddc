# shellcheck shell=bash
# The images that every node starts with: busybox, and one for each etcd version.
# They are imported once, into the seed: a containerd store in $CACHE that each node copies with hard links.

# Prints the versions that get an image, ascending.
etcd_image_versions() {
  local suite
  {
    for suite in "${ETCD_SUITES[@]}"; do etcd_version "$suite"; done
    built_etcd_versions
  } | sort -uV
}

# Puts a copy of the seed in the state, after making a new one if anything that goes into it has changed.
prepare_seed() (
  mkdir "$STATE/seed"
  recipe=$(cat "$STATE/etcd-versions" "$ROOT"/dev/lib/{base-images.sh,images.sh,etcd-builds.sh} | sha256sum)
  exec 9>"$CACHE/seed.lock"
  flock 9
  if [[ $(cat "$CACHE/seed/recipe" 2>/dev/null) != "$recipe" ]]; then
    rm -rf "$CACHE/seed"
    mkdir "$CACHE/seed"
    make_seed "$CACHE/seed/store"
    echo "$recipe" >"$CACHE/seed/recipe"
  fi
  link=(--link)
  [[ $(stat -c %m "$CACHE") == "$(stat -c %m "$STATE")" ]] || link=()
  cp -a "${link[@]}" "$CACHE/seed/store" "$STATE/seed/store"
  touch "$STATE/seed/ready"
)

# make_seed FOLDER. It works in memory, because containerd waits for the disk at each step of an import.
make_seed() {
  local seed=$STATE/seed containerd version job jobs=()
  cat >"$seed/containerd.toml" <<END
version = 2
root = "/run/seed/store"
state = "/run/seed/state"
grpc.address = "$seed/containerd.sock"
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]
END
  spawn containerd-seed containerd --config "$seed/containerd.toml"
  containerd=$!
  await --pid "$containerd" "the seed's containerd" test -S "$seed/containerd.sock"

  seed_image "$PAUSE_IMAGE" '{"Entrypoint": ["/bin/busybox", "sleep", "2147483647"]}' lay_out_busybox
  for version in $(<"$STATE/etcd-versions"); do
    seed_image "quay.io/coreos/etcd:v$version" '{"Cmd": ["/usr/local/bin/etcd"], "WorkingDir": "/var/lib/etcd/"}' \
      lay_out_etcd "$version" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job"; done

  kill "$containerd"
  wait "$containerd"
  mv /run/seed/store "$1"
}

# copy_seed FOLDER. Only containerd's databases are ever changed in place.
copy_seed() {
  local store=$STATE/seed/store database
  cp -al "$store" "$1"
  for database in "$store"/*/*.db; do
    cp --remove-destination "$database" "$1/${database#"$store/"}"
  done
}

# seed_image REF CONFIG CMD...: CMD fills the current folder with the image's files.
seed_image() (
  work=$(mktemp -d -p /run/seed)
  trap 'rm -rf "$work"' EXIT
  mkdir "$work/tree"
  cd "$work/tree" || exit
  "${@:3}"
  pack_image "$1" . "$2" "$work"
  import_image seed "$work"
)

busybox_path() { find "$CACHE/runtime" -type f -path '*bin/busybox' -print -quit; }

# Each applet is on PATH, where `kubectl cp` looks for tar.
lay_out_busybox() {
  local applet
  install -D "$(busybox_path)" bin/busybox
  for applet in $(bin/busybox --list | grep -vx busybox); do ln -s busybox "bin/$applet"; done
  mkdir -m 1777 tmp
}

# Like upstream's image: the programs under /usr/local/bin, two data folders that only root can write, and no shell.
lay_out_etcd() {
  local version=$1 build suite
  mkdir -p usr/local/bin var/etcd var/lib/etcd
  mkdir -m 1777 tmp
  install -D -m 644 -t etc/ssl/certs /etc/ssl/certs/ca-certificates.crt
  build=$(etcd_build_folder "$version")
  if [[ -d $build ]]; then
    cp -a "$build"/etcd* usr/local/bin
    return
  fi
  for suite in "${ETCD_SUITES[@]}"; do
    if [[ $(etcd_version "$suite") == "$version" ]]; then lay_out_debian_etcd "$CACHE/etcd-$suite"; fi
  done
}

# Debian's builds are not static.
lay_out_debian_etcd() {
  install -t usr/local/bin "$1"/usr/bin/etcd*
  install -D -t lib/x86_64-linux-gnu "$(find "$1" -type f -name libc.so.6 -print -quit)"
  install -D -t lib64 "$(find "$1" -type f -name ld-linux-x86-64.so.2 -print -quit)"
}
