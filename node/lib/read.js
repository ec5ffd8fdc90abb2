'use strict';

// Builds a run from what `src/read.rs` packed, in the same order.

const { refuseExtra } = require('./errors.js');
const native = require('./native.js');
const { pathText } = require('./options.js');
const { Pages } = require('./pages.js');

/** @import { Problem, Run, Span, Trace, Usage } from '../types/index.js' */

/** @typedef {Record<string, any>} Fields One of the core's structs, in its own spelling. */

/**
 * @param {string | URL | readonly (string | URL)[]} paths
 * @param {never[]} extra
 * @returns {Promise<Run>}
 */
async function read(paths, ...extra) {
  refuseExtra('INPUT', extra, 'read takes one path or one array of them');
  const pages = new Pages(await native.read([paths].flat().map(pathText)));
  const fields = () => /** @type {Fields} */ (pages.value());
  const [counts] = await pages.items(1, fields);
  const spans = await readSpans(pages, counts.spans);
  const traces = await pages.items(counts.traces, () => trace(pages, spans));
  const problems = await pages.items(counts.problems, () => problem(fields()));
  const { complete, skipped_records: skippedRecords, skipped_files: skippedFiles } = counts;
  return { spans, traces, problems, complete, skippedRecords, skippedFiles };
}

/**
 * @param {Pages} pages
 * @param {number} count
 */
async function readSpans(pages, count) {
  /** @type {ReturnType<typeof origin>} */
  let shared;
  /** @type {[Span, number[]][]} */
  const families = [];
  const spans = await pages.items(count, () => {
    if (pages.number()) shared = origin(pages);
    const next = span(pages, shared);
    const children = pages.list(index);
    if (children.length > 0) families.push([next, children]);
    return next;
  });
  for (const [parent, children] of families) {
    parent.children = children.map((child) => spans[child]);
    for (const child of parent.children) child.parent = parent;
  }
  return spans;
}

/** @param {Pages} pages */
function origin(pages) {
  return {
    file: pages.symbol(),
    serviceName: optionalString(pages),
    resource: pages.attributes(),
    scope: { name: pages.symbol(), version: pages.symbol(), attributes: pages.attributes() },
  };
}

/**
 * @param {Pages} pages
 * @param {ReturnType<typeof origin>} shared
 * @returns {Span}
 */
function span(pages, shared) {
  return {
    traceId: pages.string(),
    spanId: pages.string(),
    parentSpanId: pages.string() || null,
    name: pages.symbol(),
    kind: /** @type {Span['kind']} */ (pages.symbol()),
    startTimeUnixNano: pages.time(),
    endTimeUnixNano: pages.time(),
    durationNano: pages.time(),
    status: /** @type {Span['status']} */ (pages.symbol()),
    statusMessage: pages.string(),
    attributes: pages.attributes(),
    events: pages.list(event),
    links: pages.list(link),
    traceState: pages.string(),
    flags: pages.number(),
    droppedAttributesCount: pages.number(),
    droppedEventsCount: pages.number(),
    droppedLinksCount: pages.number(),
    serviceName: shared.serviceName,
    resource: shared.resource,
    scope: shared.scope,
    file: shared.file,
    depth: pages.number(),
    parent: null,
    children: [],
  };
}

/** @param {Pages} pages */
function index(pages) {
  return pages.number();
}

/** @param {Pages} pages */
function event(pages) {
  return { name: pages.symbol(), timeUnixNano: pages.time(), attributes: pages.attributes() };
}

/** @param {Pages} pages */
function link(pages) {
  return {
    traceId: pages.string(),
    spanId: pages.string(),
    traceState: pages.string(),
    attributes: pages.attributes(),
  };
}

/** @param {Pages} pages */
function optionalString(pages) {
  return /** @type {string | null} */ (pages.value());
}

/**
 * @param {Pages} pages
 * @param {Span[]} spans
 * @returns {Trace}
 */
function trace(pages, spans) {
  const spanAt = () => spans[pages.number()];
  return {
    traceId: pages.string(),
    roots: pages.list(spanAt),
    spans: pages.list(spanAt),
    startTimeUnixNano: pages.time(),
    endTimeUnixNano: pages.time(),
    toolCalls: pages.list(() => ({
      span: spanAt(),
      name: pages.symbol(),
      callId: optionalString(pages),
      arguments: pages.value(),
      result: pages.value(),
      error: optionalString(pages),
    })),
    llmCalls: pages.list(() => ({
      span: spanAt(),
      model: optionalString(pages),
      usage: usage(pages),
      error: optionalString(pages),
    })),
    errors: pages.list(spanAt),
    usage: usage(pages),
  };
}

/**
 * @param {Pages} pages
 * @returns {Usage}
 */
function usage(pages) {
  return {
    inputTokens: pages.number(),
    outputTokens: pages.number(),
    totalTokens: pages.number(),
    cacheReadTokens: pages.number(),
    cacheWriteTokens: pages.number(),
  };
}

/**
 * @param {Fields} fields
 * @returns {Problem}
 */
function problem({ kind, message, path, line, offset, trace_id, span_id }) {
  return { kind, message, path, line, offset, traceId: trace_id, spanId: span_id };
}

module.exports = { read };
