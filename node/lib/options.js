'use strict';

const { fileURLToPath } = require('node:url');

const { failure } = require('./errors.js');

/**
 * Options as the JSON that the core validates.
 * @param {unknown} options
 */
function optionsText(options) {
  return JSON.stringify(options ?? null, plainValue);
}

/**
 * Refuses by name what `JSON.stringify` would drop or change in silence.
 * @this {Record<string, unknown>}
 * @param {string} key
 */
function plainValue(key) {
  const value = this[key];
  if (value instanceof URL) return value.protocol === 'file:' ? fileURLToPath(value) : value.href;
  if (isPlain(value)) return value;
  const name = key === '' || Array.isArray(this) ? 'a value' : JSON.stringify(key);
  const kind = typeof value === 'number' ? value : tagOf(value);
  throw failure('CONFIG', `options must be plain data, but ${name} is ${kind}`);
}

/** @param {unknown} value */
function isPlain(value) {
  if (typeof value === 'number') return Number.isFinite(value);
  return ['Undefined', 'Null', 'Boolean', 'String', 'Array', 'Object'].includes(tagOf(value));
}

/** @param {unknown} value */
function tagOf(value) {
  return Object.prototype.toString.call(value).slice('[object '.length, -1);
}

/** @param {string | URL} path */
function pathText(path) {
  if (path instanceof URL) return fileURLToPath(path);
  if (typeof path === 'string') return path;
  throw failure('INPUT', `a path must be a string or a file URL, not ${tagOf(path)}`);
}

module.exports = { optionsText, pathText };
