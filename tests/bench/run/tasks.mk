# The suite itself is tests/bench/rust/src/bin/run.rs.
.PHONY: bench-collector
bench-run: build bench-collector

bench-collector:
	go build -C tests/bench/run/collector -o $(CURDIR)/target/bench-run/collector
