.PHONY: bench-node
BENCH_SUITES += node

# `CASES=text` runs only the cases whose names contain it.
bench-node: $(NODE_MODULES)
	node node/scripts/build.js --release
	NODE_PATH=node/node_modules node --expose-gc tests/bench/node/main.js
