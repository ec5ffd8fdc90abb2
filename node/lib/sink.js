'use strict';

const { isUint8Array } = require('node:util/types');

const { Channel } = require('./channel.js');
const { failure } = require('./errors.js');
const { eventJson } = require('./event.js');
const native = require('./native.js');
const { optionsText, pathText } = require('./options.js');
const { SinkSpanProcessor } = require('./processor.js');

/** @import { OpenTelemetryConfig } from '../types/index.js' */

class Sink {
  #channel;

  /** @param {OpenTelemetryConfig | readonly OpenTelemetryConfig[] | native.Sink} config */
  constructor(config) {
    const sink = config instanceof native.Sink ? config : native.open(optionsText(config));
    this.#channel = new Channel(sink);
  }

  /** @param {string | URL} path */
  static fromPluginsToml(path) {
    return new this(native.openPluginsToml(pathText(path)));
  }

  get paths() {
    return this.#channel.sink.paths();
  }

  spanProcessor() {
    return new SinkSpanProcessor(this.#channel);
  }

  /** @param {unknown} event */
  emit = (event) => this.#channel.sink.emit(eventJson(event));

  /** @param {Uint8Array} request */
  write(request) {
    if (!isUint8Array(request)) throw failure('INPUT', 'a request must be a Uint8Array');
    this.#channel.sink.write(request);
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
