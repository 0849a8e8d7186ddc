# shellcheck shell=bash
# Checks that each alert leads to its runbook. It uses $CHART and render from templates.sh.

# alert_links HELM_ARGS...: prints each alert's name and runbook_url.
alert_links() {
  render --set=monitoring.{,members.}prometheusRule.enabled=true --show-only=templates/{,member-}monitoring.yaml "$@" |
    kubectl patch --local -f - --type=merge -p '{}' -o json |
    jq -r '.spec.groups[].rules[] | "\(.alert) \(.annotations.runbook_url // "")"'
}

# anchors PAGE: prints those that GitHub gives its headings.
# shellcheck disable=SC2016  # The backquotes are Markdown's.
anchors() { sed -nE '/^```/,/^```/d; s/^#+ //p' "$1" | sed -E 's/.*/\L&/; s/[^a-z0-9 _-]//g; s/ /-/g'; }

# check_runbook_link ALERT LINK
check_runbook_link() {
  local alert=$1 link=$2 page=${2%%#*} row
  [[ $link == docs/runbooks/* ]] || die "$alert has no runbook_url in docs/runbooks"
  [[ -f $page ]] || die "$alert links to $page, which does not exist"
  [[ $link != *#* ]] || grep -qxF -- "${link#*#}" <<<"$(anchors "$page")" || die "$alert links to $link, which is no heading"
  grep -qw "$alert" "$page" || die "$page does not name $alert, which links to it"
  row=$(grep "^| \`$alert\` |" docs/reference/alerts.md) || die "$alert is not in docs/reference/alerts.md"
  [[ $row == *"](../${link#docs/})"* ]] || die "docs/reference/alerts.md gives $alert another runbook than $link"
}

# check_manual_url LINKS: LINKS is what alert_links prints with no URL.
check_manual_url() {
  local url=https://example.com/manual wrong refusal values
  for wrong in docs 'https://example.com/a b' 'https://example.com/"' 'https://example.com/{{.}}'; do
    ! refusal=$(alert_links --set-literal "monitoring.manualURL=$wrong" 2>&1) || die "the chart takes '$wrong' as manualURL"
    [[ $refusal == *"monitoring.manualURL is"* ]] || die "'$wrong' is refused for another reason: $refusal"
  done
  for values in "$url" "$url/"; do
    alert_links --set "monitoring.manualURL=$values" | diff - <(echo "${1// docs\// $url/}") ||
      die "the links are not below the manualURL $values"
  done

  # After `helm upgrade --reuse-values`, the value is absent.
  cp -r "$CHART" "$WORK/reused-for-links"
  local CHART=$WORK/reused-for-links
  for values in tests/releases/*/chart-values.yaml; do
    cp "$values" "$CHART/values.yaml"
    alert_links | diff - <(echo "$1") || die "with $values, the alerts' links differ"
  done
}

check_runbook_links() {
  local links alert link
  links=$(alert_links)
  while read -r alert link; do check_runbook_link "$alert" "$link"; done <<<"$links"
  check_manual_url "$links"
}
