.PHONY: soak-faults
soak: soak-faults

# SOAK_KILLS and SOAK_SECONDS shorten it. It needs strace, unshare and mkfs.ext4.
soak-faults: rust-develop c-debug python-develop node-develop
	$(CC) -std=c11 $(C_WARNINGS) tests/soak/writers/write.c $(C_SHARED) -o $(C_DEBUG)/soak-c
	rm -f $(C_DEBUG)/soak-go
	$(WITH_C_DEBUG) go -C tests/soak/writers/go build -o $(C_DEBUG)/soak-go
	$(PYTHON) -m pytest --quiet -rP --show-capture=stdout -o tmp_path_retention_policy=failed tests/soak
