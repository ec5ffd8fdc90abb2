.PHONY: check-run lint-run
check: check-run
lint: lint-run

RUN_PROGRAMS := tests/run/programs

check-run: rust-develop python-develop $(RUN_PROGRAMS)/node/node_modules/.ready
	go build -C $(RUN_PROGRAMS)/go -o $(CURDIR)/target/test-run/go-agent
	$(PYTHON) -m pytest --quiet tests/run

lint-run:
	test -z "$$(gofmt -l $(RUN_PROGRAMS)/go tests/bench/run)"
	go vet -C $(RUN_PROGRAMS)/go

$(RUN_PROGRAMS)/node/node_modules/.ready: $(RUN_PROGRAMS)/node/package-lock.json
	cd $(<D) && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
	touch $@
