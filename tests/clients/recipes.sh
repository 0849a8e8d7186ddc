# shellcheck shell=bash
# Runs the commands of the manual's pages as they stand, so that the manual is what gets tested. The caller defines `die`.

# The pages to search, one to a line. A caller may name others.
RECIPES=$(realpath "$(dirname "${BASH_SOURCE[0]}")"/../../docs/tasks/{prepare-etcd-for-a-program,run-{kube-apiserver,patroni,apisix}}.md)

# recipe HEADING: runs, in this shell, the commands under that third-level heading.
recipe() {
  local commands pages
  mapfile -t pages <<<"$RECIPES"
  [[ $(cat "${pages[@]}" | grep -cxF "### $1") == 1 ]] || die "the heading '$1' must occur exactly once in ${pages[*]}"
  commands=$(awk -v heading="### $1" '
    /^```/ { in_block = ($0 == "```sh"); next }
    !in_block && /^#/ { in_section = ($0 == heading) }
    in_block && in_section' "${pages[@]}")
  [[ -n $commands ]] || die "there are no commands under '$1' in ${pages[*]}"
  eval "$commands"
}
