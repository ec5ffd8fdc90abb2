.PHONY: check-relay soak-relay
check: check-relay
soak: soak-relay

check-relay: rust-develop $(VENV)/ready
	$(PYTHON) -m pytest --quiet tests/relay

soak-relay: rust-develop $(VENV)/ready
	RELAY_SEEDS=300 $(PYTHON) -m pytest --quiet tests/relay/test_against_relay.py
