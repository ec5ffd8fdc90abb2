'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');

const { namesIn, numbered, program, scratch, start } = require('./support');

function work({ Sink, endSpans, tracing }, { outputDirectory, listens }) {
  const sink = new Sink({ outputDirectory, scheduledDelayMillis: 3_600_000 });
  if (listens) process.on('SIGTERM', () => sink.shutdown().finally(() => process.exit(143)));
  setInterval(() => {}, 1000);
  endSpans(tracing(sink.spanProcessor()).tracer, 100);
  require('node:fs').writeSync(1, 'ended');
}

async function terminated(data) {
  const { child, ended, ready } = start(process.execPath, ['-e', program(work, data)]);
  await ready;
  child.kill('SIGTERM');
  return ended;
}

test('a listener that shuts the sink down keeps every span on SIGTERM', async (t) => {
  const outputDirectory = scratch(t);
  const { status, stderr } = await terminated({ outputDirectory, listens: true });
  assert.deepEqual([status, stderr], [143, '']);
  assert.deepEqual(namesIn(outputDirectory), numbered(100));
});

test('a sink leaves SIGTERM fatal', async (t) => {
  const { signal } = await terminated({ outputDirectory: scratch(t) });
  assert.equal(signal, 'SIGTERM');
});
