# The logic is in dev/. docs/development.md describes each target.

SCRIPTS := .ci/run $(addprefix dev/,down etcdctl generate run sandbox setup test)

.PHONY: run test lint generate down

run:
	@dev/run

test:
	@dev/test $(TEST)

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets --features sandbox -- -D warnings
	shellcheck -x --check-sourced $(SCRIPTS)

generate:
	@dev/generate

down:
	@dev/down
