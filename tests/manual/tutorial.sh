#!/usr/bin/env bash
# Follows docs/tutorial.md, and compares what each step prints with what the page shows.
# It stands in for `make run` with a server on the same address, so it needs the sandbox's port 8080 and the namespace demo.
#
#   dev/sandbox exec tests/manual/tutorial.sh
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
here=$(dirname "$(realpath "$0")")
cd "$here/../.."
source "$here/common.sh"

# Names, times and sizes differ from run to run, and each has a digit. The width of a column goes with them.
blur() { sed -E 's/[^ ]*[0-9][^ ]*/#/g; s/ +/ /g; s/ $//'; }

# checked CMD... PAGE HEADING: runs the step, which must print the lines that the page shows under that heading, in their
# order. Leaves its output in $output.
checked() {
  local shown line rest
  shown=$(block "${@: -2:1}" text "${@: -1}" | blur)
  "$@" &>"$scratch/step.log"
  output=$(<"$scratch/step.log")
  rest=$'\n'$(blur <<<"$output")$'\n'
  while IFS= read -r line; do
    [[ $line != ... ]] || continue
    [[ $rest == *$'\n'"$line"$'\n'* ]] || die "'${*: -1}' does not print '$line' where the page shows it: $output"
    rest=$'\n'${rest#*$'\n'"$line"$'\n'}
  done <<<"$shown"
  say "${*: -1}"
}

# A step that fails ends the test while its output is redirected.
show_last_step() { ((status == 0)) || cat "$scratch/step.log" >&3; }
exec 3>&2
before_clean_up show_last_step

greeting() { dev/etcdctl demo orders get greeting --print-value-only; }
has_no_objects() { ! kubectl -n demo get statefulsets,pvc,jobs,secrets --output name | grep .; }

# As dev/run leaves things.
"$SANDBOX" bucket backups
serve tutorial --tenant-namespaces demo --listen 127.0.0.1:8080
token=$TAPESTRY_TOKEN
unset TAPESTRY_TOKEN TAPESTRY_URL
export TAPESTRY_CONFIG=$scratch/contexts.yaml

checked follow tutorial "Sign in" <<<"$token"
checked follow tutorial "Create an etcd cluster"
checked follow tutorial "See how it is doing"
expect_text "the new cluster" "$output" '3 of 3 members serve'
checked follow tutorial "Write a key"
checked follow tutorial "Grow the cluster"
expect "etcd's own count of members" "$(dev/etcdctl demo orders member list | wc -l)" 5
checked follow tutorial "Back it up"
checked follow tutorial "Lose the key"
expect "the deleted key" "$(greeting)" ""
checked agreeing follow tutorial "Restore it"
checked follow tutorial "Read the key again"
expect "the restored key" "$(greeting)" hello
expect_text "the restored cluster" "$output" '5 of 5 members serve'
checked follow tutorial "Look at the console"
checked follow tutorial "Clean up"
await 60 "the cluster's objects to go" has_no_objects
expect "the resources that are left" "$(kubectl -n demo get etcdclusters,etcdbackups,etcdrestores --output name)" ""
kubectl delete namespace demo --wait=false >/dev/null

say "The tutorial does what it says."
