'use strict';

/**
 * An error like those that the addon throws.
 * @param {'CONFIG' | 'INPUT'} kind
 * @param {string} message
 */
function failure(kind, message) {
  return Object.assign(new Error(message), { code: `ERR_SPANSINK_${kind}` });
}

module.exports = { failure };
