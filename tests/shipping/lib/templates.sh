# shellcheck shell=bash
# Checks what the chart renders, with no cluster.

CHART=deploy/helm/tapestry

render() { helm template tapestry "$CHART" --set image.repository=tapestry "$@"; }

# setting NAME <RENDERED: prints the values that the pods get for that variable, each once.
setting() { grep -A1 -e "- name: $1$" | grep -oP 'value: "\K[^"]*' | sort -u; }

check_every_option() {
  local options=(--set "api.tlsSecret=tls,oidc.issuer=https://id.example.com,oidc.clientID=console"
    --set "monitoring.serviceMonitor.enabled=true,monitoring.prometheusRule.enabled=true,monitoring.dashboard.enabled=true"
    "--set=monitoring.members."{podMonitor,prometheusRule,dashboard}.enabled=true
    --set "manager.pods.enabled=true,manager.pods.kubelet.enabled=true,manager.pods.kubelet.certificate=host")
  local rendered kind
  helm lint --quiet --strict "$CHART" --set image.repository=tapestry "${options[@]}"
  rendered=$(render "${options[@]}")
  for kind in ServiceMonitor PodMonitor; do
    grep -qx "kind: $kind" <<<"$rendered" || die "no $kind is rendered"
  done
  for kind in PrometheusRule ConfigMap; do
    [[ $(grep -cx "kind: $kind" <<<"$rendered") == 2 ]] || die "Tapestry and the members do not each have a $kind"
  done
  [[ $(setting TAPESTRY_KUBELET_PORT <<<"$rendered") == 10250 ]] || die "the manager gets no port for logs and exec"
  ! grep -Ex 'kind: (Secret|Namespace|CustomResourceDefinition)' <<<"$rendered" || die "uninstalling would delete that"
}

# expect_pod_user fixed|assigned HELM_ARGS...
expect_pod_user() {
  local rendered own=assigned
  rendered=$(render "${@:2}")
  if grep -qE 'runAsUser|runAsGroup|fsGroup' <<<"$rendered"; then own=fixed; fi
  [[ $own == "$1" ]] || die "with '${*:2}', the chart's pods have a user that is $own"
  [[ $(setting TAPESTRY_POD_USER <<<"$rendered") == "$1" ]] || die "with '${*:2}', TAPESTRY_POD_USER is not $1"
}

check_pod_user() {
  local openshift=--api-versions=security.openshift.io/v1 refusal
  expect_pod_user fixed
  expect_pod_user assigned "$openshift"
  expect_pod_user fixed "$openshift" --set podUser=fixed
  expect_pod_user assigned --set podUser=assigned
  ! refusal=$(render --set podUser=root 2>&1) || die "the chart takes any podUser"
  [[ $refusal == *"use auto, fixed or assigned"* ]] || die "a wrong podUser is refused for another reason: $refusal"
}

# `helm upgrade --reuse-values` gives today's templates a release's values, without the defaults added since.
check_released_values() {
  local values CHART=$WORK/reused
  cp -r deploy/helm/tapestry "$CHART"
  for values in tests/releases/*/chart-values.yaml; do
    cp "$values" "$CHART/values.yaml"
    expect_pod_user fixed
  done
}

# Installations share a cluster, so each admission policy must keep to the namespaces of its own.
check_admission_scope() {
  render --show-only templates/admission-policy.yaml --set 'tenantNamespaces={team-*}' |
    kubectl patch --local -f - --type=merge -p '{}' -o json |
    jq -se 'map(select(.kind == "ValidatingAdmissionPolicy") | .spec.matchConditions[0].expression // "")
      | length == 2 and all(contains("team-*"))' >/dev/null || die "an admission policy ignores tenantNamespaces"
}

check_templates() {
  check_admission_scope
  check_every_option
  check_pod_user
  check_released_values
}
