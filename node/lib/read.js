'use strict';

// Builds a run from what `src/read.rs` packed, in the same order.

const native = require('./native.js');
const { pathText } = require('./options.js');
const { Pages } = require('./pages.js');

/** @import { Problem, Run, Span, Trace, Usage } from '../types/index.js' */

/** @typedef {Record<string, any>} Fields One of the core's structs, in its own spelling. */

/**
 * @param {string | URL | readonly (string | URL)[]} paths
 * @returns {Promise<Run>}
 */
async function read(paths) {
  const pages = new Pages(await native.read([paths].flat().map(pathText)));
  const fields = () => /** @type {Fields} */ (pages.value());
  const [counts] = await pages.items(1, fields);
  const spans = await readSpans(pages, counts.spans);
  const traces = await pages.items(counts.traces, () => trace(fields(), spans));
  const problems = await pages.items(counts.problems, () => problem(fields()));
  return { spans, traces, problems, complete: counts.complete };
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
    serviceName: /** @type {string | null} */ (pages.value()),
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

/**
 * @param {Fields} fields
 * @param {Span[]} spans
 * @returns {Trace}
 */
function trace(fields, spans) {
  const at = (/** @type {number} */ index) => spans[index];
  return {
    traceId: fields.trace_id,
    roots: fields.roots.map(at),
    spans: fields.spans.map(at),
    startTimeUnixNano: BigInt(fields.start_time_unix_nano),
    endTimeUnixNano: BigInt(fields.end_time_unix_nano),
    toolCalls: fields.tool_calls.map((/** @type {Fields} */ call) => ({
      span: at(call.span),
      name: call.name,
      callId: call.call_id,
      arguments: call.arguments,
      result: call.result,
      error: call.error,
    })),
    llmCalls: fields.llm_calls.map((/** @type {Fields} */ call) => ({
      span: at(call.span),
      model: call.model,
      usage: usage(call.usage),
      error: call.error,
    })),
    errors: fields.errors.map(at),
    usage: usage(fields.usage),
  };
}

/**
 * @param {Fields} fields
 * @returns {Usage}
 */
function usage(fields) {
  return {
    inputTokens: Number(fields.input_tokens),
    outputTokens: Number(fields.output_tokens),
    totalTokens: Number(fields.total_tokens),
    cacheReadTokens: Number(fields.cache_read_tokens),
    cacheWriteTokens: Number(fields.cache_write_tokens),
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
