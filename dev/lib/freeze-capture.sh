# shellcheck shell=bash
# Copies to $OUT what a running release has stored and what it answers. It changes nothing in the sandbox.

OWNED_KINDS=configmaps,secrets,services,poddisruptionbudgets,statefulsets,pods,persistentvolumeclaims,jobs

tenant_kubectl() { kubectl --namespace "$TENANT" --request-timeout 30s "$@"; }

# capture_resource KIND NAME FILE
capture_resource() { tenant_kubectl get "$1" "$2" -o json >"$OUT/resources/$3.json"; }

# cluster_objects CLUSTER: prints a List of all that has the cluster's instance label.
cluster_objects() {
  local instance
  instance=$(tenant_kubectl get statefulsets -l "tapestry.io/etcd-cluster=$1" -o json |
    jq -er '.items[0].metadata.labels["tapestry.io/instance"]') || return
  tenant_kubectl get "$OWNED_KINDS" -l "tapestry.io/instance=$instance" -o json
}

# read_cluster CLUSTER FOLDER
read_cluster() {
  mkdir -p "$2"
  tenant_kubectl get etcdcluster "$1" -o json >"$2/cluster.json" &&
    cluster_objects "$1" >"$2/objects.json" &&
    tenant_kubectl get etcdrestores -o json >"$2/restores.json"
}

# read_steady_cluster CLUSTER FOLDER FILTER: succeeds if the jq FILTER holds and a second reading is the same.
# The files then show one moment, although they come from several requests.
read_steady_cluster() {
  local cluster=$1 folder=$2 filter=$3
  read_cluster "$cluster" "$folder" || return
  jq -e --slurpfile cluster "$folder/cluster.json" '
    def objects(kind): [.items[] | select(.kind == kind)];
    def record: objects("ConfigMap")[].data["record.json"] // empty | fromjson;
    def authorities:
      objects("Secret")[] | select(.metadata.name | endswith("-ca")) | .data[] | @base64d | fromjson?;
    def condition(name): $cluster[0].status.conditions[] | select(.type == name) | .status;
    '"$filter" "$folder/objects.json" || return
  sleep 2
  read_cluster "$cluster" "$STATE/second-reading" || return
  diff -r "$folder" "$STATE/second-reading"
}

# capture_record CLUSTER NAME FILTER
capture_record() { await "$1 to be steady $2" read_steady_cluster "$1" "$OUT/records/$2" "$3"; }

# capture_backup BACKUP FILE: downloads the backup's object and its manifest.
capture_backup() {
  local key
  key=$(tenant_kubectl get etcdbackup "$1" -o json | jq -er .status.location.object)
  s3_request "$SANDBOX_S3_ENDPOINT/$BUCKET/$key" --fail -o "$OUT/backups/$2"
  s3_request "$SANDBOX_S3_ENDPOINT/$BUCKET/$key.json" --fail -o "$OUT/backups/$2.json"
}

# Prints a line for each series: its name, then the names of its labels.
metric_names() {
  curl -fsS --max-time 30 "$URL/metrics" | grep -v '^#' |
    sed -E 's/ [^ ]+$//; s/="[^"]*"//g; s/[{,]/ /g; s/}//; s/ +$//' | LC_ALL=C sort -u
}

# capture_reply NAME PATH
capture_reply() {
  local headers=$STATE/reply-headers body etag
  body=$(rest "$2" --dump-header "$headers")
  etag=$(tr -d '\r' <"$headers" | sed -n 's/^etag: //Ip')
  jq --arg path "$2" --arg etag "$etag" \
    '{path: $path, etag: (if $etag == "" then null else $etag end), body: .}' <<<"$body" >"$OUT/replies/$1.json"
}

# capture_collection PLURAL PATH: the list, and each of its items.
capture_collection() {
  local name
  capture_reply "$1" "$2"
  for name in $(jq -r '.body.items[].metadata.name' "$OUT/replies/$1.json"); do
    capture_reply "$1-$name" "$2/$name"
  done
}

# capture_replies CURSOR
capture_replies() {
  local plural page_token
  capture_collection clusterbindings /clusterbindings
  for plural in etcdclusters etcdbackups etcdrestores secrets; do
    capture_collection "$plural" "/namespaces/$TENANT/$plural"
  done
  capture_reply namespaces /namespaces
  capture_reply operations /operations
  capture_reply events /events
  capture_reply changes "/changes?cursor=$1"

  capture_reply first-page '/etcdbackups?pageSize=2'
  page_token=$(jq -er '.body.nextPageToken | @uri' "$OUT/replies/first-page.json")
  capture_reply second-page "/etcdbackups?pageSize=2&pageToken=$page_token"
}

capture_database() {
  # Only a recent psql knows the \restrict lines.
  pg_dump --no-owner --no-privileges "$DATABASE_URL" | grep -vE '^\\(un)?restrict ' >"$OUT/database.sql"
}
