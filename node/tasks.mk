.PHONY: node-develop node-types lint-node check-node test-install-node
lint: lint-node
check: check-node
test-install: test-install-node

NODE_MODULES := node/node_modules/.ready
NODE_BIN := node/node_modules/.bin
NPM_FLAGS := --ignore-scripts --no-audit --no-fund --loglevel=error

# npm leaves out Relay's addon below Node 24, though it runs there, unless it is asked for by name.
$(NODE_MODULES): node/package-lock.json
	cd node && npm ci $(NPM_FLAGS)
	cd node && npm install --no-save $(NPM_FLAGS) "$$(node tests/support/relay-addon.js)"
	ln -sfn .. node/node_modules/spansink
	touch $@

# A debug build. With NODE_PATH=node/node_modules, any script can then require spansink and the SDK.
node-develop: $(NODE_MODULES)
	node node/scripts/build.js

node-types: node-develop
	node node/scripts/option-types.js > node/types/options.d.ts

lint-node: $(NODE_MODULES)
	$(NODE_BIN)/eslint --config node/eslint.config.js --max-warnings 0 .
	$(NODE_BIN)/prettier --config node/package.json --log-level warn --check '**/node/**/*.{js,mjs,ts,mts}'
	$(NODE_BIN)/tsc --project node

check-node: node-develop
	node node/scripts/option-types.js | diff -u node/types/options.d.ts -
	node --test --test-timeout=600000 --test-reporter=spec node/tests/*.test.js

test-install-node: $(NODE_MODULES)
	node --test --test-reporter=spec node/tests/install.js
