# shellcheck shell=bash
# Checks the members' PodMonitor, alerts and dashboard, with no cluster. It uses $CHART and render from templates.sh,
# and the programs in $PROMETHEUS.

# member_objects SWITCHES HELM_ARGS...: prints as JSON what those switches of monitoring.members make.
member_objects() {
  local switch options=()
  for switch in $1; do options+=(--set "monitoring.members.$switch.enabled=true"); done
  render --show-only templates/member-monitoring.yaml "${options[@]}" "${@:2}" |
    kubectl patch --local -f - --type=merge -p '{}' -o json
}

check_member_switches() {
  local rendered switch
  local -A kinds=([podMonitor]=PodMonitor [prometheusRule]=PrometheusRule [dashboard]=ConfigMap)
  rendered=$(render --set=monitoring.{serviceMonitor,prometheusRule,dashboard}.enabled=true)
  [[ $rendered != *tapestry-members* ]] || die "the members are monitored although no value asks for it"
  for switch in "${!kinds[@]}"; do
    rendered=$(member_objects "$switch" --set "monitoring.members.$switch.labels.team=storage")
    [[ $(jq -r '.kind + " " + .metadata.labels.team' <<<"$rendered") == "${kinds[$switch]} storage" ]] ||
      die "monitoring.members.$switch does not make just one ${kinds[$switch]} with its labels"
  done
  member_objects dashboard | jq -j '.data[]' | diff - "$CHART/files/members-dashboard.json" ||
    die "the ConfigMap does not hold the members' dashboard"
}

# After `helm upgrade --reuse-values` the switches have no defaults beside them, and must make the same objects.
check_members_with_released_values() {
  local values expected all='podMonitor prometheusRule dashboard'
  expected=$(member_objects "$all")
  cp -r "$CHART" "$WORK/reused-for-members"
  local CHART=$WORK/reused-for-members
  for values in tests/releases/*/chart-values.yaml; do
    cp "$values" "$CHART/values.yaml"
    member_objects "$all" | diff - <(echo "$expected") || die "with $values, the members' monitoring differs"
  done
}

check_member_alerts() {
  local alert tests=tests/shipping/member-alerts.test.yaml
  member_objects prometheusRule | jq .spec >"$WORK/member-rules.json"
  "$PROMETHEUS/promtool" check rules "$WORK/member-rules.json" >/dev/null
  "$PROMETHEUS/promtool" test rules "$tests" >/dev/null
  for alert in $(jq -r '.groups[].rules[].alert' "$WORK/member-rules.json"); do
    grep -qw "$alert" "$tests" || die "$alert has no test in $tests"
  done
}

# Debian 12 has etcd 3.4. The later versions are there once dev/build-etcd has run, as it has in CI.
check_member_metrics() {
  local version programs=("$CACHE/etcd-bookworm/usr/bin/etcd")
  for version in $(built_etcd_versions); do programs+=("$(etcd_build_folder "$version")/etcd"); done
  mkdir "$WORK/members"
  member_objects podMonitor |
    python3 tests/shipping/scrape_members.py "$WORK/members" "$PROMETHEUS/prometheus" "${programs[@]}"
}

check_member_monitoring() {
  check_member_switches
  check_members_with_released_values
  check_member_alerts
  check_member_metrics
}
