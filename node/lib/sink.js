'use strict';

const { isUint8Array } = require('node:util/types');

const { Channel } = require('./channel.js');
const { failure, refuseExtra } = require('./errors.js');
const { eventJson } = require('./event.js');
const { Feed } = require('./feed.js');
const native = require('./native.js');
const { optionsText, pathText } = require('./options.js');
const { SinkSpanProcessor } = require('./processor.js');
const { admit } = require('./relay.js');

/** @import { OpenTelemetryConfig } from '../types/index.js' */

class Sink {
  #channel;
  #feed;

  /**
   * @param {OpenTelemetryConfig | readonly OpenTelemetryConfig[] | native.Sink} config
   * @param {never[]} extra
   */
  constructor(config, ...extra) {
    refuseExtra('CONFIG', extra, 'Sink takes one configuration or one array of them');
    const sink = config instanceof native.Sink ? config : native.open(optionsText(config));
    this.#feed = new Feed(sink.stats().map((stats) => stats.destination));
    this.#channel = new Channel(sink, this.#feed);
  }

  /**
   * @param {string | URL} path
   * @param {never[]} extra
   */
  static fromPluginsToml(path, ...extra) {
    refuseExtra('CONFIG', extra, 'fromPluginsToml takes one path');
    return new this(native.openPluginsToml(pathText(path)));
  }

  get paths() {
    return this.#channel.sink.paths();
  }

  spanProcessor() {
    return new SinkSpanProcessor(this.#channel);
  }

  // A getter, since a subscriber may never be called before the exit.
  get emit() {
    this.#feed.use();
    return this.#emit;
  }

  /** @param {unknown} event */
  #emit = (event) => {
    const json = eventJson(event);
    if (admit(json)) this.#channel.sink.emit(json);
  };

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
