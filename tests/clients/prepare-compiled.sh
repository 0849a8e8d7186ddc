#!/usr/bin/env bash
# Generates the Go and Java clients from the OpenAPI document, and compiles their tests. It installs Go, a JDK and Maven
# if they are missing. It needs the network, so run it outside the sandbox. All that it builds is under target/clients.
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
here=$(dirname "$(realpath "$0")")
source "$here/steps.sh"
source "$here/toolchains.sh"
source "$here/recipes.sh"
cd "$ROOT"

RECIPES=$ROOT/docs/tasks/generate-a-go-or-java-client.md
document=$ROOT/openapi/openapi.json
out=$(realpath -m "$TARGET/clients")

# enter_copy LANGUAGE: nothing generated is left in the source tree, or from an earlier document.
enter_copy() {
  rm -rf "${out:?}/$1"
  cp -r "$here/$1" "$out/$1"
  cd "$out/$1"
}

build_go() (
  enter_copy go
  go tool oapi-codegen -config oapi-codegen.yaml "$document"
  go vet ./...
  go build -buildvcs=false -o lifecycle .
)

build_java() (
  enter_copy java
  cp "$document" openapi.json
  recipe Java
  # The generator names every file that it writes, even when Maven is quiet.
  maven compile dependency:copy-dependencies >maven.log 2>&1 || {
    tail -n 40 maven.log >&2
    die "the Java client does not build; see $PWD/maven.log"
  }
)

use_go
use_java
claim_output
step build_go "$document" "$here"/go/*
step build_java "$document" "$RECIPES" "$here"/java/{pom.xml,src/*}
