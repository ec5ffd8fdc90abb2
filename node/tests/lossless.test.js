'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { readFileSync } = require('node:fs');
const { test } = require('node:test');
const { setTimeout } = require('node:timers/promises');

const { Sink } = require('spansink');

const support = require('./support');

const { byKey, endSpans, namesIn, numbered, program, resourceFromAttributes } = support;
const { runScript, scratch, spansIn, start, tracing } = support;

test('100,000 spans ended in one tick are all kept, in order', async (t) => {
  const sink = new Sink({ outputDirectory: scratch(t) });
  endSpans(tracing(sink.spanProcessor()).tracer, 100_000);
  await sink.shutdown();
  const lines = readFileSync(sink.paths[0], 'utf8').trim().split('\n');
  const spans = lines.flatMap((line) => JSON.parse(line).resourceSpans[0].scopeSpans[0].spans);
  assert.ok(spans.every((span, index) => span.name === String(index)));
  assert.equal(spans.length, 100_000);
});

function endSpansThen({ Sink, endSpans, resourceFromAttributes, tracing }, data) {
  const { outputDirectory, isPending, ending } = data;
  const late = isPending ? new Promise(() => {}) : 'yes';
  const resource = resourceFromAttributes({ known: 'yes', late });
  const { tracer } = tracing(new Sink({ outputDirectory }).spanProcessor(), { resource });
  const last = tracer.startSpan('100');
  process.on('exit', () => last.end());
  endSpans(tracer, 100);
  require('node:fs').writeSync(1, 'ended');
  eval(ending);
}

const endings = [
  ['a script that simply ends', '', 0],
  ['process.exit()', 'process.exit(3)', 3],
  ['an uncaught exception', 'setImmediate(() => { throw new Error("crash"); })', 1],
  ['an unhandled rejection', 'Promise.reject(new Error("crash"))', 1],
];
for (const isPending of [false, true]) {
  const suffix = isPending ? ', though its resource never settles' : '';
  for (const [name, ending, status] of endings) {
    test(`${name} loses no span${suffix}`, async (t) => {
      const outputDirectory = scratch(t);
      const outcome = await runScript(endSpansThen, { outputDirectory, isPending, ending });
      assert.equal(outcome.status, status, outcome.stderr);
      assert.deepEqual(namesIn(outputDirectory), numbered(101));
      assert.ok(byKey(spansIn(outputDirectory)[0].resource).known);
    });
  }
}

const kills = [
  ['while the loop is idle', 'setInterval(() => {}, 1000)', false],
  ['when the loop has been busy since', 'for (;;);', false],
  ['when the loop has been too busy to settle the resource', 'for (;;);', true],
];
for (const [name, ending, isPending] of kills) {
  test(`kill -9 250 ms after a span ended loses nothing ${name}`, async (t) => {
    const outputDirectory = scratch(t);
    const source = program(endSpansThen, { outputDirectory, isPending, ending });
    const { child, ended } = start(process.execPath, ['-e', source]);
    await once(child.stdout, 'data');
    await setTimeout(250);
    child.kill('SIGKILL');
    assert.equal((await ended).signal, 'SIGKILL');
    assert.deepEqual(namesIn(outputDirectory), numbered(100));
  });
}

test('flush waits for asynchronous resource attributes, and spans keep their order', async (t) => {
  const sink = new Sink({ outputDirectory: scratch(t) });
  const resource = resourceFromAttributes({
    known: 'a',
    late: setTimeout(400, 'b'),
    failed: Promise.reject(new Error('no answer')),
  });
  const { provider, tracer } = tracing(sink.spanProcessor(), { resource });
  endSpans(tracer, 2);
  provider.getTracer('other').startSpan('2').end();
  await sink.flush();
  const spans = spansIn(sink.paths[0]);
  assert.deepEqual(
    spans.map((span) => span.scope.name),
    ['tests', 'tests', 'other'],
  );
  tracer.startSpan('3').end();
  await sink.shutdown();
  assert.deepEqual(namesIn(sink.paths[0]), numbered(4));
  for (const { resource } of spansIn(sink.paths[0])) {
    assert.deepEqual(byKey(resource), { known: { stringValue: 'a' }, late: { stringValue: 'b' } });
  }
});

test('a script that simply ends keeps its asynchronous resource attributes', async (t) => {
  const directory = scratch(t);
  await runScript(({ Sink, endSpans, resourceFromAttributes, tracing }, outputDirectory) => {
    const late = require('node:timers/promises').setTimeout(50, 'yes');
    const resource = resourceFromAttributes({ late });
    endSpans(tracing(new Sink({ outputDirectory }).spanProcessor(), { resource }).tracer, 1);
  }, directory);
  assert.deepEqual(byKey(spansIn(directory)[0].resource), { late: { stringValue: 'yes' } });
});

test('shutdown gives up on a resource that has not settled in ten seconds', async (t) => {
  const sink = new Sink({ outputDirectory: scratch(t) });
  const resource = resourceFromAttributes({ never: new Promise(() => {}) });
  endSpans(tracing(sink.spanProcessor(), { resource }).tracer, 2);
  const later = performance.now() + 10_000;
  t.mock.method(performance, 'now', () => later);
  await sink.shutdown();
  assert.deepEqual(namesIn(sink.paths[0]), numbered(2));
});
