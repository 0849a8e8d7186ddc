# shellcheck shell=bash source-path=SCRIPTDIR
# Go, a JDK and Maven, for the scripts that compile or lint the Go and Java clients.

source "$(dirname "${BASH_SOURCE[0]}")/../../dev/lib/common.sh"
source "$ROOT/dev/lib/tools.sh"
source "$ROOT/dev/lib/go.sh"

use_java() {
  if command -v javac >/dev/null && command -v mvn >/dev/null; then return; fi
  require_root
  install_packages default-jdk-headless maven
}

maven() { mvn --batch-mode --quiet "$@"; }
