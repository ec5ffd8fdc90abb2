BENCH_SUITES += go
.PHONY: bench-go

# Go caches what pkg-config said, so without a flag of its own this would link the tests' debug library.
bench-go: c-release
	rm -f $(C_RELEASE)/bench-go
	$(WITH_C_RELEASE) CGO_CPPFLAGS=-DRELEASE go -C tests/bench/go build -o $(C_RELEASE)/bench-go
	$(C_RELEASE)/bench-go
