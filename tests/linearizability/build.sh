#!/usr/bin/env bash
# Tests the checker of histories, and builds it as target/linearizability.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$(realpath "$0")")/../../dev/lib/common.sh"
source "$ROOT/dev/lib/go.sh"
cd "$ROOT/tests/linearizability"

use_go
go test -trimpath -buildvcs=false ./...
go_build -o "$TARGET/linearizability" .
