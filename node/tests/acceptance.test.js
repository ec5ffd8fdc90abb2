'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { dirname, join } = require('node:path');
const { test } = require('node:test');

const { Sink } = require('spansink');

const support = require('./support');

const { byKey, endSpans, namesIn, numbered, receiver, runScript } = support;
const { CORPUS, scratch, spansIn, tracing } = support;

const emitCase = (sink) => support.corpusEvents().forEach(sink.emit);

function outline(spans) {
  const outlines = spans.map((span) => {
    const { traceId, parentSpanId, name, kind, startTimeUnixNano, endTimeUnixNano } = span;
    const fields = [traceId, parentSpanId, name, kind, startTimeUnixNano, endTimeUnixNano];
    return [span.spanId, [...fields, byKey(span)]];
  });
  return Object.fromEntries(outlines);
}

test('projected spans are written in both formats', async (t) => {
  for (const type of ['full', 'gen_ai', 'openinference']) {
    const outputDirectory = scratch(t);
    const sink = new Sink(support.FORMATS.map((format) => ({ outputDirectory, type, format })));
    emitCase(sink);
    await sink.shutdown();
    const relays = spansIn(join(CORPUS, 'expected', `${type}.jsonl`));
    assert.ok(relays.length > 1);
    for (const path of sink.paths) assert.deepEqual(outline(spansIn(path)), outline(relays));
  }
});

test('a plugins.toml stays byte for byte, and writes the bytes that its options do', async (t) => {
  const directory = scratch(t);
  const path = join(directory, 'plugins.toml');
  const relays = fs.readFileSync(join(CORPUS, 'plugins.toml'), 'utf8');
  const edited = relays.replaceAll('"out"', `'${directory}/out'   # ours`);
  const bytes = Buffer.from(`\ufeff# Saved on Windows\n${edited}`.replaceAll('\n', '\r\n'));
  fs.writeFileSync(path, bytes);
  const sink = Sink.fromPluginsToml(path);
  emitCase(sink);
  await sink.shutdown();
  assert.equal(sink.paths.length, 3);
  for (const [index, type] of ['full', 'gen_ai', 'openinference'].entries()) {
    const same = new Sink({ outputDirectory: directory, type, serviceName: 'corpus' });
    emitCase(same);
    await same.shutdown();
    const expected = join(CORPUS, 'expected', `${type}.jsonl`);
    assert.deepEqual(outline(spansIn(sink.paths[index])), outline(spansIn(expected)));
    assert.deepEqual(fs.readFileSync(same.paths[0]), fs.readFileSync(sink.paths[index]));
  }
  assert.deepEqual(fs.readFileSync(path), bytes);
});

test('endpoints and file sinks get the same spans', async (t) => {
  const outputDirectory = scratch(t);
  const { endpoint, spans } = await receiver(t);
  const sink = new Sink([{ outputDirectory }, { endpoint, timeoutMillis: 30_000 }]);
  endSpans(tracing(sink.spanProcessor()).tracer, 1500);
  emitCase(sink);
  await sink.shutdown();
  assert.ok(spans.length > 1500);
  assert.deepEqual(outline(spans), outline(spansIn(outputDirectory)));
});

test('endpoint-only options are refused by name', (t) => {
  const outputDirectory = scratch(t);
  const options = {
    endpoint: 'http://127.0.0.1:0',
    transport: 'grpc',
    timeoutMillis: 5,
    headers: { a: 'b' },
    headerEnv: { a: 'B' },
  };
  for (const [name, value] of Object.entries(options)) {
    assert.throws(() => new Sink({ outputDirectory, [name]: value }), {
      code: 'ERR_SPANSINK_CONFIG',
      message: new RegExp(`^${name} does not apply to a file sink destination`),
    });
  }
  assert.deepEqual(fs.readdirSync(outputDirectory), []);
});

test('output is owner-only under any umask', async (t) => {
  const umask = process.umask(0);
  t.after(() => process.umask(umask));
  const sink = new Sink({ outputDirectory: join(scratch(t), 'a/b') });
  await sink.shutdown();
  const [path] = sink.paths;
  const modes = [path, dirname(path), dirname(dirname(path))].map((at) => fs.statSync(at).mode);
  assert.deepEqual(modes, [0o100600, 0o40700, 0o40700]);
});

test('output is confined to its directory', (t) => {
  const directory = scratch(t);
  const [outputDirectory, outside] = [join(directory, 'out'), join(directory, 'outside.jsonl')];
  fs.mkdirSync(outputDirectory);
  fs.writeFileSync(outside, 'kept');
  fs.symlinkSync(outside, join(outputDirectory, 'soft.jsonl'));
  fs.linkSync(outside, join(outputDirectory, 'hard.jsonl'));
  for (const filename of ['../outside.jsonl', outside, 'soft.jsonl', 'hard.jsonl']) {
    const open = () => new Sink({ outputDirectory, filename, mode: 'overwrite' });
    assert.throws(open, { code: /^ERR_SPANSINK_(CONFIG|IO)$/ });
  }
  assert.equal(fs.readFileSync(outside, 'utf8'), 'kept');
});

test('output is durable once flush resolves', async (t) => {
  const outputDirectory = scratch(t);
  const { signal } = await runScript(async ({ Sink, endSpans, tracing }, outputDirectory) => {
    const sink = new Sink({ outputDirectory, scheduledDelayMillis: 3_600_000 });
    endSpans(tracing(sink.spanProcessor()).tracer, 700);
    await sink.flush();
    process.kill(process.pid, 'SIGKILL');
  }, outputDirectory);
  assert.equal(signal, 'SIGKILL');
  assert.deepEqual(namesIn(outputDirectory), numbered(700));
});

test('two sinks on one path are rejected', async (t) => {
  const config = { outputDirectory: scratch(t), filename: 'run.jsonl' };
  assert.throws(() => new Sink([config, config]), /destination 0 and destination 1 both write/);
  const first = new Sink(config);
  assert.throws(() => new Sink(config), { code: 'ERR_SPANSINK_LOCKED', message: /run\.jsonl/ });
  await first.shutdown();
  await new Sink(config).shutdown();
});
