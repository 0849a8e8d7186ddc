#!/usr/bin/env bash
# Installs the Helm chart and runs the main job through it, which proves its RBAC.
# Run it from the repository's root: dev/sandbox exec tests/shipping/chart.sh
set -euo pipefail
: "${SANDBOX:?run this inside dev/sandbox exec}" "${SANDBOX_S3_ENDPOINT:?}"

CHART=deploy/helm/tapestry
BINARY=${TAPESTRY_BIN:-target/debug/tapestry}
# The sandbox's address as pods see it.
HUB=10.77.0.1
# Other tests share the cluster, so every name has this prefix.
P=chart$(openssl rand -hex 3)
SYSTEM=$P-system TENANT=$P-a
CLUSTERS=/namespaces/$TENANT/etcdclusters
WORK=$(mktemp -d)

step() { echo "[${SECONDS}s] $*"; }

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# await WHAT COMMAND...
await() {
  local deadline=$((SECONDS + 60))
  until "${@:2}" >"$WORK/last" 2>&1; do
    ((SECONDS < deadline)) || fail "no $1 within a minute: $(<"$WORK/last")"
    sleep 0.3
  done
}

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

edge() { kubectl --kubeconfig "$EDGE" "$@"; }
logs() { kubectl -n "$SYSTEM" logs -l app.kubernetes.io/name=tapestry --prefix --tail="$1"; }
has_greeting() { [[ $(dev/etcdctl "$TENANT" "$1" get greeting --print-value-only) == hello ]]; }

clean_up() {
  local status=$? resource
  set +e
  if ((status != 0)); then
    kubectl -n "$SYSTEM" get pods -o wide
    kubectl -n "$TENANT" get etcdclusters,etcdbackups,etcdrestores,pods
    logs 30
  fi >&2
  {
    helm uninstall tapestry -n "$SYSTEM" --ignore-not-found
    # No manager is left to remove the finalizers.
    for resource in $(kubectl -n "$TENANT" get etcdclusters,etcdbackups,etcdrestores -o name) "clusterbinding/$P"; do
      kubectl -n "$TENANT" patch "$resource" --type=merge -p '{"metadata": {"finalizers": null}}'
    done
    kubectl delete clusterbinding "$P" --wait=false
    kubectl delete nodes -l "tapestry.io/cluster-binding=$P" --wait=false
    kubectl delete namespace "$SYSTEM" "$TENANT" --wait=false
    [[ -z ${EDGE:-} ]] || "$SANDBOX" signal "$P" KILL
    [[ -z ${RELAY:-} ]] || kill "$RELAY"
    # This also ends the relay's children, by closing their connections.
    psql "$SANDBOX_POSTGRES_URL" -c "DROP DATABASE IF EXISTS $P WITH (FORCE)"
  } >/dev/null 2>&1
  rm -rf "$WORK"
  exit "$status"
}

check_templates() {
  step "Rendering every option"
  local options=(--set "image.repository=tapestry,api.tlsSecret=tls,oidc.issuer=https://id.example.com,oidc.clientID=console"
    --set "monitoring.serviceMonitor.enabled=true,monitoring.prometheusRule.enabled=true,monitoring.dashboard.enabled=true")
  local kind
  helm lint --quiet --strict "$CHART" "${options[@]}"
  helm template tapestry "$CHART" "${options[@]}" >"$WORK/rendered"
  for kind in ServiceMonitor PrometheusRule ConfigMap; do
    grep -qx "kind: $kind" "$WORK/rendered" || fail "no $kind is rendered"
  done
  ! grep -Ex 'kind: (Secret|Namespace|CustomResourceDefinition)' "$WORK/rendered" || fail "uninstalling would delete that"
}

