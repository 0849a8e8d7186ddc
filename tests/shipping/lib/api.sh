# shellcheck shell=bash
# Calls the REST API at $URL, signed in with $TOKEN.

# api METHOD PATH [BODY]
api() {
  local type=application/json
  [[ $1 != PATCH ]] || type=application/merge-patch+json
  curl -sS --fail-with-body --max-time 70 -X "$1" -H "Authorization: Bearer $TOKEN" -H "Content-Type: $type" \
    ${3:+--data-binary "$3"} "$URL/api/v1$2"
}

# holds PATH JQ_CONDITION
holds() { api GET "$1" | jq -e "$2"; }

# Like api, and waits for the operation to succeed.
write() {
  local reply
  reply=$(api "$@") || fail "$1 $2: $reply"
  reply=$(api GET "/operations/$(jq -r .id <<<"$reply")?wait=60s") || fail "$1 $2: $reply"
  [[ $(jq -r .state <<<"$reply") == Succeeded ]] || fail "$1 $2: $reply"
}
