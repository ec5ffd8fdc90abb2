.PHONY: check-interop
check: check-interop

check-interop: c-debug
	cd tests/interop && $(GO_TEST) .
