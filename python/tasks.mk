.PHONY: python-develop lint-python-types check-python test-install-python
lint: lint-python-types
check: check-python
test-install: test-install-python

NATIVE_SOURCES := Cargo.lock Cargo.toml python/pyproject.toml \
	$(shell find core python -name '*.rs' -not -path '*/tests/*' -o -name Cargo.toml)

# A debug build of the package in $(VENV). Its Python files are used in place.
python-develop: $(VENV)/python-develop

$(VENV)/python-develop: $(VENV)/ready $(NATIVE_SOURCES)
	cd python && VIRTUAL_ENV=$(VENV) $(VENV)/bin/maturin develop --quiet >&2
	touch $@

lint-python-types: $(VENV)/ready
	cd python && $(VENV)/bin/mypy spansink examples

check-python: python-develop
	cd python && $(PYTHON) -m pytest --quiet

test-install-python: $(VENV)/ready
	MATURIN=$(VENV)/bin/maturin python/tests/install.sh