install_chart() {
  step "Installing the chart in $SYSTEM"
  local port
  psql -q "$SANDBOX_POSTGRES_URL" -c "CREATE DATABASE $P"
  # Postgres listens on loopback alone.
  socat -d -d "TCP-LISTEN:0,bind=$HUB,fork,nodelay" TCP:127.0.0.1:5432,nodelay >"$WORK/relay" 2>&1 &
  RELAY=$!
  await "relay to Postgres" grep 'listening on' "$WORK/relay"
  port=$(grep -m1 -oP 'listening on .*:\K\d+' "$WORK/relay")
  TAPESTRY_JWT_SECRET=$(openssl rand -hex 32)
  TOKEN=$(TAPESTRY_JWT_SECRET=$TAPESTRY_JWT_SECRET "$BINARY" token --role admin)
  kubectl create namespace "$SYSTEM"
  kubectl label namespace "$SYSTEM" pod-security.kubernetes.io/enforce=restricted
  kubectl -n "$SYSTEM" create secret generic tapestry --from-literal="database-url=postgres://tapestry@$HUB:$port/$P" \
    --from-literal="encryption-key=$(openssl rand -base64 32)" --from-literal="jwt-secret=$TAPESTRY_JWT_SECRET"
  helm install tapestry "$CHART" -n "$SYSTEM" --wait --timeout 60s \
    --set "image.repository=${TAPESTRY_AGENT_IMAGE%:*},image.tag=${TAPESTRY_AGENT_IMAGE##*:}" \
    --set "tenantNamespaces={$P-*},etcd.defaultVersion=$TAPESTRY_DEFAULT_ETCD_VERSION" >/dev/null
  URL=http://$(kubectl -n "$SYSTEM" get service tapestry-api -o 'jsonpath={.spec.clusterIP}'):8080
  await "answer from the API's Service" curl -fsS --max-time 2 "$URL/readyz"
}

check_rights_withheld() {
  local account verb resource
  while read -r account verb resource; do
    [[ $(kubectl auth can-i "$verb" "$resource" -A --as "system:serviceaccount:$SYSTEM:tapestry-$account") == no ]] ||
      fail "tapestry-$account may $verb $resource"
  done <<END
api list secrets
api create statefulsets
manager delete namespaces
manager delete customresourcedefinitions
END
}

bind_cluster() {
  step "Binding a cluster that grants only the documented RBAC"
  local kubeconfig
  EDGE=$("$SANDBOX" cluster "$P")
  edge apply -f deploy/bound-cluster-rbac.yaml >/dev/null
  edge create -f - <<END
{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "$P"}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}
{"apiVersion": "storage.k8s.io/v1", "kind": "CSINode", "metadata": {"name": "$P"}, "spec": {"drivers": [{"name": "disk.example.com", "nodeID": "1"}]}}
END
  # No controller runs there to fill the token's Secret.
  kubeconfig=$(jq --arg token "$(edge -n tapestry create token tapestry)" '.users[0].user = {token: $token}' "$EDGE")
  write PUT "/clusterbindings/$P" "$(jq -Rs '{spec: {mountNamespace: "tapestry"}, kubeconfig: .}' <<<"$kubeconfig")"
  await "mirrored node" holds "/clusterbindings/$P/nodes" '.items[0] | .ready and .drivers[0].name == "disk.example.com"'
  await "Lease of the mirrored node" kubectl -n kube-node-lease get lease "vnode-$P"
  edge label node "$P" changed=yes
  await "mirrored label" holds "/clusterbindings/$P/nodes" '.items[0].labels.changed == "yes"'
}

