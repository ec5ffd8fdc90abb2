'use strict';

const { Channel } = require('./channel.js');
const native = require('./native.js');
const { optionsText } = require('./options.js');
const { SinkSpanProcessor } = require('./processor.js');

/** @import { OpenTelemetryConfig } from '../types/index.js' */

class Sink {
  #channel;

  /** @param {OpenTelemetryConfig | readonly OpenTelemetryConfig[] | native.Sink} config */
  constructor(config) {
    const sink = config instanceof native.Sink ? config : native.open(optionsText(config));
    this.#channel = new Channel(sink);
  }

  get paths() {
    return this.#channel.sink.paths();
  }

  spanProcessor() {
    return new SinkSpanProcessor(this.#channel);
  }

  flush() {
    return this.#channel.flush('startFlush');
  }

  shutdown() {
    return this.#channel.flush('startShutdown');
  }

  stats() {
    return this.#channel.sink.stats();
  }
}

module.exports = { Sink };
