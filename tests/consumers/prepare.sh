#!/usr/bin/env bash
# Installs Patroni, under target/consumers. It needs the network, so run it outside the sandbox, before patroni.sh.
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
here=$(dirname "$(realpath "$0")")
source "$here/../../dev/lib/common.sh"
source "$ROOT/dev/lib/tools.sh"
source "$ROOT/tests/clients/steps.sh"

out=$(realpath -m "$TARGET/consumers")
# Patroni runs as the user postgres, who may not be able to run the Python on root's PATH.
python=/usr/bin/python3

install_patroni() {
  "$python" -m venv --clear "$out/venv"
  "$out/venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$here/requirements.txt"
}

install_packages python3-venv
claim_output
step install_patroni "$here/requirements.txt" "$python"
