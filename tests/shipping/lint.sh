#!/usr/bin/env bash
# Checks what is shipped as far as that takes no cluster: the workflows, the chart, the release's packages and Compose.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$(realpath "$0")")/../../dev/lib/common.sh"
source "$ROOT/dev/lib/tools.sh"
source "$ROOT/dev/lib/etcd-builds.sh"
source "$ROOT/dev/image/tools.sh"
source "$ROOT/tests/shipping/lib/templates.sh"
source "$ROOT/tests/shipping/lib/members.sh"
source "$ROOT/tests/shipping/lib/runbooks.sh"
cd "$ROOT"

PROMETHEUS=$CACHE/prometheus/usr/bin

check_release_packages() {
  local version image=registry.example.com/tapestry manual=https://example.com/blob/v1/docs rendered
  version=$(grep -m1 -oP '^version = "\K[^"]+' Cargo.toml)
  deploy/release/check-tag "v$version"
  ! deploy/release/check-tag "v$version.1" 2>/dev/null || die "a tag of another version would be released"
  deploy/release/package-chart "$image" "$manual" "$WORK" >/dev/null
  rendered=$(helm template tapestry "$WORK/tapestry-$version.tgz" --set monitoring.prometheusRule.enabled=true)
  grep -qF "image: \"$image:$version\"" <<<"$rendered" || die "the packaged chart does not name the release's image"
  grep -qF "runbook_url: \"$manual/runbooks/" <<<"$rendered" || die "the packaged chart does not link to the release's manual"
}

check_alerts() {
  render --show-only templates/monitoring.yaml --set monitoring.prometheusRule.enabled=true |
    kubectl patch --local -f - --type=merge -p '{}' -o json | jq .spec >"$WORK/rules.json"
  "$PROMETHEUS/promtool" check rules "$WORK/rules.json" >/dev/null
  "$PROMETHEUS/promtool" test rules tests/shipping/alerts.test.yaml >/dev/null
}

check_compose() {
  local compose store chart_default
  compose=$(env -u S3_IMAGE docker-compose config --format json)
  chart_default=$(render | setting TAPESTRY_DEFAULT_ETCD_VERSION)
  jq -e --arg version "$chart_default" '.services.tapestry.environment.TAPESTRY_DEFAULT_ETCD_VERSION == $version' \
    <<<"$compose" >/dev/null || die "Compose and the chart have different default versions of etcd"

  # first-install.sh backs up to the store in deploy/trial. That speaks for Compose's while the two are alike.
  store=$(kubectl patch --local -f deploy/trial/s3.yaml --type=merge -p '{}' -o json |
    jq -S 'select(.kind == "Deployment") | .spec.template.spec.containers[0] | {image, command, env: (.env | from_entries)}')
  jq -S '.services.s3 | {image, command: .entrypoint, env: .environment}' <<<"$compose" | diff - <(echo "$store") ||
    die "the stores in docker-compose.yml and deploy/trial/s3.yaml differ"
}

# actionlint checks a workflow's scripts only if it finds shellcheck.
require shellcheck "run dev/setup"
install_shipping_tools
PATH=$SHIPPING_TOOLS/bin:$PATH
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT

actionlint .github/workflows/*.yml
unpack prometheus bookworm prometheus
check_templates
check_alerts
check_member_monitoring
check_runbook_links
check_release_packages
check_compose
say "The workflows, the chart and the Compose file pass"
