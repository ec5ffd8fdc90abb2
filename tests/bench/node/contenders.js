'use strict';

// Each contender writes `spans` durably to `path`, and gives the seconds that it took.

const fs = require('node:fs');
const { basename, dirname } = require('node:path');

const { JsonTraceSerializer, ProtobufTraceSerializer } = require('@opentelemetry/otlp-transformer');
const { FileSpanExporter, Sink } = require('spansink');

const BATCH_SIZE = 512;

async function timed(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

function* batches(spans) {
  for (let at = 0; at < spans.length; at += BATCH_SIZE) yield spans.slice(at, at + BATCH_SIZE);
}

const settings = (path, format) => ({
  outputDirectory: dirname(path),
  filename: basename(path),
  format,
});

function endAll(processor, spans) {
  for (const span of spans) processor.onEnd(span);
}

async function processor(path, format, spans) {
  const sink = new Sink(settings(path, format));
  const seconds = await timed(() => {
    endAll(sink.spanProcessor(), spans);
    return sink.flush();
  });
  await sink.shutdown();
  return seconds;
}

/** Only the time for which the event loop is held, in bursts that fit the queue. */
async function mainThread(path, format, spans) {
  const sink = new Sink(settings(path, format));
  let seconds = 0;
  for (const batch of batches(spans)) {
    let flush;
    seconds += await timed(() => {
      endAll(sink.spanProcessor(), batch);
      flush = sink.flush();
    });
    await flush;
  }
  await sink.shutdown();
  return seconds;
}

/** One batch at a time, as the SDK's batch processor exports. */
async function exporter(path, format, spans) {
  const file = new FileSpanExporter(settings(path, format));
  const seconds = await timed(async () => {
    for (const batch of batches(spans)) await new Promise((done) => file.export(batch, done));
  });
  await file.shutdown();
  return seconds;
}

async function withFile(path, work) {
  const file = fs.openSync(path, 'w');
  const seconds = await timed(() => work(file));
  fs.closeSync(file);
  return seconds;
}

function transformer(path, format, spans) {
  return withFile(path, (file) => {
    for (const batch of batches(spans)) {
      if (format === 'proto') {
        const request = ProtobufTraceSerializer.serializeRequest(batch);
        const length = Buffer.alloc(4);
        length.writeUInt32BE(request.length);
        fs.writevSync(file, [length, request]);
      } else {
        fs.writevSync(file, [JsonTraceSerializer.serializeRequest(batch), Buffer.from('\n')]);
      }
      fs.fdatasyncSync(file);
    }
  });
}

/** The disk's own time: plain writes of `bytes`, then one sync. */
function disk(path, bytes) {
  return withFile(path, (file) => {
    for (let at = 0; at < bytes.length;) {
      at += fs.writeSync(file, bytes, at, Math.min(1 << 20, bytes.length - at));
    }
    fs.fdatasyncSync(file);
  });
}

module.exports = { disk, exporter, mainThread, processor, transformer };
