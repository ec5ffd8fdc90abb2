'use strict';

const { Holds } = require('./holds.js');
const { pushSpan } = require('./spans.js');

/** @import { Feed } from './feed.js' */
/** @import * as native from './native.js' */
/** @import { SdkSpan } from '../types/sdk.js' */

const ignore = () => {};

// Left to itself, a collected sink would wait for the disk on the event loop. The core has
// written any loss to standard error, and nobody else is left to tell.
/** @type {FinalizationRegistry<{ sink: native.Sink, feed?: Feed }>} */
const forgotten = new FinalizationRegistry(({ sink, feed }) => {
  feed?.close();
  const shutDown = async () => sink.startShutdown().wait();
  const keepUntilThen = () => sink;
  shutDown().then(keepUntilThen, keepUntilThen);
});

/** An open sink, shared by its public handle and its processors. */
class Channel {
  #feed;
  #holds;
  /** @type {Promise<unknown>} */
  #lastWait = Promise.resolve();

  /**
   * @param {native.Sink} sink
   * @param {Feed} [feed]
   */
  constructor(sink, feed) {
    this.#feed = feed;
    this.sink = sink;
    this.#holds = new Holds(sink);
    // The holds outlive this object for as long as they have spans.
    forgotten.register(this.#holds, { sink, feed });
  }

  /** @param {SdkSpan} span */
  push(span) {
    pushSpan(this.sink, span, this.#holds);
  }

  /**
   * Starts a flush once Relay has handed over its events and no span is held back, and waits for it.
   * @param {'startFlush' | 'startFinalFlush' | 'startShutdown'} start
   */
  async flush(start) {
    try {
      const drained = this.#feed?.drained();
      if (drained) await drained;
    } finally {
      const released = this.#holds.released();
      if (released) await released;
      if (start === 'startShutdown') this.#feed?.close();
      await this.wait(this.sink[start]());
    }
  }

  /**
   * Waits take turns, so that a sink never occupies more than one thread of Node's small pool.
   * @param {native.Flush} flush
   */
  async wait(flush) {
    const outcome = this.#lastWait.then(() => flush.wait());
    this.#lastWait = outcome.catch(ignore);
    await outcome;
  }
}

exports.Channel = Channel;
