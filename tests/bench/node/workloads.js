'use strict';

// Seeded spans, as the official SDK hands them to a processor.

const { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } = require('@opentelemetry/api');

const { collector, tracing } = require('../../../node/tests/support');
const { seeded } = require('../../../node/tests/support/random.js');

const PROSE = (
  'the |model |said |that |a |function |returns |results, |with |each |request |and |then |' +
  'checks |its |answer. |Please |explain |why |this |happens |"quoted" |done.\n|naïve |café |→ '
).split('|');
const CJK = ['模型', 'は回答を', '確認します。', '요청을 ', '处理中，', '東京', '\n'];
const ESCAPES = ['{"a":', '"b\\n"', '\n', '\t', '\\\\', '\u001b[0m', 'C:\\x', '}'];

const { below, hex, many, next, pick } = seeded(7);

function text(words, bytes) {
  const mean = Buffer.byteLength(words.join('')) / words.length;
  return many(Math.round(bytes / mean), () => pick(words)).join('');
}

function addTexts(span, words, bytes) {
  span.setAttribute('gen_ai.input.messages', text(words, bytes));
  span.setAttribute('gen_ai.output.messages', text(words, bytes));
}

function addAttributes(span, count) {
  many(count, (at) => span.setAttribute(`field.${at}`, at % 2 ? below(1e6) : text(PROSE, 20)));
}

function addEvents(span, count) {
  many(count, (index) => span.addEvent('chunk', { index, text: text(PROSE, 20) }));
}

const context = () => ({ traceId: hex(32), spanId: hex(16), traceFlags: 1 });

const TRAITS = [
  (span) => addTexts(span, pick([PROSE, CJK, ESCAPES]), below(8000)),
  (span) => addAttributes(span, below(60)),
  (span) => addEvents(span, below(12)),
  (span) => span.setStatus({ code: SpanStatusCode.ERROR, message: text(PROSE, 200) }),
  (span) => span.addLink({ context: context() }),
  (span) => span.setAttribute('embedding', many(64, next)),
  () => {},
  () => {},
];

const WORKLOADS = [
  { name: 'small', count: 40_960 },
  { name: 'llm', count: 4096, extend: (span) => addTexts(span, PROSE, 4096) },
  { name: 'mixed', count: 6144, scopes: 5, extend: (span) => pick(TRAITS)(span) },
  { name: '1 MB strings', count: 16, extend: (span) => span.setAttribute('a', text(PROSE, 1e6)) },
  { name: '500 attributes', count: 512, extend: (span) => addAttributes(span, 492) },
  { name: '100 events', count: 768, extend: (span) => addEvents(span, 100) },
  { name: '200 scopes', count: 20_480, scopes: 200 },
  { name: 'CJK text', count: 2048, extend: (span) => addTexts(span, CJK, 4096) },
  { name: 'escape-heavy text', count: 1536, extend: (span) => addTexts(span, ESCAPES, 4096) },
  { name: 'one span', count: 1 },
];

function makeSpans({ count, scopes = 1, extend }) {
  const kept = collector();
  const { provider } = tracing(kept, { spanLimits: { attributeCountLimit: 500 } });
  const parent = trace.setSpanContext(ROOT_CONTEXT, context());
  for (let step = 0; step < count; step++) {
    const attributes = {
      'gen_ai.operation.name': 'chat',
      'gen_ai.request.model': 'demo-model',
      'gen_ai.response.id': `response-${hex(12)}`,
      'gen_ai.usage.input_tokens': below(9000),
      'gen_ai.usage.output_tokens': below(900),
      'gen_ai.request.temperature': next(),
      'gen_ai.request.stream': next() < 0.5,
      step,
    };
    const tracer = provider.getTracer(`library-${below(scopes)}`, '1.0');
    const span = tracer.startSpan('chat demo-model', { kind: SpanKind.CLIENT, attributes }, parent);
    extend?.(span);
    span.end();
  }
  return kept.spans;
}

module.exports = { WORKLOADS, makeSpans };
