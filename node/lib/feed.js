'use strict';

// Relay's queue does not keep a thread alive, so its end has to wait for it or own up.

const { Notice } = require('./native.js');
const { arrivals, drained, loadedRelays } = require('./relay.js');

/** @typedef {import('./native.js').Notice} NativeNotice */

/** Two, since the program's own `beforeExit` listeners may make events after the first. */
const QUIET_ROUNDS = 2;
/** Each round calls those listeners again, and one may make events every time. */
const MOST_ROUNDS = 10;

/** @type {Set<Feed>} */
const feeds = new Set();
let rounds = 0;
let quietRounds = 0;

process.on('beforeExit', async () => {
  if (feeds.size === 0 || quietRounds === QUIET_ROUNDS || rounds === MOST_ROUNDS) return;
  const before = arrivals();
  const drain = drained();
  if (!drain) return;
  rounds++;
  const isQuiet = await drain.then(
    () => arrivals() === before,
    () => false,
  );
  quietRounds = isQuiet ? quietRounds + 1 : 0;
});

process.on('exit', () => {
  const relays = feeds.size === 0 || quietRounds === QUIET_ROUNDS ? [] : loadedRelays();
  // Any subscriber may be a function around `emit` that has not been called yet.
  const hasSubscriber = relays.some((relay) =>
    relay.listRuntimeRegistrations().some(({ kind }) => kind === 'subscriber'),
  );
  for (const feed of feeds) {
    if (relays.length > 0 && (feed.isUsed || hasSubscriber)) feed.notice().print();
    feed.close();
  }
});

/** The way from Relay into one sink, until that is shut down. */
class Feed {
  isUsed = false;
  #destinations;
  /** @type {NativeNotice | undefined} */
  #notice;

  /** @param {string[]} destinations */
  constructor(destinations) {
    this.#destinations = destinations;
    feeds.add(this);
  }

  /** Leaves the notice with the addon, since no listener runs when a worker is terminated. */
  use() {
    if (!this.isUsed && feeds.has(this) && loadedRelays().length > 0) this.notice();
    this.isUsed = true;
  }

  notice() {
    const names = this.#destinations.map((name) => JSON.stringify(name));
    return (this.#notice ??= new Notice(
      `any events still in NeMo Relay's queue at exit are missing from ${names.join(', ')}: ` +
        'await sink.shutdown() before exiting',
    ));
  }

  drained() {
    return feeds.has(this) ? drained() : undefined;
  }

  close() {
    feeds.delete(this);
    this.#notice?.cancel();
  }
}

exports.Feed = Feed;
