'use strict';

// Each N-API call costs about as much as a whole span should, so a span crosses in one call:
// its strings joined into one, and everything else in an array of numbers. `src/unpack.rs`
// reads them in the same order.

const { inspect } = require('node:util');
const { isUint8Array } = require('node:util/types');

const { tag } = require('./native.js');

/** @import { Attributes, Resource, Scope, SdkSpan, SpanContext, Time } from '../types/sdk.js' */

const { FALSE, TRUE, NUMBER, BIGINT, BYTES, ARRAY, MAP, EMPTY } = tag;

const HAS_IS_REMOTE = 0x100;
const IS_REMOTE = 0x200;
const USUAL_NUMBERS = 4096;
/** Keeps both sides' stacks small. The core turns what is deeper than 24 levels into text. */
const MAX_DEPTH = 128;

const { hasOwnProperty } = Object.prototype;

class Packer {
  numbers = new Float64Array(USUAL_NUMBERS);
  count = 0;
  text = '';
  /** @type {unknown[]} The arrays and maps around the value being packed. */
  ancestors = [];

  /**
   * @param {SdkSpan} span
   * @param {SpanContext | undefined} parent
   */
  span(span, parent) {
    this.string(span.name);
    this.context(span.spanContext(), !parent && span.parentSpanId ? 0 : remoteFlags(parent));
    this.string(parent?.spanId ?? span.parentSpanId ?? '');
    this.number(span.kind + 1);
    this.time(span.startTime);
    this.time(span.endTime);
    this.attributes(span.attributes);
    this.number(span.droppedAttributesCount);
    this.number(span.events.length);
    for (const event of span.events) {
      this.time(event.time);
      this.string(event.name);
      this.attributes(event.attributes);
      this.number(event.droppedAttributesCount ?? 0);
    }
    this.number(span.droppedEventsCount);
    this.number(span.droppedLinksCount);
    this.number(span.status.code);
    this.string(span.status.message ?? '');
    this.number(span.links.length);
    for (const link of span.links) {
      this.context(Object(link.context), remoteFlags(link.context));
      this.attributes(link.attributes);
      this.number(link.droppedAttributesCount ?? 0);
    }
  }

  /** @param {Resource} resource */
  resource(resource) {
    this.attributes(resource.attributes);
    this.string(resource.schemaUrl ?? '');
  }

  /** @param {Scope} scope */
  scope(scope) {
    this.string(scope.name ?? '');
    this.string(scope.version ?? '');
    this.attributes(scope.attributes);
    this.number(scope.droppedAttributesCount ?? 0);
    this.string(scope.schemaUrl ?? '');
  }

  /**
   * @param {SpanContext} context
   * @param {number} remoteFlags
   */
  context(context, remoteFlags) {
    this.string(context.traceId);
    this.string(context.spanId);
    this.string(context.traceState?.serialize() ?? '');
    this.number((context.traceFlags & 0xff) | remoteFlags);
  }

  /** @param {Attributes | undefined} attributes */
  attributes(attributes) {
    const countAt = this.count;
    let count = 0;
    this.number(0);
    for (const key in attributes) {
      if (hasOwnProperty.call(attributes, key)) {
        this.string(key);
        this.value(attributes[key]);
        count += 1;
      }
    }
    this.numbers[countAt] = count;
  }

  /** @param {unknown} value */
  value(value) {
    if (typeof value === 'string') {
      this.string(value);
    } else if (typeof value === 'number') {
      this.number(NUMBER);
      this.number(value);
    } else if (typeof value === 'boolean') {
      this.number(value ? TRUE : FALSE);
    } else if (typeof value === 'bigint') {
      this.number(BIGINT);
      this.string(value);
    } else if (typeof value === 'object' && value !== null) {
      this.object(value);
    } else {
      this.number(EMPTY);
    }
  }

  /** @param {object} value */
  object(value) {
    if (isUint8Array(value)) {
      this.number(BYTES);
      this.string(Buffer.from(value).toString('latin1'));
    } else if (this.ancestors.includes(value)) {
      this.string('[Circular]');
    } else if (this.ancestors.length === MAX_DEPTH) {
      this.string(inspect(value));
    } else {
      this.ancestors.push(value);
      if (Array.isArray(value)) {
        const { length } = value;
        this.number(ARRAY);
        this.number(length);
        for (let index = 0; index < length; index++) this.value(value[index]);
      } else {
        this.number(MAP);
        this.attributes(/** @type {Attributes} */ (value));
      }
      this.ancestors.pop();
    }
  }

  /** @param {Time} time */
  time(time) {
    this.number(time[0]);
    this.number(time[1]);
  }

  /** @param {unknown} value The SDK lets names and messages be anything. */
  string(value) {
    const text = typeof value === 'string' ? value : asText(value);
    this.number(text.length);
    this.text += text;
  }

  /** @param {number} value */
  number(value) {
    if (this.count === this.numbers.length) this.grow();
    this.numbers[this.count++] = value;
  }

  grow() {
    const numbers = new Float64Array(2 * this.count);
    numbers.set(this.numbers);
    this.numbers = numbers;
  }
}

/** @param {SpanContext | undefined} context */
function remoteFlags(context) {
  return HAS_IS_REMOTE | (context?.isRemote ? IS_REMOTE : 0);
}

/** @param {unknown} value */
function asText(value) {
  try {
    return String(value);
  } catch {
    return inspect(value);
  }
}

/** @type {Packer | undefined} Taken while in use, since a getter may end another span. */
let idle;

function takePacker() {
  const packer = idle ?? new Packer();
  idle = undefined;
  return packer;
}

/** @param {Packer} packer */
function returnPacker(packer) {
  packer.count = 0;
  packer.text = '';
  if (packer.numbers.length === USUAL_NUMBERS) idle = packer;
}

module.exports = { takePacker, returnPacker };
