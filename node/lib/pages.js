'use strict';

// Reads what `src/page.rs` wrote.

const { setImmediate } = require('node:timers/promises');

const { tag } = require('./native.js');

/** @import { Attributes, Value } from '../types/index.js' */
/** @import { PackedRun } from './native.js' */

const { FALSE, TRUE, NUMBER, BIGINT, BYTES, ARRAY, MAP } = tag;

const timeBits = new DataView(new ArrayBuffer(8));

class Pages {
  #run;
  /** @type {Float64Array} */
  #numbers = new Float64Array();
  #numberAt = 0;
  #text = '';
  #textAt = 0;
  /** @type {string[]} */
  #symbols = [];

  /** @param {PackedRun} run */
  constructor(run) {
    this.#run = run;
  }

  /**
   * Reads top-level items, and lets the event loop turn between pages.
   * @template T
   * @param {number} count
   * @param {() => T} item
   */
  async items(count, item) {
    const items = [];
    while (items.length < count) {
      if (this.#numberAt === this.#numbers.length) {
        await setImmediate();
        [this.#numbers, this.#text] = this.#run.nextPage();
        this.#numberAt = this.#textAt = 0;
      }
      items.push(item());
    }
    return items;
  }

  number() {
    return this.#numbers[this.#numberAt++];
  }

  time() {
    timeBits.setUint32(0, this.number());
    timeBits.setUint32(4, this.number());
    return timeBits.getBigUint64(0);
  }

  string(length = this.number()) {
    return this.#text.slice(this.#textAt, (this.#textAt += length));
  }

  symbol() {
    return (this.#symbols[this.number()] ??= this.string());
  }

  /**
   * @template T
   * @param {(pages: Pages) => T} item
   */
  list(item) {
    const items = [];
    for (let left = this.number(); left > 0; left--) items.push(item(this));
    return items;
  }

  attributes() {
    /** @type {Attributes} */
    const attributes = {};
    for (let left = this.number(); left > 0; left--) {
      const key = this.symbol();
      const value = this.value();
      if (key === '__proto__') {
        const property = { value, configurable: true, enumerable: true, writable: true };
        Object.defineProperty(attributes, key, property);
      } else {
        attributes[key] = value;
      }
    }
    return attributes;
  }

  /** @returns {Value} */
  value() {
    const tagOrLength = this.number();
    if (tagOrLength >= 0) return this.string(tagOrLength);
    switch (tagOrLength) {
      case NUMBER:
        return this.number();
      case FALSE:
        return false;
      case TRUE:
        return true;
      case BIGINT:
        return BigInt(this.string());
      case BYTES:
        return Buffer.from(this.string(), 'latin1');
      case ARRAY:
        return this.list((pages) => pages.value());
      case MAP:
        return this.attributes();
      default:
        return null;
    }
  }
}

exports.Pages = Pages;
