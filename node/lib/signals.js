'use strict';

const native = require('./native.js');

let isCatching = false;

// A signal is fatal again once its last listener is gone.
process.on('removeListener', (event) => {
  if (isCatching && String(event).startsWith('SIG')) native.catchFatalSignals();
});

/** Has the sinks shut down before a signal that the program does not listen for ends it. */
function catchFatalSignals() {
  isCatching = true;
  native.catchFatalSignals();
}

module.exports = { catchFatalSignals };
