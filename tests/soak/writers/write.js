'use strict';

// A writer as ../harness.py describes.

const { writeSync } = require('node:fs');
const { TracerProvider } = require('@opentelemetry/sdk-trace');
const { Sink } = require('spansink');

const [outputDirectory, format, run] = process.argv.slice(2);
const sink = new Sink({ outputDirectory, format, filename: 'out' });
const tracer = new TracerProvider({ spanProcessors: [sink.spanProcessor()] }).getTracer('soak');

async function main() {
  for (let batch = 0; ; batch++) {
    for (let index = 0; index < 20; index++) {
      tracer.startSpan(`${run} ${batch} ${index}`, { attributes: { text: 'x'.repeat(8000) } }).end();
    }
    await sink.flush();
    writeSync(1, `${run} ${batch}\n`);
  }
}

main();
