'use strict';

const assert = require('node:assert/strict');
const { join } = require('node:path');
const { test } = require('node:test');

const { scratch, start } = require('./support');

const outputs = {
  'agent.js': '2 spans, complete: true, tools: search\n',
  'workers.mjs': '3 spans in 3 files\n',
  'relay.mjs': '1 span\n',
};
for (const [name, stdout] of Object.entries(outputs)) {
  test(`the example ${name} runs`, async (t) => {
    const path = join(__dirname, '../examples', name);
    const outcome = await start(process.execPath, [path], { cwd: scratch(t) }).ended;
    assert.deepEqual(outcome, { status: 0, signal: null, stdout, stderr: '' });
  });
}
