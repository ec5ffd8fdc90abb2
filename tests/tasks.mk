.PHONY: lint-python
lint: lint-python

lint-python: $(VENV)/ready
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
