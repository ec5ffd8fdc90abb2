'use strict';

// Installs the package outside the checkout by each documented route.

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { test } = require('node:test');
const { pathToFileURL } = require('node:url');

const { devDependencies, version } = require('../package.json');

const PACKAGE = join(__dirname, '..');
const ROOT = join(PACKAGE, '..');
// A clone builds its own copy of spansink, but need not build the dependencies again.
const env = { CARGO_TARGET_DIR: join(ROOT, 'target'), ...process.env };

function run(cwd, command, ...args) {
  const stdio = ['ignore', 'pipe', 'inherit'];
  return execFileSync(command, args, { cwd, env, stdio, encoding: 'utf8' });
}

function newProject(t) {
  const project = fs.mkdtempSync(join(tmpdir(), 'spansink-install-'));
  t.after(() => fs.rmSync(project, { recursive: true }));
  fs.writeFileSync(join(project, 'package.json'), '{}');
  return project;
}

function installAndUse(project, source) {
  const others = ['@opentelemetry/api', '@opentelemetry/sdk-trace-base', '@types/node'];
  const pinned = others.map((name) => `${name}@${devDependencies[name]}`);
  run(project, 'npm', 'install', '--no-audit', '--no-fund', source, ...pinned);
  fs.cpSync(join(PACKAGE, 'examples'), project, { recursive: true });
  assert.equal(run(project, 'node', 'agent.js'), '2 spans, complete: true, tools: search\n');
  assert.equal(run(project, 'node', 'workers.mjs'), '3 spans in 3 files\n');
  const flags = ['--noEmit', '--strict', '--checkJs', '--module', 'node16', '--types', 'node'];
  run(project, join(PACKAGE, 'node_modules/.bin/tsc'), ...flags, 'agent.js', 'workers.mjs');
  assert.ok(fs.existsSync(join(project, 'node_modules/spansink/LICENSE')));
}

test('the packed tarball installs and runs', (t) => {
  const project = newProject(t);
  run(project, 'npm', 'pack', '--loglevel=error', PACKAGE);
  installAndUse(project, `./spansink-${version}.tgz`);
});

test('the last commit installs from its git URL and runs', (t) => {
  const commit = run(ROOT, 'git', 'rev-parse', 'HEAD').trim();
  installAndUse(newProject(t), `git+${pathToFileURL(ROOT)}#${commit}::path:node`);
});
