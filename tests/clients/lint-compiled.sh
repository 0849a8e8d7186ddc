#!/usr/bin/env bash
# tests/clients/lint-compiled.sh [--fix]: checks or mends the formatting of the Go and Java tests.
# It generates and compiles nothing, so it is cheap enough for CI.
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
here=$(dirname "$(realpath "$0")")
source "$here/toolchains.sh"
cd "$ROOT"

# The newest that runs on Debian 12's Java 17.
FORMATTER_VERSION=1.28.0
formatter=$CACHE/google-java-format-$FORMATTER_VERSION-all-deps.jar

use_go
use_java
[[ -f $formatter ]] || maven org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
  --define "artifact=com.google.googlejavaformat:google-java-format:$FORMATTER_VERSION:jar:all-deps" \
  --define "outputDirectory=$CACHE"

if [[ ${1:-} == --fix ]]; then
  gofmt -w "$here/go"
  java -jar "$formatter" --replace "$here"/java/src/*.java
fi
unformatted=$(gofmt -l "$here/go" && java -jar "$formatter" --dry-run "$here"/java/src/*.java)
[[ -z $unformatted ]] || die "not formatted, which --fix mends: $unformatted"
