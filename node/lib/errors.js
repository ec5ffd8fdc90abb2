'use strict';

/**
 * An error like those that the addon throws.
 * @param {'CONFIG' | 'INPUT'} kind
 * @param {string} message
 */
function failure(kind, message) {
  return Object.assign(new Error(message), { code: `ERR_SPANSINK_${kind}` });
}

/**
 * Refuses arguments after the first, which JavaScript would drop in silence.
 * @param {'CONFIG' | 'INPUT'} kind
 * @param {unknown[]} extra
 * @param {string} usage
 */
function refuseExtra(kind, extra, usage) {
  if (extra.length > 0) throw failure(kind, `${usage}, but got ${extra.length + 1} arguments`);
}

module.exports = { failure, refuseExtra };
