'use strict';

const { existsSync } = require('node:fs');
const { join } = require('node:path');

const platform = `${process.platform}-${process.arch}`;
const addon = join(__dirname, '..', `spansink.${platform}.node`);

if (!existsSync(addon)) {
  throw new Error(
    `this copy of spansink has no addon for ${platform}: ` +
      'run `npm pack` in the `node` folder of its source on such a machine, and install the result',
  );
}

module.exports = require(addon);
