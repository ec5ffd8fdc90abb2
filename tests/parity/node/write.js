'use strict';

// Writes the trace that ../README.md describes. Run `make node-develop` first.

const { createRequire } = require('node:module');

const fromPackage = createRequire(require.resolve('../../../node/package.json'));
const { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } = fromPackage('@opentelemetry/api');
const { resourceFromAttributes } = fromPackage('@opentelemetry/resources');
const { TracerProvider } = fromPackage('@opentelemetry/sdk-trace');
const { Sink } = fromPackage('spansink');

const [outputDirectory, format] = process.argv.slice(2);
const sink = new Sink({ outputDirectory, format });
const spanIds = ['1111111111111111', '2222222222222222'];
const tracer = new TracerProvider({
  resource: resourceFromAttributes({ 'service.name': 'parity' }),
  spanProcessors: [sink.spanProcessor()],
  idGenerator: {
    generateTraceId: () => '0102030405060708090a0b0c0d0e0f10',
    generateSpanId: () => spanIds.shift(),
  },
}).getTracer('parity', '1.0');

const root = tracer.startSpan('invoke_agent planner', {
  startTime: [1800000000, 1],
  attributes: {
    text: 'say "hi"\n東京 🙂',
    count: 42,
    ratio: 0.25,
    done: true,
    tags: ['a', 'b'],
    sizes: [1, 2],
  },
});
const cause = { traceId: 'aa'.repeat(16), spanId: 'bb'.repeat(8), traceFlags: 1, isRemote: true };
const child = tracer.startSpan(
  'execute_tool search',
  {
    kind: SpanKind.CLIENT,
    startTime: [1800000000, 250000000],
    attributes: { infinite: Infinity, empty: '' },
    links: [{ context: cause, attributes: { why: 'cause' } }],
  },
  trace.setSpan(ROOT_CONTEXT, root),
);
child.addEvent('retry', { attempt: 2 }, [1800000000, 500000000]);
child.setStatus({ code: SpanStatusCode.ERROR, message: 'timed out' });
child.end([1800000000, 750000000]);
root.setStatus({ code: SpanStatusCode.OK });
root.end([1800000002, 2]);

sink.shutdown();
