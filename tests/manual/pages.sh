# shellcheck shell=bash
# Reads the manual's code blocks, and runs them as they are printed. The caller defines `die`.

DOCS=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../docs")

# Without this, a block whose output is captured would go on after a command has failed.
shopt -s inherit_errexit

# blocks FILE LANGUAGE: prints each such block as JSON, with its text, its heading, and in `follows` all the headings since
# the one before.
blocks() {
  jq --null-input --raw-input --compact-output --arg language "$2" '
    foreach inputs as $line ({follows: []};
      if .ended.language == $language then .follows = [] else . end
      | del(.ended)
      | if .open then
          if $line | test("^ *```$") then .ended = .open | del(.open)
          else .open.text += ($line[(.open.indent | length):] + "\n") end
        elif $line | test("^ *```") then .open = ($line | capture("^(?<indent> *)```(?<language>.*)"))
        elif $line | test("^#+ ") then .heading = ($line | sub("^#+ "; "")) | .follows += [.heading]
        else . end;
      select(.ended.language == $language) | {text: .ended.text, heading, follows})' "$1"
}

# block PAGE LANGUAGE HEADING: prints the first such block under the heading. PAGE is a path below docs/, without .md.
block() {
  blocks "$DOCS/$1.md" "$2" |
    jq --slurp --exit-status --join-output --arg heading "$3" 'map(select(.heading == $heading))[0].text // empty' ||
    die "docs/$1.md has no $2 block under '$3'"
}

# follow PAGE HEADING: runs, in this shell, the first commands under the heading.
# coverage.sh looks for these calls, so write both arguments out.
follow() {
  local commands
  commands=$(block "$1" sh "$2")
  echo "--> $1: $2" >&2
  eval "$commands"
}

# agreeing CMD...: runs CMD, in which each call of the client has a terminal, and is answered "y" if it asks.
agreeing() (
  # shellcheck disable=SC2317,SC2154  # The page's commands call it, and server.sh sets $tapestry.
  tapestry() {
    SHELL=$BASH script --quiet --return --command "$(printf '%q ' "$tapestry" "$@")" /dev/null <<<y |
      sed -E 's/\r$//; s/.*\x1b\[2K//; s/\x1b\[[0-9;?]*[A-Za-z]//g'
  }
  "$@"
)

# expect_text WHAT OUTPUT PATTERN...: each extended regular expression matches some line of the output.
expect_text() {
  local pattern
  for pattern in "${@:3}"; do
    grep -qE -- "$pattern" <<<"$2" || die "$1: wanted '$pattern', got: $2"
  done
}

# shows PATTERN CMD...: whether CMD succeeds, and prints a line that matches. For use with `await`.
shows() {
  local output
  output=$("${@:2}") || return
  grep -E -- "$1" <<<"$output" || { echo "$output"; return 1; }
}

# prints_nothing CMD...: whether CMD succeeds, and prints nothing.
prints_nothing() {
  local output
  output=$("$@") || return
  [[ -z $output ]] || { echo "$output"; return 1; }
}
