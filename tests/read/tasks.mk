.PHONY: lint-read check-read soak-read show-picture fuzz
lint: lint-read
check: check-read
soak: soak-read
bench-read: build

lint-read: $(VENV)/ready
	$(VENV)/bin/mypy --strict tests/read/picture.py
	cargo fmt --check --manifest-path core/fuzz/Cargo.toml

check-read: rust-develop $(VENV)/ready
	$(PYTHON) -m pytest --quiet tests/read

soak-read: build $(VENV)/ready
	SPANSINK=$(CURDIR)/target/release/spansink CHAIN_LENGTH=1000000 $(PYTHON) -m pytest --quiet tests/read/test_limits.py

# Draws the README's picture from a new run of the demo.
show-picture: rust-develop $(VENV)/ready
	$(PYTHON) tests/read/picture.py target/debug/examples/agent target/debug/spansink > docs/show.svg

# Needs a nightly toolchain and cargo-fuzz.
FUZZ_SECONDS ?= 60
fuzz:
	cd core && for target in $$(cargo +nightly fuzz list); do \
	  mkdir -p fuzz/corpus/$$target && \
	  cargo +nightly fuzz run $$target fuzz/corpus/$$target fuzz/seeds -- \
	    -dict=fuzz/otlp.dict -max_total_time=$(FUZZ_SECONDS) || exit; \
	done
