# The logic is in dev/. docs/development.md describes each target.

SCRIPTS := .ci/run $(addprefix dev/,bench down etcdctl generate run sandbox setup test test-install web) deploy/compose/pack-image $(wildcard tests/*/*.sh)

SEED ?= 1
MINUTES ?= 20

.PHONY: run test bench soak lint web generate down

run:
	@dev/run

test:
	@dev/test $(TEST)

bench:
	@dev/bench floor $(BENCH)

soak:
	@SEED=$(SEED) MINUTES=$(MINUTES) dev/bench soak

web:
	@dev/web

lint: web
	cargo fmt --check
	cargo clippy --locked --all-targets --features sandbox -- -D warnings
	shellcheck -x --check-sourced $(SCRIPTS)
	npm --prefix web run lint
	npm --prefix web run typecheck

generate:
	@dev/generate

down:
	@dev/down
