'use strict';

// Each resource and scope is converted once.

const native = require('./native.js');
const { takePacker, returnPacker } = require('./pack.js');

/** @import { Origin } from './native.js' */
/** @import { Resource, Scope, SdkSpan } from '../types/sdk.js' */

/** @typedef {{ origin: Origin, scopes: WeakMap<Scope, Origin> }} Converted */

const NO_SCOPE = { name: '' };
const PENDING_KEYS = 'spansink.pending_attributes';

/** @type {WeakMap<Resource, Converted>} */
const settledResources = new WeakMap();
/** @type {WeakMap<Resource, Converted>} */
const pendingResources = new WeakMap();
/** @type {WeakMap<Resource, Promise<void>>} */
const settlements = new WeakMap();
/** @type {WeakMap<object, unknown>} What each asynchronous attribute has come to. */
const answers = new WeakMap();

const ignore = () => {};

/** @param {SdkSpan} span */
function originOf(span) {
  const scope = span.instrumentationScope ?? span.instrumentationLibrary ?? NO_SCOPE;
  const resource = convertResource(span.resource);
  return resource.scopes.get(scope) ?? convertScope(resource, scope);
}

/** @param {Resource} resource */
function convertResource(resource) {
  const isPending = resource.asyncAttributesPending;
  const cache = isPending ? pendingResources : settledResources;
  let converted = cache.get(resource);
  if (converted === undefined) {
    const packer = takePacker();
    packer.resource(isPending ? knownSoFar(resource) : resource);
    converted = { origin: native.resource(packer.numbers, packer.text), scopes: new WeakMap() };
    returnPacker(packer);
    cache.set(resource, converted);
  }
  return converted;
}

/**
 * @param {Converted} resource
 * @param {Scope} scope
 */
function convertScope(resource, scope) {
  const packer = takePacker();
  packer.scope(scope);
  const origin = native.scope(resource.origin, packer.numbers, packer.text);
  returnPacker(packer);
  resource.scopes.set(scope, origin);
  return origin;
}

/**
 * Resolves when a resource has all its attributes. It stays pending until someone asks.
 * @param {Resource} resource
 */
function settled(resource) {
  if (!settlements.has(resource)) settlements.set(resource, settle(resource).catch(ignore));
  return /** @type {Promise<void>} */ (settlements.get(resource));
}

/**
 * The SDK awaits the attributes in turn, so one slow detector would hide all that follow it.
 * @param {Resource} resource
 */
async function settle(resource) {
  for (const [, value] of resource.getRawAttributes?.() ?? []) {
    if (!isPromise(value)) continue;
    value.then((answer) => {
      answers.set(value, answer);
      pendingResources.delete(resource);
    }, ignore);
  }
  await resource.waitForAsyncAttributes?.();
}

/**
 * Avoids a pending resource's `attributes`, which logs an error. SDK 1.x has no other way in, and
 * does not say which keys are to come.
 * @param {Resource} resource
 * @returns {Resource}
 */
function knownSoFar(resource) {
  const attributes = Object.create(null);
  const pending = new Set();
  for (const [key, raw] of resource.getRawAttributes?.() ?? Object.entries(resource.attributes)) {
    const value = isPromise(raw) ? answers.get(raw) : raw;
    if (value != null) attributes[key] ??= value;
    else if (isPromise(raw) && !answers.has(raw) && !(key in attributes)) pending.add(key);
  }
  if (pending.size > 0 || !resource.getRawAttributes) attributes[PENDING_KEYS] = [...pending];
  return { attributes, schemaUrl: resource.schemaUrl };
}

/**
 * @param {unknown} value
 * @returns {value is PromiseLike<unknown>}
 */
function isPromise(value) {
  return typeof Object(value).then === 'function';
}

module.exports = { convertResource, originOf, settled };
