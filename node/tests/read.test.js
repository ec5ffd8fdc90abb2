'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { join } = require('node:path');
const { test } = require('node:test');
const { pathToFileURL } = require('node:url');

const { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } = require('@opentelemetry/api');
const { Sink, read } = require('spansink');

const support = require('./support');

const { FORMATS, endSpans, numbered, resourceFromAttributes, scratch, tracing } = support;

async function record(t, work, { format, ...options } = {}) {
  const sink = new Sink({ outputDirectory: scratch(t), format });
  work(tracing(sink.spanProcessor(), options).tracer);
  await sink.shutdown();
  return sink.paths[0];
}

const under = (parent) => trace.setSpan(ROOT_CONTEXT, parent);

for (const format of FORMATS) {
  test(`every field of a span reads back from ${format}`, async (t) => {
    const attributes = { text: 'é🙂', empty: '', nan: NaN, safe: 2 ** 53 - 1, list: [true, null] };
    const nested = JSON.parse('{"__proto__": {"polluted": 1.5}}');
    const resource = { 'service.name': 'a', big: 2n ** 53n, bytes: Buffer.of(0, 255), nested };
    const link = { traceId: 'ab'.repeat(16), spanId: 'cd'.repeat(8) };
    const links = [{ context: { ...link, traceFlags: 1 }, attributes: { why: 'cause' } }];
    let context;
    const work = (tracer) => {
      const options = { kind: SpanKind.CLIENT, startTime: [1_800_000_000, 1], attributes, links };
      const span = tracer
        .startSpan('call', options)
        .addEvent('retry', { n: 2 }, [1_800_000_000, 2]);
      span.setStatus({ code: SpanStatusCode.ERROR, message: 'late' }).end([1_800_000_005, 3]);
      context = span.spanContext();
    };
    const file = await record(t, work, { format, resource: resourceFromAttributes(resource) });
    assert.deepEqual((await read(file)).spans, [
      {
        traceId: context.traceId,
        spanId: context.spanId,
        parentSpanId: null,
        name: 'call',
        kind: 'client',
        startTimeUnixNano: 1_800_000_000_000_000_001n,
        endTimeUnixNano: 1_800_000_005_000_000_003n,
        durationNano: 5_000_000_002n,
        status: 'error',
        statusMessage: 'late',
        attributes,
        events: [{ name: 'retry', timeUnixNano: 1_800_000_000_000_000_002n, attributes: { n: 2 } }],
        links: [{ ...link, traceState: '', attributes: { why: 'cause' } }],
        traceState: '',
        flags: 0x100 | context.traceFlags,
        droppedAttributesCount: 0,
        droppedEventsCount: 0,
        droppedLinksCount: 0,
        serviceName: 'a',
        resource,
        scope: { name: 'tests', version: '1.0', attributes: {} },
        file,
        depth: 0,
        parent: null,
        children: [],
      },
    ]);
  });
}

test('a trace has its tree, calls, errors and tokens', async (t) => {
  const file = await record(t, (tracer) => {
    const root = tracer.startSpan('agent', { startTime: [1, 0] });
    const child = (name, second, attributes) =>
      tracer.startSpan(name, { startTime: [second, 0], attributes }, under(root));
    const tool = child('tool', 3, {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': 'search',
      'gen_ai.tool.call.id': 'call_1',
      'gen_ai.tool.call.arguments': '{"snake_key": 9007199254740993}',
      'gen_ai.tool.call.result': '[0.5]',
    });
    tool.setStatus({ code: SpanStatusCode.ERROR, message: 'late' }).end([4, 0]);
    child('chat', 2, {
      'gen_ai.operation.name': 'chat',
      'gen_ai.request.model': 'small',
      'gen_ai.usage.input_tokens': 10,
      'gen_ai.usage.output_tokens': 4,
    }).end([3, 0]);
    root.end([5, 0]);
  });
  const { spans, traces, complete } = await read(pathToFileURL(file));
  const [tool, chat, root] = spans;
  const tokens = { inputTokens: 10, outputTokens: 4, totalTokens: 14 };
  const usage = { ...tokens, cacheReadTokens: 0, cacheWriteTokens: 0 };
  const call = { name: 'search', callId: 'call_1', arguments: { snake_key: 9007199254740993n } };
  assert.deepEqual(traces, [
    {
      traceId: root.traceId,
      roots: [root],
      spans: [root, chat, tool],
      startTimeUnixNano: 1_000_000_000n,
      endTimeUnixNano: 5_000_000_000n,
      toolCalls: [{ ...call, span: tool, result: [0.5], error: 'late' }],
      llmCalls: [{ span: chat, model: 'small', usage, error: null }],
      errors: [tool],
      usage,
    },
  ]);
  assert.deepEqual([root.children, tool.parent, tool.depth], [[chat, tool], root, 1]);
  assert.equal(complete, true);
});

test('problems say what is missing and where', async (t) => {
  const work = (tracer) => tracer.startSpan('orphan', {}, under(tracer.startSpan('open'))).end();
  const path = await record(t, work);
  const { size } = fs.statSync(path);
  fs.appendFileSync(path, '{"resourceSpans":[');
  const { spans, problems, complete } = await read(path);
  const { message, ...torn } = problems[0];
  const place = { path, line: 2, offset: size };
  assert.deepEqual(torn, { kind: 'torn_tail', ...place, traceId: null, spanId: null });
  assert.ok(message.length > 0);
  const orphan = problems.find(({ kind }) => kind === 'missing_parent');
  assert.deepEqual([orphan.traceId, orphan.spanId], [spans[0].traceId, spans[0].spanId]);
  assert.equal(complete, false);
});

test('several large files read as one run', async (t) => {
  const write = (format) => record(t, (tracer) => endSpans(tracer, 4000), { format });
  const { spans, traces } = await read(await Promise.all(FORMATS.map(write)));
  assert.deepEqual(
    spans.map((span) => span.name),
    [...numbered(4000), ...numbered(4000)],
  );
  assert.equal(traces.length, 8000);
  assert.ok(traces.every(({ traceId, roots }) => roots[0].traceId === traceId));
});

test('what cannot be read rejects, and names the cause', async (t) => {
  const directory = scratch(t);
  const path = join(directory, 'run.jsonl');
  await assert.rejects(read(path), { code: 'ERR_SPANSINK_IO', message: /run\.jsonl.*No such/ });
  await assert.rejects(read(directory), /no trace files/);
  fs.writeFileSync(path, '{"name": "not a trace"}\n');
  await assert.rejects(read(path), { code: 'ERR_SPANSINK_INPUT', message: /run\.jsonl/ });
  for (const paths of [undefined, []]) {
    await assert.rejects(read(paths), { code: 'ERR_SPANSINK_INPUT' });
  }
});

test('a run lists the files and counts the records that it skipped', async (t) => {
  const file = await record(t, (tracer) => endSpans(tracer, 1));
  fs.appendFileSync(file, '{"resourceLogs":[{}]}\n');
  const notes = join(file, '..', 'notes.json');
  fs.writeFileSync(notes, '{"score":1}\n');
  const { spans, skippedFiles, skippedRecords } = await read(join(file, '..'));
  assert.deepEqual([spans.length, skippedFiles, skippedRecords], [1, [notes], 1]);
});

test('a second path outside an array is refused', async (t) => {
  const file = await record(t, (tracer) => endSpans(tracer, 1));
  await assert.rejects(read(file, file), { code: 'ERR_SPANSINK_INPUT', message: /one array/ });
});