create_back_up_and_restore() {
  step "Creating an etcd cluster"
  write PUT "$CLUSTERS/first" '{"spec": {"size": 3, "deletionProtection": true}}'
  holds "$CLUSTERS/first/credentials" '.key | contains("PRIVATE KEY")' >/dev/null || fail "the API gives no credentials"
  await "write to etcd" dev/etcdctl "$TENANT" first put greeting hello

  step "Backing it up"
  "$SANDBOX" bucket "$P"
  write PUT "/namespaces/$TENANT/secrets/s3" '{"stringData": {"AWS_ACCESS_KEY_ID": "sandbox", "AWS_SECRET_ACCESS_KEY": "sandbox-secret"}}'
  write PUT "/namespaces/$TENANT/etcdbackups/once" "$(jq -n --arg bucket "$P" '{spec: {clusterName: "first", storageType: "S3",
    deletionPolicy: "Delete", s3: {bucket: $bucket, endpoint: env.SANDBOX_S3_ENDPOINT, credentialsSecret: "s3"}}}')"

  step "Restoring it as a new cluster"
  write PUT "/namespaces/$TENANT/etcdrestores/copy" \
    '{"spec": {"clusterName": "second", "restoreType": "New", "backupName": "once", "clusterTemplate": {"size": 1}}}'
  await "restored key" has_greeting second
}

# Fails, naming them, if the alerts or the dashboard use metrics of which no pod has a sample.
metrics_exist() {
  local address
  for address in $(kubectl -n "$SYSTEM" get pods -o 'jsonpath={.items[*].status.podIP}'); do
    curl -fsS --max-time 5 "http://$address:8080/metrics"
  done | grep -oP '^tapestry_\w+' | sort -u >"$WORK/served"
  ! comm -23 "$WORK/used" "$WORK/served" | grep .
}

check_metrics() {
  step "Checking the metrics of the alerts and the dashboard"
  grep -ohP '\btapestry_\w+' "$CHART/files/alerts.yaml" "$CHART/files/dashboard.json" | sort -u >"$WORK/used"
  await "sample of these metrics" metrics_exist
}

check_protection() {
  step "Deleting the protected cluster"
  local refusal
  ! refusal=$(kubectl -n "$TENANT" delete etcdcluster first --wait=false 2>&1) || fail "kubectl deleted a protected cluster"
  [[ $refusal == *ValidatingAdmissionPolicy*deletionProtection* ]] || fail "the refusal is not the policy's: $refusal"
  ! refusal=$(api DELETE "$CLUSTERS/first" 2>/dev/null) || fail "REST deleted a protected cluster"
  [[ $(jq -r .code <<<"$refusal") == protected ]] || fail "REST refused for another reason: $refusal"
}

delete_all_but_second() {
  step "Deleting it without the protection, its backup, and the binding"
  write PATCH "$CLUSTERS/first" '{"spec": {"deletionProtection": false}}'
  write DELETE "$CLUSTERS/first"
  write DELETE "/namespaces/$TENANT/etcdbackups/once"
  write DELETE "/clusterbindings/$P"
  [[ -z $(kubectl get nodes -l "tapestry.io/cluster-binding=$P" -o name) ]] || fail "the mirrored node is still there"
  logs -1 >"$WORK/logs"
  ! grep 'is forbidden' "$WORK/logs" || fail "a service account lacks a right"
}

# The UIDs of the surviving cluster's objects, with any time of deletion.
survivors() {
  local columns=(--no-headers -o 'custom-columns=:kind,:metadata.uid,:metadata.deletionTimestamp')
  kubectl -n "$TENANT" get etcdcluster second "${columns[@]}"
  kubectl -n "$TENANT" get statefulsets,services,pvc -l tapestry.io/etcd-cluster=second "${columns[@]}"
  kubectl get crd etcd{clusters,backups,restores}.etcd.etcd.io clusterbindings.cloud.tencent.com "${columns[@]}"
}

check_uninstall() {
  step "Uninstalling"
  survivors >"$WORK/before"
  helm uninstall tapestry -n "$SYSTEM"
  kubectl -n "$SYSTEM" wait pods --all --for=delete --timeout=60s >/dev/null
  survivors | diff "$WORK/before" - || fail "uninstalling touched a user's etcd or a CRD"
  has_greeting second || fail "etcd stopped serving"
}

trap clean_up EXIT
trap 'exit 130' INT TERM
check_templates
install_chart
check_rights_withheld
bind_cluster
create_back_up_and_restore
check_metrics
check_protection
delete_all_but_second
check_uninstall
step "Passed"
