'use strict';

// Run from the repository's root, so that it covers the JavaScript under `tests/` too.

const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  { ignores: ['**/target/', '.venv/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: ['error', 'smart'], 'no-var': 'error', 'prefer-const': 'error' },
  },
  { files: ['**/*.js'], languageOptions: { sourceType: 'commonjs' } },
];
