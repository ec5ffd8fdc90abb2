'use strict';

const assert = require('node:assert/strict');
const { readdirSync } = require('node:fs');
const { dirname, join } = require('node:path');
const { test } = require('node:test');
const { pathToFileURL } = require('node:url');

const { FileSpanExporter, Sink } = require('spansink');

const cases = require('../../tests/option-cases.json');
const { byKey, endSpans, receiver, scratch, spansIn, tracing } = require('./support');

const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

function respell(options) {
  const entries = Object.entries(options);
  return Object.fromEntries(
    entries.map(([name, value]) => [camelCase(name), name === 'tls' ? respell(value) : value]),
  );
}

function enterScratch(t) {
  t.after(() => process.chdir(__dirname));
  process.chdir(scratch(t));
}

test('every shared accepted case opens', async (t) => {
  assert.ok(cases.accepted.length > 0);
  for (const { options } of cases.accepted) {
    enterScratch(t);
    const sink = new Sink(respell(options));
    assert.equal(sink.stats().length, 1);
    await sink.shutdown();
  }
});

test('every shared refused case names its options in camelCase and creates nothing', (t) => {
  enterScratch(t);
  assert.ok(cases.refused.length > 0);
  for (const { name, options, names } of cases.refused) {
    const isRight = ({ code, message }) =>
      code === 'ERR_SPANSINK_CONFIG' &&
      names.every((option) => message.includes(camelCase(option))) &&
      !message.includes(cases.secret);
    assert.throws(() => new Sink(respell(options)), isRight, name);
  }
  assert.deepEqual(readdirSync('.'), []);
});

test("camelCase applies to option names and never to users' keys", async (t) => {
  const outputDirectory = scratch(t);
  const { endpoint, headers } = await receiver(t);
  const resourceAttributes = { snake_key: 'a', camelKey: 'b', outputDirectory: 'c' };
  const sink = new Sink([
    { outputDirectory, resourceAttributes },
    { endpoint, headers: { x_team: 'evals', xRun: '7' } },
  ]);
  endSpans(tracing(sink.spanProcessor()).tracer, 1);
  await sink.shutdown();
  const keys = Object.keys(byKey(spansIn(outputDirectory)[0].resource));
  assert.deepEqual(keys.sort(), ['camelKey', 'outputDirectory', 'service.name', 'snake_key']);
  assert.deepEqual([headers[0].x_team, headers[0].xrun], ['evals', '7']);
});

test("an option in TOML's spelling is refused, with Node's", (t) => {
  const options = { outputDirectory: scratch(t), service_name: 'agent' };
  assert.throws(() => new Sink(options), /service_name.*serviceName/);
});

test('a value that JSON would drop or change is refused by name', (t) => {
  const outputDirectory = scratch(t);
  const odd = {
    maxQueueSize: NaN,
    scheduledDelayMillis: Infinity,
    maxExportBatchSize: 8n,
    filename: () => 'a.jsonl',
    resourceAttributes: new Map([['a', 'b']]),
    serviceVersion: new Date(),
    serviceName: Symbol('agent'),
  };
  for (const [name, value] of Object.entries(odd)) {
    const refusal = { code: 'ERR_SPANSINK_CONFIG', message: new RegExp(name) };
    assert.throws(() => new Sink({ outputDirectory, [name]: value }), refusal);
  }
  assert.deepEqual(readdirSync(outputDirectory), []);
});

test('anything but objects of options is refused', () => {
  for (const config of [undefined, null, 'traces', 3, [], [[]], new URL('file:///traces')]) {
    assert.throws(() => new Sink(config), { code: 'ERR_SPANSINK_CONFIG' });
  }
});

test('undefined counts as left out, and a file URL as its path', async (t) => {
  const directory = join(scratch(t), 'my traces');
  const sink = new Sink({ outputDirectory: pathToFileURL(directory), endpoint: undefined });
  assert.equal(dirname(sink.paths[0]), directory);
  await sink.shutdown();
});

test('an exporter takes file settings only', (t) => {
  const options = { outputDirectory: scratch(t), serviceName: 'a', timeoutMillis: 5 };
  assert.throws(() => new FileSpanExporter(options), /serviceName, timeoutMillis do not apply/);
});

test('a second configuration outside an array is refused, and nothing is opened', (t) => {
  const config = { outputDirectory: scratch(t) };
  const refusal = { code: 'ERR_SPANSINK_CONFIG', message: /but got 2 arguments/ };
  assert.throws(() => new Sink(config, config), refusal);
  assert.throws(() => new FileSpanExporter(config, config), refusal);
  assert.throws(() => Sink.fromPluginsToml('a.toml', 'b.toml'), refusal);
  assert.deepEqual(readdirSync(config.outputDirectory), []);
});
