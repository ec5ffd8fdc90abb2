.PHONY: check-config reference
check: check-config

check-config: python-develop
	cargo build --quiet --locked -p spansink-cli
	$(PYTHON) -m pytest --quiet tests/config

# Rewrites the option tables of docs/configuration.md from the schema.
reference: $(VENV)/ready
	cargo build --quiet --locked -p spansink-cli
	$(PYTHON) tests/config/reference.py
