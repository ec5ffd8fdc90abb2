.PHONY: check-docs
check: check-docs

check-docs: rust-develop python-develop
	$(PYTHON) -m pytest --quiet tests/docs
