BENCH_SUITES += go
.PHONY: bench-go

bench-go: c-release
	rm -f $(C_RELEASE)/bench-go
	$(WITH_C_RELEASE) go -C tests/bench/go build -o $(C_RELEASE)/bench-go
	$(C_RELEASE)/bench-go
