# shellcheck shell=bash
# Writes to $OUT what the release $BINARY offers with no server: its schemas, help, label keys and chart values.

# Runs the release under its usual name and with no settings, since both show in what it prints.
bare_tapestry() (exec -c -a tapestry "$BINARY" "$@")

freeze_interface() {
  local subcommand
  bare_tapestry openapi >"$OUT/openapi.json"
  bare_tapestry crds >"$OUT/crds.yaml"

  bare_tapestry --help >"$OUT/help/tapestry.txt"
  for subcommand in $(subcommands); do
    bare_tapestry "$subcommand" --help >"$OUT/help/$subcommand.txt"
  done

  label_keys | LC_ALL=C sort -u >"$OUT/labels.txt"
  cp "$ROOT/deploy/helm/tapestry/values.yaml" "$OUT/chart-values.yaml"
}

subcommands() {
  bare_tapestry --help | sed -n '/^Commands:/,/^$/p' | awk '/^  / && $1 != "help" {print $1}'
}

label_keys() {
  # tapestry.io/health is a key in etcd, not a label.
  grep -rohP '(?<=")tapestry\.io/[a-z-]*[a-z](?=")' "$ROOT/src" | grep -vx tapestry.io/health
  grep -rohP '(?<=")[a-z.]+/finalizer(?=")' "$ROOT/src"
  # The code composes these from an action's name, so only the manual spells them out.
  grep -rohP --include='*.md' 'tapestry\.io/request-[a-z-]*[a-z]' "$ROOT/docs"
}
