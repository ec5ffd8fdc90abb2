# Each part adds its own work to `lint`, `check`, `test-install`, `soak` and BENCH_SUITES
# from a tasks.mk in its folder.
.DEFAULT_GOAL := build
.NOTPARALLEL:
.PHONY: build demo test lint check test-install soak bench

VENV := $(CURDIR)/.venv
PYTHON := $(VENV)/bin/python
BENCH_SUITES :=

include $(wildcard */tasks.mk tests/*/tasks.mk tests/bench/*/tasks.mk)

build:
	cargo build --release --locked -p spansink-cli

demo:
	cargo run --quiet --locked -p spansink --example agent
	cargo run --quiet --locked -p spansink-cli -- show traces

test: lint check

# Each `bench-NAME` target prints its rows as JSON lines. Pick some with `make bench SUITES=...`.
SUITES ?= $(BENCH_SUITES)
bench: $(VENV)/ready
	@$(PYTHON) tests/bench/table.py $(SUITES)

$(VENV)/ready: tests/requirements.txt
	python3 -m venv $(VENV)
	$(PYTHON) -m pip install --quiet --disable-pip-version-check -r $<
	touch $@
