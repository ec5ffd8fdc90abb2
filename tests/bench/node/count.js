'use strict';

// Counts a file's spans without spansink.

const { Reader } = require('protobufjs');

/** The fields that lead from a request to its spans. */
const PATH_TO_SPANS = [1, 2, 2];

function countNested(bytes, [field, ...deeper]) {
  if (field === undefined) return 1;
  const reader = Reader.create(bytes);
  let count = 0;
  while (reader.pos < reader.len) {
    const [key, inner] = [reader.uint32(), reader.bytes()];
    if (key >>> 3 === field) count += countNested(inner, deeper);
  }
  return count;
}

function countSpans(bytes, format) {
  let count = 0;
  if (format === 'proto') {
    for (let at = 0; at < bytes.length;) {
      const record = bytes.subarray(at + 4, (at += 4 + bytes.readUInt32BE(at)));
      count += countNested(record, PATH_TO_SPANS);
    }
  } else {
    const key = Buffer.from('"startTimeUnixNano":');
    for (let at = 0; (at = bytes.indexOf(key, at) + 1);) count += 1;
  }
  return count;
}

module.exports = { countSpans };
