# Each program in src/bin is a suite.
RUST_SUITES := $(basename $(notdir $(wildcard tests/bench/rust/src/bin/*.rs)))
BENCH_SUITES += $(RUST_SUITES)
RUST_BENCH := --manifest-path tests/bench/rust/Cargo.toml

$(RUST_SUITES:%=bench-%): bench-%:
	cargo run --quiet --release $(RUST_BENCH) --bin $*

# Only formatting: clippy would build the peers, which stay out of CI. `make lint-bench` runs it.
.PHONY: format-bench lint-bench
lint: format-bench

format-bench:
	cargo fmt --check $(RUST_BENCH)

lint-bench:
	cargo clippy --all-targets $(RUST_BENCH) -- -D warnings
