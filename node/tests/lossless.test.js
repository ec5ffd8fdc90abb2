'use strict';

const assert = require('node:assert/strict');
const { readFileSync } = require('node:fs');
const { test } = require('node:test');
const { setTimeout } = require('node:timers/promises');

const { Sink } = require('spansink');

const support = require('./support');

const { byKey, endSpans, namesIn, numbered, program, resourceFromAttributes } = support;
const { onSomeTry, runScript, scratch, spansIn, start, tracing } = support;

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
  ['while its resource is still pending', 'setInterval(() => {}, 1000)', true],
  ['when the loop has been busy since', 'for (;;);', false],
  ['when the loop has been too busy to settle the resource', 'for (;;);', true],
];
for (const [name, ending, isPending] of kills) {
  test(`kill -9 250 ms after a span ended loses nothing ${name}`, (t) =>
    onSomeTry(async () => {
      const outputDirectory = scratch(t);
      const source = program(endSpansThen, { outputDirectory, isPending, ending });
      const { child, ended, ready } = start(process.execPath, ['-e', source]);
      await ready;
      await setTimeout(250);
      child.kill('SIGKILL');
      assert.equal((await ended).signal, 'SIGKILL');
      assert.deepEqual(namesIn(outputDirectory), numbered(100));
    }));
}

const texts = (...values) => values.map((stringValue) => ({ stringValue }));

test('the first spans wait for asynchronous resource attributes, and keep their order', (t) =>
  onSomeTry(async () => {
    const sink = new Sink({ outputDirectory: scratch(t) });
    const failed = Promise.reject(new Error('no answer'));
    const resource = resourceFromAttributes({ known: 'a', late: setTimeout(20, 'b'), failed });
    const { provider, tracer } = tracing(sink.spanProcessor(), { resource });
    endSpans(tracer, 2);
    provider.getTracer('other').startSpan('2').end();
    await sink.flush();
    const scopes = spansIn(sink.paths[0]).map((span) => span.scope.name);
    tracer.startSpan('3').end();
    await sink.shutdown();
    assert.deepEqual(scopes, ['tests', 'tests', 'other']);
    assert.deepEqual(namesIn(sink.paths[0]), numbered(4));
    const [known, late] = texts('a', 'b');
    for (const span of spansIn(sink.paths[0])) {
      assert.deepEqual(byKey(span.resource), { known, late });
    }
  }));

test('a script that simply ends keeps its asynchronous resource attributes', (t) =>
  onSomeTry(async () => {
    const directory = scratch(t);
    await runScript(({ Sink, endSpans, resourceFromAttributes, tracing }, outputDirectory) => {
      const sink = new Sink({ outputDirectory });
      const late = require('node:timers/promises').setTimeout(20, 'yes');
      const resource = resourceFromAttributes({ late });
      endSpans(tracing(sink.spanProcessor(), { resource }).tracer, 1);
    }, directory);
    assert.deepEqual(byKey(spansIn(directory)[0].resource), { late: { stringValue: 'yes' } });
  }));

test('a span that outlives the detectors has their attributes, even at exit', async (t) => {
  const directory = scratch(t);
  await runScript(async ({ Sink, resourceFromAttributes, tracing }, outputDirectory) => {
    const resource = resourceFromAttributes({ late: Promise.resolve('yes') });
    const { tracer } = tracing(new Sink({ outputDirectory }).spanProcessor(), { resource });
    const span = tracer.startSpan('a');
    await new Promise(setImmediate);
    span.end();
    process.exit();
  }, directory);
  assert.deepEqual(byKey(spansIn(directory)[0].resource), { late: { stringValue: 'yes' } });
});

test('a slow detector holds back no span and no other attribute, and is named', async (t) => {
  const sink = new Sink({ outputDirectory: scratch(t) });
  let answer;
  const attributes = { slow: new Promise((it) => (answer = it)), quick: Promise.resolve('a') };
  const resource = resourceFromAttributes(attributes);
  const { tracer } = tracing(sink.spanProcessor(), { resource });
  const first = tracer.startSpan('before');
  await setTimeout();
  first.end();
  await sink.flush();
  answer('b');
  await setTimeout();
  tracer.startSpan('after').end();
  await sink.shutdown();
  const [quick, slow, key] = texts('a', 'b', 'slow');
  assert.deepEqual(
    spansIn(sink.paths[0]).map((span) => byKey(span.resource)),
    [
      { quick, 'spansink.pending_attributes': { arrayValue: { values: [key] } } },
      { quick, slow },
    ],
  );
});
