'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');

const { ROOT_CONTEXT, trace } = require('@opentelemetry/api');
const { TraceState } = require('@opentelemetry/core');
const { ProtobufTraceSerializer } = require('@opentelemetry/otlp-transformer');
const { Sink } = require('spansink');

const support = require('./support');
const { decodeRequest } = require('./support/decode.js');
const { seeded } = require('./support/random.js');

const { FORMATS, byKey, collector, resourceFromAttributes, scratch, spansIn, tracing } = support;

const PIECES = [
  'a',
  'key',
  ' ',
  '"',
  '\\',
  '\n',
  '\0',
  'é',
  '東',
  '🙂',
  '\u2028',
  '\ud800',
  '\udc00',
];
const NUMBERS = [0, -1, 1.5, 2 ** 53, 2 ** 60, -(2 ** 63), 2 ** 63, 1e21, 5e-324, NaN, -Infinity];

const byId = (spans) => new Map(spans.map((span) => [span.spanId, span]));

/** Runs `work`, requires the same spans in both formats, and gives them. */
async function written(t, work, options) {
  const outputDirectory = scratch(t);
  const sink = new Sink(FORMATS.map((format) => ({ outputDirectory, format })));
  const [processor, kept] = [sink.spanProcessor(), collector()];
  work({ ...tracing([processor, kept], options), processor });
  await sink.shutdown();
  const [json, proto] = sink.paths.map(spansIn);
  assert.deepEqual(byId(json), byId(proto));
  return { spans: proto, kept: kept.spans };
}

async function writtenAttributes(t, attributes) {
  const { spans } = await written(t, ({ tracer }) => tracer.startSpan('a', { attributes }).end());
  return byKey(spans[0]);
}

function endRandomSpan(provider, { below, pick, many, hex, next }) {
  const text = () => many(pick([0, 1, 3, 9, 70]), () => pick(PIECES)).join('');
  const scalar = () => pick([text, () => pick(NUMBERS), next, () => next() < 0.5]);
  const array = (make) => many(below(4), () => (below(5) ? make() : null));
  const value = () => (below(4) ? scalar()() : array(scalar()));
  const attributes = () => Object.fromEntries(many(below(8), (at) => [at + text(), value()]));
  const time = () => [below(2 ** 32), below(1e9)];
  const context = () => ({
    traceId: hex(32),
    spanId: hex(16),
    traceFlags: pick([1, 3]),
    isRemote: pick([true, false, undefined]),
    traceState: pick([undefined, new TraceState('a=1,b=2')]),
  });
  const scope = pick([['a'], ['b', '2.0'], ['c', '', { schemaUrl: 'https://example.com/1' }]]);
  const links = many(below(4), () => ({ context: context(), attributes: attributes() }));
  const options = { kind: below(5), startTime: time(), attributes: attributes(), links };
  const parent = below(3) ? trace.setSpanContext(ROOT_CONTEXT, context()) : ROOT_CONTEXT;
  const span = provider.getTracer(...scope).startSpan(text(), options, parent);
  many(below(4), () => span.addEvent(text(), attributes(), time()));
  span.setStatus({ code: below(3), message: text() });
  span.end(time());
}

test('random spans equal what the official protobuf serializer gives', async (t) => {
  const random = seeded(1);
  const attributes = { bytes: Uint8Array.of(0, 200), map: { a: [1, { b: null }] } };
  const resource = resourceFromAttributes(attributes, { schemaUrl: 'https://example.com/2' });
  const spanLimits = {
    attributeCountLimit: 6,
    eventCountLimit: 2,
    linkCountLimit: 2,
    attributePerEventCountLimit: 5,
    attributePerLinkCountLimit: 5,
  };
  const work = ({ provider }) => random.many(500, () => endRandomSpan(provider, random));
  const { spans, kept } = await written(t, work, { resource, spanLimits });
  const official = decodeRequest(Buffer.from(ProtobufTraceSerializer.serializeRequest(kept)));
  const ours = byId(spans);
  assert.deepEqual([ours.size, official.length], [500, 500]);
  for (const span of official) assert.deepEqual(ours.get(span.spanId), span);
});

