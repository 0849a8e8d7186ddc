# shellcheck shell=bash
# For the scripts that prepare a test: repeats a step only when its inputs have changed. The caller sets $out.

# Makes $out, and keeps other runs out of it.
claim_output() {
  mkdir -p "${out:?}"
  exec 9<"$out"
  flock 9
}

# step NAME INPUT...: runs the function NAME, unless it last succeeded with these inputs and this script.
step() {
  local stamp=$out/$1.stamp sum
  sum=$(sha256sum "$SCRIPT" "${@:2}")
  [[ -f $stamp && $(<"$stamp") == "$sum" ]] && return
  echo "==> Preparing: ${1//_/ }" >&2
  rm -f "$stamp"
  "$1" 9<&-
  echo "$sum" >"$stamp"
}

SCRIPT=$(realpath "$0")
