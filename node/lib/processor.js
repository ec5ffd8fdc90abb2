'use strict';

const { noteStart } = require('./spans.js');

/** @import { Channel } from './channel.js' */
/** @import { Context, SdkSpan } from '../types/sdk.js' */

const SAMPLED = 1;

/** The SDK's `SpanProcessor` over a sink. */
class SinkSpanProcessor {
  #channel;

  /** @param {Channel} channel */
  constructor(channel) {
    this.#channel = channel;
  }

  /**
   * @param {SdkSpan} span
   * @param {Context} parentContext
   */
  onStart(span, parentContext) {
    noteStart(span, parentContext);
  }

  /** @param {SdkSpan} span */
  onEnd(span) {
    if (span.spanContext().traceFlags & SAMPLED) this.#channel.push(span);
  }

  forceFlush() {
    return this.#channel.flush('startFlush');
  }

  shutdown() {
    return this.#channel.flush('startFinalFlush');
  }
}

module.exports = { SinkSpanProcessor };
