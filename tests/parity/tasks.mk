.PHONY: check-parity
check: check-parity

check-parity: rust-develop parity-c parity-go python-develop node-develop
	$(PYTHON) -m pytest --quiet tests/parity
