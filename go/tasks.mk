.PHONY: lint-go check-go test-install-go
lint: lint-go
check: check-go
test-install: test-install-go

# Go's cache does not notice a changed C library, hence `-count=1`, which links anew.
GO_TEST := $(WITH_C_DEBUG) go test -count=1
GO_MODULES := go tests/interop tests/parity/go tests/bench/go tests/soak/writers/go

lint-go: c-debug
	! gofmt -l $(GO_MODULES) | grep .
	set -e; for module in $(GO_MODULES); do $(WITH_C_DEBUG) go -C $$module vet ./...; done

check-go: c-debug rust-develop
	cd go && SPANSINK=$(CARGO_TARGET)/debug/spansink GOEXPERIMENT=cgocheck2 $(GO_TEST) -race .
	cd go && CGO_ENABLED=0 go build . 2>&1 | grep 'needs cgo: install a C compiler and set CGO_ENABLED=1'
	rm -rf $(C_DEBUG)/agent $(C_DEBUG)/traces
	$(WITH_C_DEBUG) go -C go build -o $(C_DEBUG)/agent ./examples/agent
	cd $(C_DEBUG) && ./agent | grep 'execute_tool search map.results:3'

test-install-go:
	go/testdata/install.sh

.PHONY: parity-go
parity-go: c-debug
	rm -f $(C_DEBUG)/parity-go
	$(WITH_C_DEBUG) go -C tests/parity/go build -o $(C_DEBUG)/parity-go
