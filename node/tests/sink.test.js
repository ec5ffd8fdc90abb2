'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const { join } = require('node:path');
const { test } = require('node:test');

const { SamplingDecision } = require('@opentelemetry/sdk-trace');
const serializers = require('@opentelemetry/otlp-transformer');
const { ROOT_CONTEXT, trace } = require('@opentelemetry/api');
const { Sink, read } = require('spansink');

const support = require('./support');

const { collector, endSpans, namesIn, numbered, program, receiver, runScript } = support;
const { scratch, spansIn, start, tracing } = support;

test('stats count the spans of each destination', async (t) => {
  const outputDirectory = scratch(t);
  const sink = new Sink([{ outputDirectory }, { outputDirectory, format: 'proto' }]);
  endSpans(tracing(sink.spanProcessor()).tracer, 3);
  await sink.flush();
  const counts = { accepted: 3, delivered: 3, lost: 0 };
  assert.deepEqual(
    sink.stats(),
    sink.paths.map((destination) => ({ destination, ...counts })),
  );
  assert.match(sink.paths.join(), /\.jsonl,.*\.otlp\.pb$/);
  await sink.shutdown();
});

test('write takes an encoded request in either encoding, and refuses anything else', async (t) => {
  const kept = collector();
  endSpans(tracing(kept).tracer, 2);
  const sink = new Sink({ outputDirectory: scratch(t) });
  sink.write(serializers.ProtobufTraceSerializer.serializeRequest(kept.spans));
  sink.write(serializers.JsonTraceSerializer.serializeRequest(kept.spans));
  sink.write(new Uint8Array());
  for (const request of [Buffer.from('not OTLP'), '{}', undefined, new Float64Array(2)]) {
    assert.throws(() => sink.write(request), { code: 'ERR_SPANSINK_INPUT' });
  }
  await sink.shutdown();
  assert.deepEqual(namesIn(sink.paths[0]), ['0', '1', '0', '1']);
});

test('a failed write rejects the next flush and every shutdown, with count and cause', async (t) => {
  const main = async ({ Sink, tracing }, outputDirectory) => {
    const sink = new Sink({ outputDirectory });
    const { provider, tracer } = tracing(sink.spanProcessor());
    const report = (promise) =>
      promise.then(
        () => console.log('fine'),
        (error) => console.log(error.code, error.message),
      );
    tracer.startSpan('large', { attributes: { text: 'x'.repeat(1e6) } }).end();
    await report(sink.flush());
    tracer.startSpan('small').end();
    await report(sink.flush());
    await report(provider.shutdown());
    await report(sink.shutdown());
    console.log(sink.stats()[0].firstCause);
  };
  const directory = scratch(t);
  const limited = ['-c', 'ulimit -f 64; exec "$@"', 'sh', process.execPath, '-e'];
  const { stdout } = await start('sh', [...limited, program(main, directory)]).ended;
  const lost = 'ERR_SPANSINK_LOST 1 span lost .*too large.*\n';
  assert.match(stdout, new RegExp(`^${lost}fine\n${lost}${lost}cannot .*too large.*\n$`));
  assert.deepEqual(namesIn(directory), ['small']);
});

test('a span that cannot be converted is reported, and costs no other', async (t) => {
  const sink = new Sink({ outputDirectory: scratch(t) });
  const idGenerator = { generateTraceId: () => 'not hex', generateSpanId: () => 'ab'.repeat(8) };
  tracing(sink.spanProcessor(), { idGenerator }).tracer.startSpan('bad').end();
  tracing(sink.spanProcessor()).tracer.startSpan('good').end();
  const message = /^1 span lost .*"bad": its trace id "not hex" is not 16 bytes/;
  await assert.rejects(sink.flush(), { code: 'ERR_SPANSINK_LOST', message });
  assert.deepEqual(namesIn(sink.paths[0]), ['good']);
});

test('a link with unusable ids is counted as dropped, and its span is kept', async (t) => {
  const sink = new Sink({ outputDirectory: scratch(t) });
  const good = { traceId: 'cd'.repeat(16), spanId: 'ab'.repeat(8), traceFlags: 1 };
  const contexts = [
    { ...good, traceId: 'z'.repeat(32) },
    undefined,
    { ...good, spanId: 'ab' },
    good,
  ];
  const links = contexts.map((context) => ({ context, attributes: { a: 1 } }));
  tracing(sink.spanProcessor()).tracer.startSpan('linked', { links }).end();
  await sink.shutdown();
  const [span] = (await read(sink.paths)).spans;
  assert.deepEqual(
    [span.links.map((link) => link.spanId), span.droppedLinksCount],
    [[good.spanId], 3],
  );
});

test('a span past the size limit is reported, with the limit', async (t) => {
  const sink = new Sink({ outputDirectory: scratch(t) });
  const attributes = { text: 'x'.repeat(2 ** 28) };
  tracing(sink.spanProcessor()).tracer.startSpan('huge', { attributes }).end();
  await assert.rejects(sink.shutdown(), /1 span lost .*"huge".*limit of 256 MiB/);
});

