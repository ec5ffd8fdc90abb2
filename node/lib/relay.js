'use strict';

// NeMo Relay calls subscribers later, from a queue of its own, which a flush has to cover too.

const { randomUUID } = require('node:crypto');
const { setImmediate } = require('node:timers/promises');

/**
 * @typedef {object} Relay What we use of `nemo-relay-node`.
 * @property {() => Promise<void>} flushSubscribers
 * @property {(name: string, subscriber: (event: { name: string }) => void) => void} registerSubscriber
 * @property {(name: string) => boolean} deregisterSubscriber
 * @property {() => { kind: string }[]} listRuntimeRegistrations
 * @property {() => unknown} createScopeStack
 * @property {(stack: unknown, work: () => void) => void} withScopeStack
 * @property {(name: string) => void} event
 */

const ADDON = /[\\/]nemo-relay\.[\w-]+\.node$/;
const MARKER = 'spansink.flush.';
const CHECK_MILLIS = 50;
const MOST_CHECKS = 20;

/** How many events this thread's sinks have been given. */
let arrivals = 0;
let isHandlingMarker = false;

/**
 * Each copy of Relay that the program has loaded. `import` fills this cache too.
 * @returns {Relay[]}
 */
function loadedRelays() {
  const addons = Object.keys(require.cache).filter((path) => ADDON.test(path));
  return addons.map((path) => require.cache[path]?.exports).filter((it) => it?.flushSubscribers);
}

/**
 * Notes an event's arrival, and tells whether it is the program's own and not a marker.
 * @param {string | Uint8Array} json
 */
function admit(json) {
  if (!isMarker(json)) {
    arrivals++;
    return true;
  }
  isHandlingMarker = true;
  queueMicrotask(() => (isHandlingMarker = false));
  return false;
}

/** @param {string | Uint8Array} json */
function isMarker(json) {
  const text =
    typeof json === 'string' ? json : Buffer.from(json.buffer, json.byteOffset, json.length);
  try {
    return text.includes(MARKER) && JSON.parse(text.toString()).name.startsWith(MARKER);
  } catch {
    return false; // The core says what is wrong with it.
  }
}

/** Resolves when Relay has handed over every event so far. Gives nothing if there is no Relay. */
function drained() {
  // A subscriber that flushes after each event would answer each marker with another.
  const relays = isHandlingMarker ? [] : loadedRelays();
  return relays.length === 0 ? undefined : Promise.all(relays.map(drain));
}

/**
 * Relay's own flush also waits for calls under way, which may be waiting for us. A marker sent
 * through the queue does not, but other subscribers see it, so it is the second choice.
 * @param {Relay} relay
 */
async function drain(relay) {
  const flushed = relay.flushSubscribers();
  if (await stalls(flushed)) await passMarker(relay, flushed);
}

/**
 * @param {Promise<void>} flushed
 * @returns {Promise<boolean>}
 */
function stalls(flushed) {
  return new Promise((resolve, reject) => {
    let [seen, checks] = [-1, 0];
    const timer = setInterval(() => {
      if (seen === arrivals || ++checks === MOST_CHECKS) answer(true);
      seen = arrivals;
    }, CHECK_MILLIS);
    const answer = (/** @type {boolean} */ isStalled) => {
      clearInterval(timer);
      resolve(isStalled);
    };
    flushed.then(() => answer(false), reject).finally(() => clearInterval(timer));
  });
}

/**
 * @param {Relay} relay
 * @param {Promise<void>} flushed
 */
async function passMarker(relay, flushed) {
  const name = MARKER + randomUUID();
  const passed = new Promise((resolve) => {
    relay.registerSubscriber(name, (event) => {
      if (event.name === name) resolve(undefined);
    });
  });
  try {
    // On a stack of its own, the marker is part of none of the program's traces.
    relay.withScopeStack(relay.createScopeStack(), () => relay.event(name));
    await Promise.race([passed, flushed]);
  } finally {
    relay.deregisterSubscriber(name);
  }
  // Earlier events are now posted to this thread, which takes some of them on each full turn.
  for (let seen = -1; seen !== arrivals;) {
    seen = arrivals;
    await setImmediate();
    await setImmediate();
  }
}

module.exports = { admit, arrivals: () => arrivals, drained, loadedRelays };
