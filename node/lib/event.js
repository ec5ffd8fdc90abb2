'use strict';

const { randomUUID } = require('node:crypto');
const { isUint8Array } = require('node:util/types');

const { failure } = require('./errors.js');

/**
 * A Relay event as the JSON that the core reads.
 * @param {unknown} event
 */
function eventJson(event) {
  if (typeof event === 'string' || isUint8Array(event)) return event;
  try {
    return JSON.stringify(event) ?? 'null';
  } catch {
    return withBigints(event);
  }
}

/**
 * Relay gives large integers as `bigint`, which `JSON.stringify` refuses.
 * @param {unknown} event
 */
function withBigints(event) {
  const mark = randomUUID();
  try {
    const marked = JSON.stringify(event, (_, value) =>
      typeof value === 'bigint' ? mark + value : value,
    );
    return marked.replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1');
  } catch (error) {
    throw failure('INPUT', `the event cannot be written as JSON: ${error}`);
  }
}

module.exports = { eventJson };
