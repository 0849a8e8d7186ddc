#!/usr/bin/env bash
# Installs the generators and schemathesis, generates the Python and TypeScript clients, and lints the Python tests.
# It needs the network, so run it outside the sandbox, before run.sh. All that it makes is under target/clients.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source-path=SCRIPTDIR
source "$here/steps.sh"
cd "$here/../.."

document=$PWD/openapi/openapi.json
out=$(realpath -m "${CARGO_TARGET_DIR:-target}/clients")
claim_output
mkdir -p "$out/python" "$out/typescript"

install_python() {
  python3 -m venv --clear "$out/venv"
  "$out/venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$here/requirements.txt"
}

install_typescript() {
  cp "$here"/{.npmrc,package.json,package-lock.json} "$out/typescript"
  (cd "$out/typescript" && npm ci --include=dev --ignore-scripts)
}

generate_python() {
  rm -rf "$out/python/tapestry_client"
  # The generator formats its output with the ruff that it finds on PATH.
  PATH=$out/venv/bin:$PATH openapi-python-client generate --fail-on-warning --meta none \
    --path "$document" --output-path "$out/python/tapestry_client"
}

generate_typescript() (
  cp "$here"/{lifecycle.ts,tsconfig.json} "$out/typescript"
  cd "$out/typescript"
  # Without the flag, a field that has a default is required, in requests too.
  node_modules/.bin/openapi-typescript "$document" --default-non-nullable=false --output schema.ts
  node_modules/.bin/tsc
)

# A venv holds the path of its interpreter, and ends with it.
step install_python "$here/requirements.txt" "$(python3 -c 'import sys; print(sys.executable)')"
step install_typescript "$here"/package{,-lock}.json
step generate_python "$document" "$here/requirements.txt"
step generate_typescript "$document" "$here"/{lifecycle.ts,tsconfig.json,package-lock.json}
ruff=("$out/venv/bin/ruff" --quiet --config "$here/ruff.toml")
"${ruff[@]}" check --no-cache "$here" tests/consumers
"${ruff[@]}" format --no-cache --diff "$here" tests/consumers
