'use strict';

// Prints the package that holds Relay's addon for this machine.

const { devDependencies } = require('../../package.json');

const { arch, platform, report } = process;
const libc = report.getReport().header.glibcVersionRuntime ? '-gnu' : '-musl';
const name = `nemo-relay-node-${platform}-${arch}${platform === 'linux' ? libc : ''}`;
console.log(`${name}@${devDependencies['nemo-relay-node']}`);
