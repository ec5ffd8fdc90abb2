'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');

const support = require('./support');

const { byKey, namesIn, numbered, onSomeTry, program, receiver, scratch, spansIn, start } = support;

function work({ Sink, endSpans, resourceFromAttributes, tracing }, data) {
  eval(data.before);
  const sink = new Sink({ ...data.config, scheduledDelayMillis: 3_600_000 });
  const resource = resourceFromAttributes({ late: data.isPending ? new Promise(() => {}) : 'yes' });
  const { tracer } = tracing(sink.spanProcessor(), { resource });
  eval(data.after);
  setInterval(() => {}, 1000);
  endSpans(tracer, 100);
  require('node:fs').writeSync(1, 'ended');
  eval(data.ending);
}

async function signalled(signal, data) {
  const { child, ended, ready } = start(process.execPath, ['-e', program(work, data)]);
  await ready;
  child.kill(signal);
  return ended;
}

const AGAIN = "process.once('SIGTERM', () => process.kill(process.pid, 'SIGTERM'))";

// Each has only two seconds to write.
for (const [signal, name, data] of [
  ['SIGTERM', 'an idle loop', {}],
  ['SIGINT', 'an idle loop', {}],
  ['SIGHUP', 'an idle loop', {}],
  ['SIGTERM', 'a busy loop', { ending: 'for (;;);' }],
  ['SIGTERM', 'a loop that is ending spans', { ending: 'for (;;) endSpans(tracer, 1)' }],
  ['SIGTERM', 'a loop with a pending resource', { ending: 'for (;;);', isPending: true }],
  ['SIGTERM', 'a program whose earlier listener raises it again', { before: AGAIN }],
  ['SIGTERM', 'a program whose later listener raises it again', { after: AGAIN }],
]) {
  test(`${signal} stops ${name}, and loses no span`, (t) =>
    onSomeTry(async () => {
      const config = { outputDirectory: scratch(t) };
      const outcome = await signalled(signal, { config, ...data });
      assert.equal(outcome.signal, signal, outcome.stderr);
      assert.deepEqual(namesIn(config.outputDirectory).slice(0, 100), numbered(100));
    }));
}

for (const when of ['before', 'after']) {
  test(`a listener added ${when} the sink opens keeps its signal, and the sink`, async (t) => {
    const config = { outputDirectory: scratch(t) };
    const listen = "process.on('SIGTERM', () => { endSpans(tracer, 1); process.exit(7); })";
    const { status, stderr } = await signalled('SIGTERM', { config, [when]: listen });
    assert.deepEqual([status, stderr], [7, '']);
    assert.deepEqual(namesIn(config.outputDirectory), [...numbered(100), '0']);
  });
}

test('a scope that a signal cuts short is written as unfinished', (t) =>
  onSomeTry(async () => {
    const config = { outputDirectory: scratch(t) };
    const after = `sink.emit(${JSON.stringify(support.corpusEvents()[0])})`;
    await signalled('SIGTERM', { config, after });
    const last = spansIn(config.outputDirectory).at(-1);
    assert.deepEqual(byKey(last)['spansink.unfinished'], { boolValue: true });
  }));

test('a destination that never answers cannot keep a signal from ending the process', async (t) => {
  const { endpoint } = await receiver(t, new Promise(() => {}));
  const config = { endpoint, timeoutMillis: 3_600_000 };
  const { signal, stderr } = await signalled('SIGTERM', { config });
  assert.equal(signal, 'SIGTERM');
  assert.equal(stderr, 'spansink: a signal ended the process before every span was delivered\n');
});
