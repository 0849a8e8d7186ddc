# shellcheck shell=bash
# Runs the commands of docs/recipes.md as they stand, so that the manual is what gets tested. The caller defines `die`.

RECIPES=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../docs/recipes.md")

# recipe HEADING: runs, in this shell, the commands under that third-level heading.
recipe() {
  local commands
  commands=$(awk -v heading="### $1" '
    /^```/ { in_block = ($0 == "```sh"); next }
    !in_block && /^#/ { in_section = ($0 == heading) }
    in_block && in_section' "$RECIPES")
  [[ -n $commands ]] || die "$RECIPES has no commands under '$1'"
  eval "$commands"
}