test('a span that ends after shutdown throws nothing and is reported as lost', async (t) => {
  const sink = new Sink({ outputDirectory: scratch(t) });
  const { tracer } = tracing(sink.spanProcessor());
  await Promise.all([sink.shutdown(), sink.shutdown()]);
  endSpans(tracer, 2);
  await assert.rejects(sink.shutdown(), /2 spans lost .*already shut down/);
});

test("a provider's shutdown leaves the sink open for another", async (t) => {
  const sink = new Sink({ outputDirectory: scratch(t) });
  for (const count of [1, 2]) {
    const { provider, tracer } = tracing(sink.spanProcessor());
    endSpans(tracer, 1);
    await provider.shutdown();
    assert.equal(spansIn(sink.paths[0]).length, count);
  }
  await sink.shutdown();
});

test('spans that are recorded but not sampled are left out', async (t) => {
  const sink = new Sink({ outputDirectory: scratch(t) });
  const { RECORD, RECORD_AND_SAMPLED } = SamplingDecision;
  const shouldSample = (_, __, name) => ({ decision: name === '1' ? RECORD_AND_SAMPLED : RECORD });
  endSpans(tracing(sink.spanProcessor(), { sampler: { shouldSample } }).tracer, 3);
  await sink.shutdown();
  assert.deepEqual(namesIn(sink.paths[0]), ['1']);
});

for (const sdk of ['@opentelemetry/sdk-trace-base', 'sdk-trace-base-v1']) {
  test(`the processor keeps parents and scopes under ${sdk}`, async (t) => {
    const sink = new Sink({ outputDirectory: scratch(t) });
    const { BasicTracerProvider } = require(sdk);
    const provider = new BasicTracerProvider({ spanProcessors: [sink.spanProcessor()] });
    const tracer = provider.getTracer('library');
    const root = tracer.startSpan('root');
    tracer.startSpan('child', {}, trace.setSpan(ROOT_CONTEXT, root)).end();
    root.end();
    await provider.forceFlush();
    const [child, parent] = spansIn(sink.paths[0]);
    assert.deepEqual([child.parentSpanId, child.scope.name], [parent.spanId, 'library']);
    await sink.shutdown();
  });

  test(`a remote parent is not taken for a missing one under ${sdk}`, async (t) => {
    const sink = new Sink({ outputDirectory: scratch(t) });
    const { BasicTracerProvider } = require(sdk);
    const provider = new BasicTracerProvider({ spanProcessors: [sink.spanProcessor()] });
    const parent = { traceId: 'cd'.repeat(16), spanId: 'ab'.repeat(8), traceFlags: 1 };
    const context = trace.setSpanContext(ROOT_CONTEXT, { ...parent, isRemote: true });
    provider.getTracer('library').startSpan('served', {}, context).end();
    await sink.shutdown();
    const { spans, problems } = await read(sink.paths);
    assert.deepEqual([spans[0].parentSpanId, spans[0].flags, problems], [parent.spanId, 0x301, []]);
  });
}

test("waiting flushes hold up neither the event loop nor Node's thread pool", async (t) => {
  let open;
  const { server, endpoint, spans } = await receiver(t, new Promise((resolve) => (open = resolve)));
  const sink = new Sink({ endpoint, timeoutMillis: 30_000 });
  endSpans(tracing(sink.spanProcessor()).tracer, 5);
  let settled = 0;
  const flushes = numbered(20).map(() => sink.flush().finally(() => settled++));
  await once(server, 'request');
  await fs.promises.stat(__filename);
  assert.equal(settled, 0);
  open();
  await Promise.all(flushes);
  assert.equal(spans.length, 5);
  await sink.shutdown();
});

test('a forgotten sink writes its spans and releases its file', async (t) => {
  const config = { outputDirectory: scratch(t), filename: 'run.jsonl' };
  const main = async ({ Sink, endSpans, resourceFromAttributes, tracing }, config) => {
    const { setTimeout } = require('node:timers/promises');
    const resource = resourceFromAttributes({ late: setTimeout(200, 'yes') });
    (() => endSpans(tracing(new Sink(config).spanProcessor(), { resource }).tracer, 3))();
    for (;;) {
      await setTimeout(20);
      globalThis.gc();
      try {
        return await new Sink(config).shutdown();
      } catch (error) {
        if (error.code !== 'ERR_SPANSINK_LOCKED') throw error;
      }
    }
  };
  const { status, stderr } = await runScript(main, config, ['--expose-gc']);
  assert.deepEqual([status, stderr], [0, '']);
  assert.deepEqual(namesIn(config.outputDirectory), numbered(3));
});

test('a plugins.toml that cannot be used names the place', (t) => {
  const path = join(scratch(t), 'plugins.toml');
  assert.throws(() => Sink.fromPluginsToml(path), /plugins\.toml.*No such file/);
  const entry = '[[components.config.opentelemetry.file_sinks]]\noutput_directory = "out"\n';
  fs.writeFileSync(path, `${entry}format = "xml"`);
  assert.throws(() => Sink.fromPluginsToml(path), /file_sinks\[0\]\.format/);
});

test('import gives what require gives', async () => {
  const { default: whole, ...named } = await import('spansink');
  for (const name of Object.keys(whole)) assert.equal(named[name], require('spansink')[name]);
  assert.deepEqual(Object.keys(whole), ['FileSpanExporter', 'Sink', 'read']);
});
