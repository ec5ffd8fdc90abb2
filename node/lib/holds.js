'use strict';

const native = require('./native.js');
const { convertResource, settled } = require('./origins.js');

/** @import { Resource } from '../types/sdk.js' */

/** Less than the addon's own limit, which is for a loop too busy to run this timer. */
const HOLD_MILLIS = 120;

/** @type {Set<() => void>} */
const releases = new Set();
let isExiting = false;

process.on('exit', () => {
  isExiting = true;
  for (const release of releases) release();
});

/** Keeps a sink's first spans back for a moment while their resource has attributes to come. */
class Holds {
  #sink;
  /** @type {WeakMap<Resource, native.SpanTarget>} */
  #targets = new WeakMap();
  /** @type {Set<Promise<unknown>>} */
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
    return this.#targets.get(resource) ?? this.#begin(resource);
  }

  /** Resolves when every span held now is queued. Gives nothing if there is none. */
  released() {
    return this.#open.size === 0 ? undefined : Promise.all(this.#open);
  }

  /** @param {Resource} resource */
  #begin(resource) {
    const hold = new native.Hold(this.#sink);
    const over = new Promise((resolve) => {
      const release = () => {
        if (!releases.delete(release)) return;
        clearTimeout(timer);
        this.#targets.set(resource, this.#sink);
        this.#open.delete(over);
        resolve(undefined);
        try {
          hold.release(convertResource(resource).origin);
        } catch {
          hold.release();
        }
      };
      const timer = setTimeout(release, HOLD_MILLIS);
      releases.add(release);
      settled(resource).then(release);
    });
    this.#open.add(over);
    this.#targets.set(resource, hold);
    return hold;
  }
}

module.exports = { Holds };
