.PHONY: check-relay soak-relay
check: check-relay
soak: soak-relay

check-relay: $(VENV)/ready
	cargo build --quiet --locked -p spansink-cli
	$(PYTHON) -m pytest --quiet tests/relay

soak-relay: $(VENV)/ready
	cargo build --quiet --locked -p spansink-cli
	RELAY_SEEDS=300 $(PYTHON) -m pytest --quiet tests/relay/test_against_relay.py
