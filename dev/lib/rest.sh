# shellcheck shell=bash
# A small client of Tapestry's REST API at $URL, signed in with $TOKEN.

# rest PATH [CURL_ARGS...]: prints the reply, or ends the script with the problem that it reports.
rest() {
  local reply
  reply=$(curl -sS --noproxy '*' --max-time 30 --fail-with-body -H @<(echo "Authorization: Bearer $TOKEN") \
    "${@:2}" "$URL/api/v1$1") || die "$1 failed: $reply"
  echo "$reply"
}

# create PATH <BODY: posts the resource and prints its operation's messages until it ends.
create() {
  local operation id state message shown='' deadline=$((SECONDS + 600))
  operation=$(rest "$1" --json @-)
  id=$(jq -er .id <<<"$operation")
  while :; do
    read -r state message < <(jq -r '"\(.state) \(.message // "")"' <<<"$operation")
    [[ -z $message || $message == "$shown" ]] || echo "    $message" >&2
    shown=$message
    case $state in
      Succeeded) return ;;
      Failed | Superseded) die "operation $id ended as $state" ;;
    esac
    ((SECONDS < deadline)) || die "operation $id is still $state after ten minutes"
    operation=$(rest "/operations/$id?wait=2s")
  done
}
