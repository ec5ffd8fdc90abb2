'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');

const { ExportResultCode } = require('@opentelemetry/core');
const sdk = require('@opentelemetry/sdk-trace');
const base = require('@opentelemetry/sdk-trace-base');
const { FileSpanExporter } = require('spansink');

const {
  collector,
  endSpans,
  namesIn,
  numbered,
  runScript,
  scratch,
  tracing,
} = require('./support');

const exported = (exporter, spans) => new Promise((resolve) => exporter.export(spans, resolve));

function finishedSpans(count) {
  const kept = collector();
  endSpans(tracing(kept).tracer, count);
  return kept.spans;
}

const processors = {
  "sdk-trace's batch processor": (exporter) => new sdk.BatchSpanProcessor({ exporter }),
  "sdk-trace's simple processor": (exporter) => new sdk.SimpleSpanProcessor({ exporter }),
  "sdk-trace-base's batch processor": (exporter) => new base.BatchSpanProcessor(exporter),
  "sdk-trace-base's simple processor": (exporter) => new base.SimpleSpanProcessor(exporter),
};
for (const [name, make] of Object.entries(processors)) {
  test(`shutdown under ${name} leaves every span on disk, in order`, async (t) => {
    const exporter = new FileSpanExporter({ outputDirectory: scratch(t), format: 'proto' });
    const { provider, tracer } = tracing(make(exporter));
    endSpans(tracer, 1500);
    await provider.shutdown();
    assert.deepEqual(namesIn(exporter.path), numbered(1500));
  });
}

test('an export succeeds only once its spans are in the file', async (t) => {
  const exporter = new FileSpanExporter({ outputDirectory: scratch(t) });
  assert.deepEqual(await exported(exporter, []), { code: ExportResultCode.SUCCESS });
  assert.deepEqual(await exported(exporter, finishedSpans(3)), { code: ExportResultCode.SUCCESS });
  assert.deepEqual(namesIn(exporter.path), numbered(3));
  await exporter.shutdown();
});

test('a bad span fails its export and shutdown, and the rest of its batch is kept', async (t) => {
  const exporter = new FileSpanExporter({ outputDirectory: scratch(t) });
  const [first, second] = finishedSpans(2);
  const { code, error } = await exported(exporter, [first, null, second]);
  assert.deepEqual([code, error.code], [ExportResultCode.FAILED, 'ERR_SPANSINK_LOST']);
  assert.equal((await exported(exporter, [first])).code, ExportResultCode.SUCCESS);
  await assert.rejects(exporter.shutdown(), /1 span lost/);
  assert.deepEqual(namesIn(exporter.path), ['0', '1', '0']);
});

test('an export never throws: after shutdown or without a list, it fails', async (t) => {
  const exporter = new FileSpanExporter({ outputDirectory: scratch(t) });
  assert.equal((await exported(exporter, undefined)).code, ExportResultCode.FAILED);
  await exporter.shutdown();
  assert.match((await exported(exporter, finishedSpans(1))).error.message, /already shut down/);
});

test('exports that are under way survive process.exit()', async (t) => {
  const directory = scratch(t);
  await runScript(({ FileSpanExporter, endSpans, tracing }, outputDirectory) => {
    const { SimpleSpanProcessor } = require('@opentelemetry/sdk-trace');
    const exporter = new FileSpanExporter({ outputDirectory });
    endSpans(tracing(new SimpleSpanProcessor({ exporter })).tracer, 50);
    process.exit();
  }, directory);
  assert.deepEqual(namesIn(directory), numbered(50));
});
