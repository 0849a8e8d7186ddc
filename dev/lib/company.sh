# shellcheck shell=bash disable=SC2154  # open_server sets $port.
# The rules of the mode `company`: Pod Security, a quota in each namespace, and a webhook that changes pods.

WEBHOOK_PORT=12443

# Prints the path of the API server's admission configuration.
configure_pod_security() {
  cat >"$STATE/admission.yaml" <<END
apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
  - name: PodSecurity
    configuration:
      apiVersion: pod-security.admission.config.k8s.io/v1
      kind: PodSecurityConfiguration
      defaults: {enforce: restricted, enforce-version: latest}
END
  echo "$STATE/admission.yaml"
}

start_company_rules() {
  spawn quotas "$SANDBOX" _quotas
  start_webhook
  register_webhook
  await "the default namespace's quota" kube_api /api/v1/namespaces/default/resourcequotas/company -f
  await "the default service account" kube_api /api/v1/namespaces/default/serviceaccounts/default -f
  await "the webhook to take effect" webhook_is_in_effect
}

start_webhook() (
  open_server webhook webhook "$WEBHOOK_PORT"
  run_server python3 "$ROOT/dev/lib/company_webhook.py" --port "$port" --pki "$STATE/pki" \
    --api "https://$HUB_HOST:$FIRST_CLUSTER_PORT" --image "$PAUSE_IMAGE"
  await_server is_listening "$port"
)

register_webhook() {
  kubectl create -f - <<END
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: company}
webhooks:
  - name: pods.company.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 30
    clientConfig: {url: "https://127.0.0.1:$WEBHOOK_PORT/", caBundle: "$(base64 -w0 "$STATE/pki/ca.crt")"}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
END
}

# The API server learns of a new webhook a moment after it is stored.
webhook_is_in_effect() {
  kube_api '/api/v1/namespaces/default/pods?dryRun=All' --json '{"metadata": {"name": "probe"}, "spec": {
    "securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
    "containers": [{"name": "probe", "image": "probe",
      "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
      "resources": {"limits": {"cpu": "10m", "memory": "16Mi"}}}]}}' -f | grep -F mesh-proxy
}

# A watch begins by replaying every namespace and lasts ten seconds, so a failure is tried again by then.
run_quotas() {
  local uid namespace
  set +e
  mkdir -p "$STATE/quotas"
  while :; do
    kube_api '/api/v1/namespaces?watch=true&timeoutSeconds=10' --no-buffer |
      jq --unbuffered -r '.object | select(.status.phase? == "Active") | .metadata | "\(.uid) \(.name)"' |
      while read -r uid namespace; do
        [[ $namespace == kube-* || -e $STATE/quotas/$uid ]] || create_quota "$uid" "$namespace"
      done
    sleep 0.2
  done
}

# create_quota UID NAMESPACE. The mark keeps a quota that a test has changed or deleted from being made again.
create_quota() {
  local quota='{"metadata": {"name": "company"}, "spec": {"hard": {"requests.cpu": "100", "requests.memory": "200Gi",
    "limits.cpu": "400", "limits.memory": "800Gi", "requests.storage": "2Ti"}}}'
  case $(kube_api "/api/v1/namespaces/$2/resourcequotas" --json "$quota" -o /dev/null -w '%{http_code}') in
    201 | 409) : >"$STATE/quotas/$1" ;;
    *) echo "could not make the quota of $2; will try again" ;;
  esac
}
