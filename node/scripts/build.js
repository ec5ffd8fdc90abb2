'use strict';

// Builds the addon and puts it where `lib/native.js` looks. Arguments go to cargo.

const { spawnSync } = require('node:child_process');
const { copyFileSync, renameSync } = require('node:fs');
const { join } = require('node:path');

const root = join(__dirname, '..');
const build = ['build', '--locked', '--message-format=json-render-diagnostics'];
const cargo = spawnSync('cargo', [...build, ...process.argv.slice(2)], {
  cwd: root,
  encoding: 'utf8',
  maxBuffer: Infinity,
  stdio: ['ignore', 'pipe', 'inherit'],
});
if (cargo.error) console.error(`building spansink needs Rust's cargo: ${cargo.error.message}`);
if (cargo.status !== 0) process.exit(1);

const messages = cargo.stdout.trim().split('\n');
const { filenames } = messages
  .map((line) => JSON.parse(line))
  .findLast((message) => message.filenames && message.target.kind.includes('cdylib'));

// Renamed into place, since overwriting a loaded library crashes the process that has it.
const addon = join(root, `spansink.${process.platform}-${process.arch}.node`);
const draft = `${addon}.${process.pid}`;
copyFileSync(filenames[0], draft);
renameSync(draft, addon);