test('lone surrogates become U+FFFD, and never pair up across strings', async (t) => {
  const attributes = { 'key\ud83d': '\ude42 and 🙂 and \ud83d', halves: ['\ud83d', '\ude42'] };
  const replaced = { stringValue: '\ufffd' };
  assert.deepEqual(await writtenAttributes(t, attributes), {
    'key\ufffd': { stringValue: '\ufffd and 🙂 and \ufffd' },
    halves: { arrayValue: { values: [replaced, replaced] } },
  });
});

test('NaN, infinities, 2**60 and 1e21 keep their values', async (t) => {
  const attributes = { nan: NaN, up: Infinity, down: -Infinity, big: 2 ** 60, huge: 1e21 };
  assert.deepEqual(await writtenAttributes(t, attributes), {
    nan: { doubleValue: NaN },
    up: { doubleValue: Infinity },
    down: { doubleValue: -Infinity },
    big: { intValue: '1152921504606846976' },
    huge: { doubleValue: 1e21 },
  });
});

test('holes in an array become empty values', async (t) => {
  const holes = Object.assign([], { 1: 7, 2: null, 3: undefined, length: 5 });
  assert.deepEqual(await writtenAttributes(t, { holes }), {
    holes: { arrayValue: { values: [{}, { intValue: '7' }, {}, {}, {}] } },
  });
});

test('a long string and a long array are kept whole', async (t) => {
  const [text, list] = ['aé東🙂'.repeat(200_000), Array.from({ length: 20_000 }, (_, at) => at)];
  const attributes = await writtenAttributes(t, { text, list, after: true });
  assert.ok(attributes.text.stringValue === text);
  assert.deepEqual(
    attributes.list.arrayValue.values.map(({ intValue }) => +intValue),
    list,
  );
  assert.deepEqual(attributes.after, { boolValue: true });
});

test('bigints, cycles and deep nesting cost no span', async (t) => {
  const cycle = { name: 'loop' };
  cycle.self = cycle;
  let deep = 'bottom';
  for (let level = 0; level < 100_000; level++) deep = [deep];
  const resource = resourceFromAttributes({ fits: 2n ** 63n - 1n, over: 2n ** 64n, cycle, deep });
  const { spans } = await written(t, ({ tracer }) => tracer.startSpan('a').end(), { resource });
  const values = byKey(spans[0].resource);
  assert.deepEqual(values.fits, { intValue: '9223372036854775807' });
  assert.deepEqual(values.over, { stringValue: '18446744073709551616' });
  assert.equal(values.cycle.kvlistValue.values[1].value.stringValue, '[Circular]');
  let [value, levels] = [values.deep, 0];
  for (; value.arrayValue; levels++) [value] = value.arrayValue.values;
  assert.deepEqual([levels, value.stringValue.slice(0, 3)], [24, '[[[']);
});

test('a name that is no string becomes one', async (t) => {
  const names = [7, undefined, Symbol('s'), Object.create(null)];
  const { spans } = await written(t, ({ tracer }) => names.map((n) => tracer.startSpan(n).end()));
  assert.deepEqual(
    spans.map((span) => span.name),
    ['7', 'undefined', 'Symbol(s)', '[Object: null prototype] {}'],
  );
});

test('a getter that ends another span spoils neither', async (t) => {
  const { spans } = await written(t, ({ tracer }) => {
    const outer = tracer.startSpan('outer');
    const get = () => (tracer.startSpan('inner').end(), 'late');
    Object.defineProperty(outer.attributes, 'lazy', { get, enumerable: true });
    outer.end();
  });
  assert.deepEqual(
    spans.map((span) => [span.name, byKey(span)]),
    [
      ['inner', {}],
      ['outer', { lazy: { stringValue: 'late' } }],
    ],
  );
});
