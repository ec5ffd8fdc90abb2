'use strict';

// Decodes OTLP without spansink, into one shape for both formats.

const assert = require('node:assert/strict');
const { readFileSync } = require('node:fs');

const protobuf = require('protobufjs');

// The field numbers of opentelemetry-proto's trace messages.
const SCHEMA = `
  syntax = "proto3";
  message Request { repeated ResourceSpans resourceSpans = 1; }
  message ResourceSpans {
    Resource resource = 1; repeated ScopeSpans scopeSpans = 2; string schemaUrl = 3;
  }
  message Resource { repeated Pair attributes = 1; uint32 droppedAttributesCount = 2; }
  message ScopeSpans { Scope scope = 1; repeated Span spans = 2; string schemaUrl = 3; }
  message Scope {
    string name = 1; string version = 2; repeated Pair attributes = 3;
    uint32 droppedAttributesCount = 4;
  }
  message Span {
    bytes traceId = 1; bytes spanId = 2; string traceState = 3; bytes parentSpanId = 4;
    string name = 5; int32 kind = 6; fixed64 startTimeUnixNano = 7; fixed64 endTimeUnixNano = 8;
    repeated Pair attributes = 9; uint32 droppedAttributesCount = 10;
    repeated Event events = 11; uint32 droppedEventsCount = 12;
    repeated Link links = 13; uint32 droppedLinksCount = 14; Status status = 15; fixed32 flags = 16;
  }
  message Event {
    fixed64 timeUnixNano = 1; string name = 2; repeated Pair attributes = 3;
    uint32 droppedAttributesCount = 4;
  }
  message Link {
    bytes traceId = 1; bytes spanId = 2; string traceState = 3; repeated Pair attributes = 4;
    uint32 droppedAttributesCount = 5; fixed32 flags = 6;
  }
  message Status { string message = 2; int32 code = 3; }
  message Pair { string key = 1; Value value = 2; }
  message Values { repeated Value values = 1; }
  message Pairs { repeated Pair values = 1; }
  message Value {
    oneof value {
      string stringValue = 1; bool boolValue = 2; int64 intValue = 3; double doubleValue = 4;
      Values arrayValue = 5; Pairs kvlistValue = 6; bytes bytesValue = 7;
    }
  }`;
const Request = protobuf.parse(SCHEMA).root.lookupType('Request');

/** Ids and bytes come out in base64, and 64-bit integers as strings. */
function spansOf(request) {
  const options = { defaults: true, longs: String, bytes: String };
  return Request.toObject(request, options).resourceSpans.flatMap((outer) =>
    outer.scopeSpans.flatMap((inner) => {
      const resource = { ...outer.resource, schemaUrl: outer.schemaUrl };
      const scope = { ...inner.scope, schemaUrl: inner.schemaUrl };
      return inner.spans.map((span) => Object.assign(span, { resource, scope }));
    }),
  );
}

function decodeRequest(bytes) {
  return spansOf(Request.decode(bytes));
}

function decodeLine(line) {
  const request = JSON.parse(line);
  for (const span of request.resourceSpans.flatMap((r) => r.scopeSpans).flatMap((s) => s.spans)) {
    for (const holder of [span, ...(span.links ?? [])]) {
      for (const id of ['traceId', 'spanId', 'parentSpanId']) {
        holder[id] &&= Buffer.from(holder[id], 'hex');
      }
    }
  }
  return spansOf(Request.fromObject(request));
}

function decodeFile(path) {
  const bytes = readFileSync(path);
  if (path.endsWith('.jsonl')) {
    const lines = new TextDecoder('utf-8', { fatal: true }).decode(bytes).split('\n');
    assert.equal(lines.pop(), '', 'the last line is whole');
    return lines.flatMap(decodeLine);
  }
  const records = [];
  for (let at = 0; at < bytes.length;) {
    const end = at + 4 + bytes.readUInt32BE(at);
    assert.ok(end <= bytes.length, 'the last record is whole');
    records.push(decodeRequest(bytes.subarray(at + 4, end)));
    at = end;
  }
  return records.flat();
}

/** Attributes as an object, each value still in OTLP's wrapper. */
function byKey({ attributes }) {
  return Object.fromEntries(attributes.map(({ key, value }) => [key, value]));
}

module.exports = { byKey, decodeFile, decodeRequest };
