'use strict';

// Hands the SDK's spans to the addon. Each resource and scope is converted once.

const native = require('./native.js');
const { takePacker, returnPacker } = require('./pack.js');

/** @import { Origin, SpanTarget } from './native.js' */
/** @import { Resource, Scope, SdkSpan } from '../types/sdk.js' */

/** @typedef {{ origin: Origin, scopes: WeakMap<Scope, Origin> }} Converted */

/** @type {WeakMap<Resource, Converted>} */
const settledResources = new WeakMap();
/** @type {WeakMap<Resource, Converted>} */
const pendingResources = new WeakMap();
const NO_SCOPE = { name: '' };

/**
 * Never throws: a span that cannot be converted is counted as lost.
 * @param {native.Sink} sink
 * @param {SdkSpan} span
 * @param {{ targetFor(resource: Resource): SpanTarget }} [holds]
 */
function pushSpan(sink, span, holds) {
  try {
    const target = holds?.targetFor(span.resource) ?? sink;
    const scope = span.instrumentationScope ?? span.instrumentationLibrary ?? NO_SCOPE;
    const resource = convertResource(span.resource);
    const origin = resource.scopes.get(scope) ?? convertScope(resource, scope);
    const packer = takePacker();
    packer.span(span);
    if (packer.text.length > native.MAX_TEXT_LENGTH) {
      throw new Error(`it is larger than the limit of ${native.MAX_TEXT_LENGTH >> 20} MiB`);
    }
    target.push(origin, packer.numbers, packer.count, packer.text);
    returnPacker(packer);
  } catch (error) {
    const name = typeof span?.name === 'string' ? span.name.slice(0, 80) : '';
    const reason = error instanceof Error ? error.message : 'it could not be read';
    sink.countLost(`cannot convert span ${JSON.stringify(name)}: ${reason}`);
  }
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
 * Avoids a pending resource's `attributes`, which logs an error.
 * @param {Resource} resource
 * @returns {Resource}
 */
function knownSoFar(resource) {
  if (resource.getRawAttributes === undefined) return resource;
  const attributes = Object.create(null);
  for (const [key, value] of resource.getRawAttributes()) {
    if (value != null && typeof Object(value).then !== 'function') attributes[key] ??= value;
  }
  return { attributes, schemaUrl: resource.schemaUrl };
}

module.exports = { convertResource, pushSpan };
