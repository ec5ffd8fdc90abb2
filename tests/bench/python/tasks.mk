.PHONY: bench-python
BENCH_SUITES += python

BENCH_PYTHON := $(CURDIR)/target/bench-python

$(BENCH_PYTHON)/ready: tests/bench/python/requirements.txt
	python3 -m venv $(BENCH_PYTHON)
	$(BENCH_PYTHON)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

$(BENCH_PYTHON)/installed: $(BENCH_PYTHON)/ready $(VENV)/ready $(NATIVE_SOURCES) $(wildcard python/spansink/*.py)
	rm -rf $(BENCH_PYTHON)/wheel
	cd python && $(VENV)/bin/maturin build --quiet --release --out $(BENCH_PYTHON)/wheel >&2
	$(BENCH_PYTHON)/bin/pip install --quiet --disable-pip-version-check --force-reinstall --no-deps $(BENCH_PYTHON)/wheel/*.whl
	touch $@

bench-python: $(BENCH_PYTHON)/installed
	$(BENCH_PYTHON)/bin/python tests/bench/python/bench.py $(BENCH_PYTHON)
