#!/usr/bin/env bash
# Fails if no test runs some block of commands in the tutorial or in a runbook, or if a test here names a block that is gone.
# It only reads the pages and the tests, so it needs no server.
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
here=$(dirname "$(realpath "$0")")
cd "$here/../.."
die() { echo "${0##*/}: $*" >&2; exit 1; }
source "$here/pages.sh"

# This builds Tapestry and starts a sandbox, which a test inside one cannot do. tutorial.sh starts a server as it does.
NOT_RUN='make run'

# The calls of `follow` in this folder.
calls=$(grep -hv '^ *#' tests/manual/*.sh | jq --raw-input --slurp --compact-output \
  '[capture("\\bfollow (?<page>tutorial|runbooks/[a-z-]+) \"(?<heading>[^\"]+)\""; "g")]')

# rust_calls PAGE: prints as JSON what the Rust tests that include the page ask for. `follow` takes the first block after a
# heading, and `follow_manual` the first that begins with some text.
rust_calls() {
  local test
  for test in tests/all/full/*.rs; do
    grep -qF "docs/$1.md" "$test" || continue
    jq --raw-input --slurp --compact-output --arg page "$1" '
      capture("const (?<name>\\w+): &str =\\s*include_str!\\(\"[./]*docs/\($page).md\"\\)").name as $name
      | test("follow\\(\\s*\($name),\\s*heading") as $is_default
      | capture("\\bfollow\\(\\s*(\($name),\\s*)\(if $is_default then "?" else "" end)\"(?<heading>[^\"]+)\""; "g"),
        capture("\\bfollow_manual\\([^\"]*\"(?<start>[^\"]+)\""; "g")' "$test"
  done
}

# faults PAGE
faults() {
  jq --null-input --raw-output --arg page "$1" --arg not_run "$NOT_RUN" --slurpfile blocks <(blocks "docs/$1.md" sh) \
    --argjson bash "$calls" --slurpfile rust <(rust_calls "$1") '
    def first_block(condition): $blocks | map(condition) | index(true);
    [$bash[] | select(.page == $page).heading] as $headings
    | [ ($headings[] as $heading | first_block(.heading == $heading)),
        ($rust[] as $call | first_block(
          if $call.start then .text | startswith($call.start) else any(.follows[]; . == $call.heading) end)),
        first_block(.text == $not_run + "\n") ] as $run
    | (([$blocks | keys[]] - $run)[] | $blocks[.]
        | "docs/\($page).md: no test runs `\(.text | split("\n")[0])` under \"\(.heading)\""),
      (($headings - [$blocks[].heading] | unique)[] | "docs/\($page).md has no commands under \"\(.)\", which a test follows")'
}

pages=$({
  printf '%s\n' docs/tutorial.md docs/runbooks/*.md | sed 's|^docs/||; s|\.md$||'
  jq --raw-output '.[].page' <<<"$calls"
} | sort --unique)
found=$(for page in $pages; do
  [[ -f docs/$page.md ]] || die "a test follows docs/$page.md, which does not exist"
  ! grep -qE '^ *```(bash|shell|console)$' "docs/$page.md" || echo "docs/$page.md: mark commands as sh, so that they are seen"
  faults "$page"
done)
[[ -z $found ]] || die $'the manual and its tests differ:\n'"$found"
