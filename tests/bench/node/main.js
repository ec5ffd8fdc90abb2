'use strict';

// Prints the rows that ../table.py describes.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { join } = require('node:path');

const contenders = require('./contenders.js');
const { countSpans } = require('./count.js');
const { WORKLOADS, makeSpans } = require('./workloads.js');

const PEER = 'otlp-transformer';
const HEADLINE = ['small', 'llm'];

// Beside the build output, since the system's temporary folder may be in memory.
const scratch = join(__dirname, `../../../target/scratch-${process.pid}`);
fs.mkdirSync(scratch, { recursive: true });
const path = join(scratch, 'trace');
process.on('exit', () => fs.rmSync(scratch, { recursive: true }));

/** Removes the file and syncs that, so that the next contender does not pay for it. */
function takeFile() {
  const bytes = fs.readFileSync(path);
  fs.rmSync(path);
  const directory = fs.openSync(scratch);
  fs.fsyncSync(directory);
  fs.closeSync(directory);
  return bytes;
}

/** Runs the contenders in turn, once to warm up and then `rounds` times, and gives medians. */
async function measure(names, format, spans, rounds) {
  const times = names.map(() => []);
  let ourBytes;
  for (let round = 0; round <= rounds; round++) {
    for (const [index, name] of names.entries()) {
      if (spans.length > 1) globalThis.gc();
      const input = name === 'disk' ? [ourBytes] : [format, spans];
      times[index].push(await contenders[name](path, ...input));
      const bytes = takeFile();
      assert.equal(countSpans(bytes, format), spans.length, `${name} lost spans`);
      if (name === 'processor') ourBytes = bytes;
    }
  }
  const median = ([, ...seconds]) => seconds.sort((a, b) => a - b)[rounds >> 1];
  return Object.fromEntries(names.map((name, index) => [name, median(times[index])]));
}

async function compare(workload, format, spans) {
  const name = `${format}, ${workload}`;
  const isHeadline = HEADLINE.includes(workload);
  const names = [
    'processor',
    'transformer',
    'disk',
    ...(isHeadline ? ['mainThread', 'exporter'] : []),
  ];
  const rounds = spans.length === 1 ? 101 : isHeadline ? 5 : 3;
  const seconds = await measure(names, format, spans, rounds);
  const rate = (contender) => spans.length / seconds[contender];
  const print = (row) => console.log(JSON.stringify({ peer_name: PEER, ...row }));
  const durable = { unit: 'spans/s', peer: rate('transformer'), disk: rate('disk') };
  print({ case: name, ...durable, ours: rate('processor'), target: spans.length > 1 ? 2 : null });
  if (!isHeadline) return;
  print({ case: `${name}, exporter`, ...durable, ours: rate('exporter') });
  const [ours, peer] = [1e6 / rate('mainThread'), 1e6 / rate('transformer')];
  print({ case: `${name}, main thread`, unit: 'µs/span', ours, peer, lower_is_better: true });
}

async function main() {
  for (const workload of WORKLOADS) {
    const isSelected = (format) => `${format}, ${workload.name}`.includes(process.env.CASES ?? '');
    const formats = ['json_lines', 'proto'].filter(isSelected);
    const spans = formats.length > 0 ? makeSpans(workload) : [];
    for (const format of formats) await compare(workload.name, format, spans);
  }
}

main();
