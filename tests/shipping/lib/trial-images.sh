# shellcheck shell=bash
# Stand-ins for the images that deploy/trial names.

# add_program TREE PROGRAM: copies the program and its libraries to the same paths in TREE.
add_program() {
  local file
  for file in "$2" $(ldd "$2" 2>/dev/null | grep -oP '/\S+(?= \(0x)'); do install -D "$file" "$1$file"; done
}

# add_busybox TREE COMMAND...
add_busybox() {
  local tree=$1 command
  install -D "$(find "$SANDBOX_CACHE/runtime" -type f -path '*bin/busybox' -print -quit)" "$tree/bin/busybox"
  for command in "${@:2}"; do ln -s busybox "$tree/bin/$command"; done
  mkdir -m 1777 "$tree/tmp"
}

image_of() { grep -oP '^ +image: \K\S+' "deploy/trial/$1.yaml"; }

load_s3_stand_in() {
  local tree=$WORK/s3 weed=$SANDBOX_CACHE/shipping/bin/weed
  [[ -x $weed ]] || fail "SeaweedFS is not installed; run tests/shipping/lint.sh outside the sandbox"
  add_busybox "$tree" sh wget
  # It links no library, but is started by the loader.
  install -D -t "$tree/lib64" /lib64/ld-linux-x86-64.so.2
  install "$weed" "$tree/bin"
  "$SANDBOX" image "$(image_of s3)" "$tree" /bin/weed
}

load_postgres_stand_in() {
  local tree=$WORK/postgres programs program
  programs=$(dirname "$(command -v initdb)")
  add_busybox "$tree" sh start-stop-daemon
  for program in initdb postgres pg_isready; do
    add_program "$tree" "$programs/$program"
    ln -s "$programs/$program" "$tree/bin/$program"
  done
  cp -r --parents "${programs%/bin}/lib"/{plpgsql,dict_snowball}.so "$(sed 's,/lib/,/share/,; s,/bin$,,' <<<"$programs")" "$tree"
  install -D -m 644 -t "$tree/usr/share/zoneinfo" /usr/share/zoneinfo/UTC
  install -D -m 644 <(echo 'postgres:x:70:70::/tmp:/bin/sh') "$tree/etc/passwd"
  install -m 755 /dev/stdin "$tree/bin/start" <<'END'
#!/bin/sh -e
# Postgres refuses to run as root.
[ "$1" = as-postgres ] || exec start-stop-daemon -S -c 70:70 -x /bin/start -- as-postgres
echo "$POSTGRES_PASSWORD" >/tmp/password
initdb --username="$POSTGRES_USER" --pwfile=/tmp/password --no-locale --encoding=UTF8 --no-sync
echo 'host all all all scram-sha-256' >>"$PGDATA/pg_hba.conf"
echo "CREATE DATABASE $POSTGRES_USER" | postgres --single postgres
exec postgres -h '*' -k /tmp
END
  "$SANDBOX" image "$(image_of postgres)" "$tree" /bin/start
}
