'use strict';

// Hands the SDK's spans to the addon.

const native = require('./native.js');
const { originOf, settled } = require('./origins.js');
const { takePacker, returnPacker } = require('./pack.js');

/** @import { SpanTarget } from './native.js' */
/** @import { Context, Resource, SdkSpan, SpanContext } from '../types/sdk.js' */

/** Where every version of the API keeps a context's span. */
const SPAN_KEY = Symbol.for('OpenTelemetry Context Key SPAN');

/** @type {WeakMap<SdkSpan, SpanContext>} A span of SDK 1.x keeps only its parent's id. */
const parents = new WeakMap();

/**
 * Learns what would be too late to ask when the span ends.
 * @param {SdkSpan} span
 * @param {Context} context
 */
function noteStart(span, context) {
  if (span.resource.asyncAttributesPending) settled(span.resource);
  if (span.parentSpanId) parents.set(span, Object(context.getValue(SPAN_KEY)).spanContext?.());
}

/**
 * Never throws: a span that cannot be converted is counted as lost.
 * @param {native.Sink} sink
 * @param {SdkSpan} span
 * @param {{ targetFor(resource: Resource): SpanTarget }} [holds]
 */
function pushSpan(sink, span, holds) {
  try {
    const target = holds?.targetFor(span.resource) ?? sink;
    const origin = originOf(span);
    const packer = takePacker();
    packer.span(span, span.parentSpanId ? parents.get(span) : span.parentSpanContext);
    if (packer.text.length > native.MAX_TEXT_LENGTH) {
      throw new Error(`it is larger than the limit of ${native.MAX_TEXT_LENGTH >> 20} MiB`);
    }
    target.push(origin, packer.numbers, packer.count, packer.text);
    returnPacker(packer);
  } catch (error) {
    const name = typeof span?.name === 'string' ? span.name.slice(0, 80) : '';
    const reason = error instanceof Error ? error.message : 'it could not be read';
    sink.countLost(`cannot convert span ${JSON.stringify(name)}: ${reason}`);
  }
}

module.exports = { noteStart, pushSpan };
