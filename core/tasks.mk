.PHONY: rust-develop lint-rust check-rust check-no-runtime test-install-rust
lint: lint-rust
check: check-rust check-no-runtime
test-install: test-install-rust

# Debug builds of the command, the examples and the programs that other tests run.
rust-develop:
	cargo build --quiet --locked --bins --examples -p spansink -p spansink-cli -p parity-rust -p soak-rust

lint-rust:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings

check-rust:
	cargo test --locked -p spansink -p spansink-cli

check-no-runtime:
	cargo test --locked -p spansink --test config without_the_feature
	tree=$$(cargo tree --locked -p spansink -e normal --prefix none) && ! echo "$$tree" | grep '^tokio '

test-install-rust:
	core/tests/install.sh
