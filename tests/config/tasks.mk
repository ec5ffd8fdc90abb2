.PHONY: check-config reference
check: check-config

check-config: rust-develop python-develop
	$(PYTHON) -m pytest --quiet tests/config

# Rewrites the option tables of docs/configuration.md from the schema.
reference: rust-develop $(VENV)/ready
	$(PYTHON) tests/config/reference.py
