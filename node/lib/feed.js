'use strict';

// Relay's queue does not keep a thread alive, so its end has to wait for it or own up.

const { writeSync } = require('node:fs');

const { arrivals, drained, loadedRelays } = require('./relay.js');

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
  if (relays.length === 0) return;
  // Any subscriber may be a function around `emit` that has not been called yet.
  const hasSubscriber = relays.some((relay) =>
    relay.listRuntimeRegistrations().some(({ kind }) => kind === 'subscriber'),
  );
  const atRisk = [...feeds].filter((feed) => feed.isUsed || hasSubscriber);
  if (atRisk.length === 0) return;
  const names = atRisk.flatMap((feed) => feed.destinations).map((name) => JSON.stringify(name));
  const line =
    `spansink: any events still in NeMo Relay's queue at exit are missing from ` +
    `${names.join(', ')}: await sink.shutdown() before exiting\n`;
  try {
    writeSync(2, line);
  } catch {
    // Standard error is closed, and there is nowhere else to say it.
  }
});

/** The way from Relay into one sink, until that is shut down. */
class Feed {
  isUsed = false;

  /** @param {string[]} destinations */
  constructor(destinations) {
    this.destinations = destinations;
    feeds.add(this);
  }

  drained() {
    return feeds.has(this) ? drained() : undefined;
  }

  close() {
    feeds.delete(this);
  }
}

exports.Feed = Feed;
