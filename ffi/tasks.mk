PREFIX ?= /usr/local
# `FEATURES=grpc` adds gRPC endpoints, and tokio with them.
FEATURES ?=
CARGO_TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))

.PHONY: install header c-debug c-release check-c test-install-c
check: check-c
test-install: test-install-c

install:
	cargo build --release --locked -p spansink-ffi --features '$(FEATURES)'
	DESTDIR='$(DESTDIR)' ffi/install.sh '$(CARGO_TARGET)/release' '$(patsubst ~/%,$(HOME)/%,$(PREFIX))'

header:
	REWRITE_HEADER=1 cargo test --locked -p spansink-ffi --test header

# Installations within the build directory, for tests and for benchmarks.
C_DEBUG := $(CARGO_TARGET)/c-debug
C_RELEASE := $(CARGO_TARGET)/c-release
WITH_C_DEBUG := PKG_CONFIG_PATH=$(C_DEBUG)/lib/pkgconfig
WITH_C_RELEASE := PKG_CONFIG_PATH=$(C_RELEASE)/lib/pkgconfig

c-debug:
	cargo build --locked -p spansink-ffi
	ffi/install.sh $(CARGO_TARGET)/debug $(C_DEBUG)

c-release:
	$(MAKE) install PREFIX=$(C_RELEASE)

C_WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror
C_STATIC := $$($(WITH_C_DEBUG) pkg-config --cflags --libs spansink-static)
C_SHARED := $$($(WITH_C_DEBUG) pkg-config --cflags --libs spansink) -Wl,-rpath,$(C_DEBUG)/lib
C_TESTS := -g -pthread $(C_WARNINGS) -I$(C_DEBUG) -D_XOPEN_SOURCE=700 ffi/tests/c/*.c

# As C with the static library under the sanitizers, then as C++ with the shared one.
check-c: c-debug
	tree=$$(cargo tree --locked -p spansink-ffi -e normal --prefix none) && ! echo "$$tree" | grep '^tokio '
	cargo test --locked -p spansink-ffi
	python3 ffi/tests/c/option_cases.py > $(C_DEBUG)/option_cases.h
	$(CC) -std=c11 -fsanitize=address,undefined -fno-sanitize-recover=all $(C_TESTS) $(C_STATIC) -o $(C_DEBUG)/tests-c
	$(CXX) -std=c++17 -x c++ $(C_TESTS) $(C_SHARED) -o $(C_DEBUG)/tests-c++
	$(C_DEBUG)/tests-c $(CURDIR)
	$(C_DEBUG)/tests-c++ $(CURDIR)
	$(CC) -std=c11 $(C_WARNINGS) ffi/examples/record.c $(C_SHARED) -o $(C_DEBUG)/record
	cd $(C_DEBUG) && rm -rf traces && ./record | grep '"name":"execute_tool search"'

test-install-c:
	ffi/tests/install.sh

.PHONY: parity-c
parity-c: c-debug
	$(CC) -std=c11 $(C_WARNINGS) tests/parity/c/main.c $(C_SHARED) -o $(C_DEBUG)/parity-c
