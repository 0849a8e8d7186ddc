# shellcheck shell=bash
# The volumes of the mode `company`: each is a file system of its own, which fills at the size of its claim.
#
# Growing a mounted ext4 takes CAP_SYS_RESOURCE, which the sandbox does without. So each is made larger than its
# claim, in a sparse file, and the kernel is told to withhold the surplus from everyone. Growing withholds less.

DISK_HEADROOM=$((64 << 30))
DISK_BLOCK=4096

# Lets the nodes see what the hub mounts later. It must come before they start.
share_volume_mounts() {
  mkdir "$STATE/disks"
  mount --bind "$STATE/volumes" "$STATE/volumes"
  mount --make-shared "$STATE/volumes"
}

# quantity_bytes QUANTITY: reads any Kubernetes quantity, such as 512Mi, 2G or 1e9.
quantity_bytes() {
  jq -rn --arg quantity "$1" '
    ($quantity | capture("^(?<number>[0-9.]+(e[0-9]+)?)(?<unit>[a-zA-Z]?)(?<binary>i?)$")) as $parts
    | {m: -1, "": 0, k: 1, K: 1, M: 2, G: 3, T: 4, P: 5}[$parts.unit] as $power
    | ($parts.number | tonumber) * pow(if $parts.binary == "i" then 1024 else 1000 end; $power) | ceil'
}

# mount_disk CLAIM_UID QUANTITY
mount_disk() {
  local uid=$1 folder=$STATE/volumes/$1 bytes
  bytes=$(quantity_bytes "$2") || return
  mkdir -p "$folder"
  if ! mountpoint -q "$folder"; then
    mount_ext4 "$uid" "$bytes" || mount_tmpfs "$uid" || return
  fi
  size_disk "$uid" "$bytes"
}

# mount_ext4 CLAIM_UID BYTES. The inodes and the journal are about those of a disk of BYTES.
mount_ext4() {
  local file=$STATE/disks/$1 bytes=$2
  truncate -s $((bytes + DISK_HEADROOM)) "$file" &&
    mkfs.ext4 -q -F -b "$DISK_BLOCK" -m 0 -N $((bytes / 16384)) -J size=16 -O ^resize_inode,sparse_super2 \
      -E lazy_itable_init=1,lazy_journal_init=1,nodiscard,num_backup_sb=0 "$file" &&
    mount -o loop,noinit_itable,nobarrier "$file" "$STATE/volumes/$1"
}

# For a machine with no loop devices.
mount_tmpfs() {
  rm -f "$STATE/disks/$1"
  mount -t tmpfs -o mode=755 tmpfs "$STATE/volumes/$1" && mkdir -m 700 "$STATE/volumes/$1/lost+found"
}

# size_disk CLAIM_UID BYTES
size_disk() {
  local file=$STATE/disks/$1 folder=$STATE/volumes/$1 bytes=$2 device surplus
  if [[ ! -e $file ]]; then
    mount -o "remount,size=$bytes" "$folder"
    return
  fi
  device=$(findmnt -no SOURCE "$folder") || return
  surplus=$(($(stat -c %s "$file") - bytes))
  if ((surplus < 0)); then
    echo "the volume of claim $1 cannot grow to $bytes bytes"
    return 1
  fi
  echo $((surplus / DISK_BLOCK)) >"/sys/fs/ext4/${device##*/}/reserved_clusters"
}

# Completes the resize of every claim that asks for more than it has.
grow_disks() {
  local uid namespace name size
  local patch=(-f -o /dev/null -X PATCH -H 'Content-Type: application/merge-patch+json' -d)
  kube_api /api/v1/persistentvolumeclaims -f | jq -r '.items[]
    | .spec.resources.requests.storage as $size
    | select(.status.phase == "Bound" and .spec.volumeName == "pv-\(.metadata.uid)" and .status.capacity.storage != $size)
    | .metadata | "\(.uid) \(.namespace) \(.name) \($size)"' |
    while read -r uid namespace name size; do
      size_disk "$uid" "$(quantity_bytes "$size")" || continue
      kube_api "/api/v1/persistentvolumes/pv-$uid" \
        "${patch[@]}" "{\"spec\": {\"capacity\": {\"storage\": \"$size\"}}}" || continue
      kube_api "/api/v1/namespaces/$namespace/persistentvolumeclaims/$name/status" \
        "${patch[@]}" "{\"status\": {\"capacity\": {\"storage\": \"$size\"}}}"
    done
}

# The loop device goes with the last mount.
remove_disk() {
  umount --lazy "$STATE/volumes/$1"
  rm -f "$STATE/disks/$1"
}
