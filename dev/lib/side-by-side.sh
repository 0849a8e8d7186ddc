# shellcheck shell=bash
# Runs steps at the same time, so that one can work while another waits.

# side_by_side COMMAND...: waits for all, and fails if any did. Each line of output names its command.
side_by_side() {
  local command failed=()
  local -A pids=()
  for command; do
    ("$command" 2>&1 | sed -u "s|^|[$command] |") &
    pids[$command]=$!
  done
  for command; do
    wait "${pids[$command]}" || failed+=("$command")
  done
  ((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
}
