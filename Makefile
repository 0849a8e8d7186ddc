# The logic is in dev/. docs/development.md describes each target.

SCRIPTS := .ci/run $(filter-out dev/lib dev/image %.py,$(wildcard dev/*)) deploy/compose/pack-image \
	$(wildcard deploy/release/* tests/*/*.sh)

CLUSTERS ?= 20
REPEAT ?= 1
SEED ?= 1
MINUTES ?= 20

.PHONY: run test test-full bench soak lint web generate down

run:
	@dev/run

test:
	@dev/test $(TEST)

test-full:
	@dev/test-full $(TEST)

bench:
	@CLUSTERS=$(CLUSTERS) REPEAT=$(REPEAT) dev/bench floor $(BENCH)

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
	dev/lint-helpers
	tests/shipping/lint.sh

generate:
	@dev/generate

down:
	@dev/down
