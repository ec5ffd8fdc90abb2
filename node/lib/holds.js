'use strict';

const native = require('./native.js');
const { convertResource } = require('./spans.js');

/** @import { Resource } from '../types/sdk.js' */

const HEARTBEAT_MILLIS = 20;
/** A detector that never answers must not keep spans from the disk for good. */
const LONGEST_WAIT_MILLIS = 10_000;

/** @type {Set<Wait>} */
const waits = new Set();
let isExiting = false;

process.on('exit', () => {
  isExiting = true;
  for (const wait of waits) wait.end();
});

/** One sink's wait for one resource's asynchronous attributes. */
class Wait {
  /** @type {native.Hold} */
  hold;
  /** @type {Promise<void>} */
  ended;
  #resource;
  #timer;
  #resolve = () => {};

  /**
   * @param {native.Sink} sink
   * @param {Resource} resource
   */
  constructor(sink, resource) {
    this.hold = new native.Hold(sink);
    this.ended = new Promise((resolve) => (this.#resolve = resolve));
    this.#resource = resource;
    const deadline = performance.now() + LONGEST_WAIT_MILLIS;
    const beat = () => (performance.now() < deadline ? this.hold.beat() : this.end());
    this.#timer = setInterval(beat, HEARTBEAT_MILLIS).unref();
    waits.add(this);
    const settle = async () => resource.waitForAsyncAttributes?.();
    const end = () => this.end();
    settle().then(end, end);
  }

  get isOver() {
    return !waits.has(this);
  }

  /** Someone awaits the end, so the process must live to see it. */
  keepAlive() {
    this.#timer.ref();
  }

  end() {
    if (!waits.delete(this)) return;
    clearInterval(this.#timer);
    this.#resolve();
    try {
      this.hold.release(convertResource(this.#resource).origin);
    } catch {
      this.hold.release();
    }
  }
}

/** Keeps a sink's spans back while their resources have attributes still to come. */
class Holds {
  #sink;
  /** @type {WeakMap<Resource, Wait>} */
  #byResource = new WeakMap();
  /** @type {Set<Wait>} */
  #open = new Set();

  /** @param {native.Sink} sink */
  constructor(sink) {
    this.#sink = sink;
  }

  /**
   * Where a span with this resource goes now.
   * @param {Resource} resource
   * @returns {native.SpanTarget}
   */
  targetFor(resource) {
    if (!resource.asyncAttributesPending || isExiting) return this.#sink;
    const wait = this.#byResource.get(resource) ?? this.#begin(resource);
    return wait.isOver ? this.#sink : wait.hold;
  }

  /** Resolves when every span held now is queued. Gives nothing if there is none. */
  released() {
    if (this.#open.size === 0) return undefined;
    for (const wait of this.#open) wait.keepAlive();
    return Promise.all([...this.#open].map((wait) => wait.ended));
  }

  /** @param {Resource} resource */
  #begin(resource) {
    const wait = new Wait(this.#sink, resource);
    this.#byResource.set(resource, wait);
    this.#open.add(wait);
    wait.ended.then(() => this.#open.delete(wait));
    return wait;
  }
}

module.exports = { Holds };
