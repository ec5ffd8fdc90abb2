'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { readdirSync } = require('node:fs');
const { test } = require('node:test');
const { Worker } = require('node:worker_threads');

const { Sink } = require('spansink');

const { namesIn, numbered, program, scratch, spansIn, start } = require('./support');

function work({ Sink, endSpans, resourceFromAttributes, tracing }, { count, isPending, ending }) {
  const { parentPort, workerData } = require('node:worker_threads');
  const sink = new Sink(workerData);
  const resource = resourceFromAttributes({ late: isPending ? new Promise(() => {}) : 'yes' });
  endSpans(tracing(sink.spanProcessor(), { resource }).tracer, count);
  parentPort.postMessage('ended');
  eval(ending);
}

function startWorker(workerData, data) {
  return new Worker(program(work, { count: 100, ...data }), { eval: true, workerData });
}

const exit = (worker) => new Promise((resolve) => worker.on('error', () => {}).on('exit', resolve));

test('eight workers open one configuration at once, and each gets its own file', async (t) => {
  const config = { outputDirectory: scratch(t), resourceAttributes: { run_id: '7' } };
  const statuses = await Promise.all(numbered(8).map(() => exit(startWorker(config))));
  assert.deepEqual(statuses, Array(8).fill(0));
  assert.equal(readdirSync(config.outputDirectory).length, 8);
  assert.equal(spansIn(config.outputDirectory).length, 800);
});

const endings = [
  ['simply ends', {}],
  ['calls process.exit()', { ending: 'process.exit()' }],
  ['throws', { ending: 'throw new Error("crash")' }],
  ['is terminated while idle', { ending: 'setInterval(() => {}, 1000)' }],
  ['is terminated while busy', { ending: 'for (;;);' }],
  [
    'is terminated while it flushes',
    { ending: '(async () => { for (;;) await sink.flush(); })()' },
  ],
  ['is terminated before its resource settles', { ending: 'sink.flush()', isPending: true }],
];
for (const [name, data] of endings) {
  test(`a worker that ${name} loses no span and releases its file`, async (t) => {
    const outputDirectory = scratch(t);
    const config = { outputDirectory, filename: 'run.jsonl', scheduledDelayMillis: 3_600_000 };
    const worker = startWorker(config, data);
    if (name.includes('terminated')) worker.once('message', () => worker.terminate());
    await exit(worker);
    assert.deepEqual(namesIn(outputDirectory), numbered(100));
    await new Sink(config).shutdown();
  });
}

test('a worker terminated in the midst of ending spans keeps each that it had ended', async (t) => {
  const main = ({ Sink, tracing }) => {
    const { parentPort, workerData } = require('node:worker_threads');
    const { tracer } = tracing(new Sink(workerData.config).spanProcessor());
    for (let index = 0; ; index++) {
      tracer.startSpan(String(index)).end();
      Atomics.add(workerData.ended, 0, 1);
      if (index === 3000) parentPort.postMessage('busy');
    }
  };
  const ended = new Int32Array(new SharedArrayBuffer(4));
  const config = { outputDirectory: scratch(t) };
  const worker = new Worker(program(main), { eval: true, workerData: { config, ended } });
  await once(worker, 'message');
  await worker.terminate();
  assert.deepEqual(namesIn(config.outputDirectory).slice(0, ended[0]), numbered(ended[0]));
});

test('process.exit() keeps the spans of workers that alone loaded the addon', async (t) => {
  const directory = scratch(t);
  const source = program(work, { count: 100, ending: 'for (;;);', isPending: true });
  const main = async ([source, outputDirectory]) => {
    const { once } = require('node:events');
    const { Worker } = require('node:worker_threads');
    const start = () => new Worker(source, { eval: true, workerData: { outputDirectory } });
    const first = start();
    await once(first, 'message');
    await first.terminate();
    await Promise.all([start(), start()].map((worker) => once(worker, 'message')));
    process.exit(3);
  };
  const script = `(${main})(${JSON.stringify([source, directory])})`;
  const { status, stderr } = await start(process.execPath, ['-e', script]).ended;
  assert.deepEqual([status, stderr], [3, '']);
  assert.equal(spansIn(directory).length, 300);
});
