# The suite itself is ../rust/src/bin/c.rs, which runs this program.
.PHONY: c-bench-writer
bench-c: c-bench-writer
bench-c: export C_WRITER = $(C_RELEASE)/write

c-bench-writer: c-release
	$(CC) -O2 $(C_WARNINGS) tests/bench/c/write.c -o $(C_RELEASE)/write \
		$$($(WITH_C_RELEASE) pkg-config --cflags --libs spansink) -Wl,-rpath,$(C_RELEASE)/lib
