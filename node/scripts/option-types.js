'use strict';

// Prints `types/options.d.ts` from the core's schemas.

const { format, resolveConfig } = require('prettier');

const { optionSchemas } = require('../lib/native.js');

/**
 * @typedef {object} Schema
 * @property {string} type
 * @property {string} [description]
 * @property {unknown} [default]
 * @property {string[]} [enum]
 * @property {Schema} items
 * @property {Schema} additionalProperties
 * @property {Record<string, Schema>} [properties]
 * @property {string[]} [required]
 */

/** @type {Record<string, Required<Schema>>} */
const { fileSettings, fileSink, endpoint } = JSON.parse(optionSchemas());
const everyName = Object.keys({ ...fileSink.properties, ...endpoint.properties });
const sharedNames = everyName.filter(
  (name) => name in fileSink.properties && name in endpoint.properties,
);
const TAKE_URLS = ['output_directory', 'endpoint'];

/** @param {string} name */
function camelCase(name) {
  return name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
}

/**
 * @param {Schema} schema
 * @returns {string}
 */
function typeOf(schema) {
  if (schema.enum) return schema.enum.map((choice) => `'${choice}'`).join(' | ');
  if (schema.properties) return `{\n${fields(schema, Object.keys(schema.properties))}}`;
  if (schema.type === 'object') return `Record<string, ${typeOf(schema.additionalProperties)}>`;
  if (schema.type === 'array') return `readonly ${typeOf(schema.items)}[]`;
  return schema.type === 'integer' ? 'number' : schema.type;
}

/** @param {Schema} schema */
function comment(schema) {
  const respell = (/** @type {string} */ quoted, /** @type {string} */ name) =>
    everyName.includes(name) ? camelCase(quoted) : quoted;
  const text = schema.description?.replace(/`(\w+)`/g, respell).replaceAll('\n', ' ');
  const fallback = JSON.stringify(schema.default ?? {});
  return `/** ${text}${['{}', '[]'].includes(fallback) ? '' : ` Default \`${fallback}\`.`} */`;
}

/**
 * An option that the schema lacks gets the type `never`, so that a variable cannot smuggle it in.
 * @param {Schema} schema
 * @param {string[]} names
 */
function fields(schema, names) {
  const lines = names.map((name) => {
    const field = schema.properties?.[name];
    if (!field) return `${camelCase(name)}?: never;\n`;
    const mark = schema.required?.includes(name) ? '' : '?';
    const type = typeOf(field) + (TAKE_URLS.includes(name) ? ' | URL' : '');
    return `${comment(field)}\n${camelCase(name)}${mark}: ${type};\n`;
  });
  return lines.toSorted((a, b) => Number(a[0] !== '/') - Number(b[0] !== '/')).join('');
}

const ownNames = everyName.filter((name) => !sharedNames.includes(name));
const source = `// Generated from the core's option types by \`make node-types\`.

/** A trace file. */
export interface FileSettings extends Partial<Record<keyof SharedOptions, never>>, FileOptions {}

/** A trace file, with how spans are made and batched for it. */
export interface FileSinkConfig extends SharedOptions, FileOptions {}

/** A collector. */
export interface EndpointConfig extends SharedOptions {${fields(endpoint, ownNames)}}

interface FileOptions {${fields(fileSettings, ownNames)}}

interface SharedOptions {${fields(fileSink, sharedNames)}}

export {};
`;

resolveConfig(__filename)
  .then((options) => format(source, { ...options, parser: 'typescript' }))
  .then((text) => process.stdout.write(text));
