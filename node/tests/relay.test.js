'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');

const relay = require('nemo-relay-node');
const { Sink, read } = require('spansink');

const { byKey, namesIn, numbered, runScript, scratch, spansIn, start } = require('./support');

/** Runs `work` with `subscriber` listening to real Relay. */
async function subscribed(subscriber, work) {
  relay.registerSubscriber('file', subscriber);
  work();
  await relay.flushSubscribers();
  relay.deregisterSubscriber('file');
}

function runAgent() {
  const agent = relay.pushScope('planner', relay.ScopeType.Agent);
  const call = relay.toolCall('search', { query: 'tides', limit: 5_000_000_000 }, agent);
  relay.toolCallEnd(call, { result: { hits: 3 } });
  relay.event('checkpoint', agent, { step: 1 });
  relay.popScope(agent, { answer: 'high' });
}

test("emit, as Relay's subscriber, writes an agent's run", async (t) => {
  const sink = new Sink({ outputDirectory: scratch(t) });
  await subscribed(sink.emit, runAgent);
  await sink.shutdown();
  const { traces, problems } = await read(sink.paths);
  assert.deepEqual([traces.length, problems], [1, []]);
  const [{ roots, toolCalls }] = traces;
  assert.deepEqual([roots[0].name, roots[0].events[0].name], ['planner', 'checkpoint']);
  assert.deepEqual(
    toolCalls.map((call) => [call.name, call.arguments, call.span.parent]),
    [['search', { query: 'tides', limit: 5_000_000_000 }, roots[0]]],
  );
});

test('an event means the same as an object, as text and as bytes', async (t) => {
  const events = [];
  await subscribed((event) => void events.push(event), runAgent);
  const text = (event) => JSON.stringify(event);
  const files = [];
  for (const form of [(event) => event, text, (event) => Buffer.from(text(event))]) {
    const sink = new Sink({ outputDirectory: scratch(t) });
    events.map(form).forEach(sink.emit);
    await sink.shutdown();
    files.push(spansIn(sink.paths[0]).map((span) => ({ ...span, resource: byKey(span.resource) })));
  }
  assert.equal(files[0].length, 2);
  assert.deepEqual(files.slice(1), [files[0], files[0]]);
});

test('bigints and lone surrogates in an event are kept, and an open scope too', async (t) => {
  const events = [];
  await subscribed((event) => void events.push(event), runAgent);
  const sink = new Sink({ outputDirectory: scratch(t), promoteMetadataPrefixes: ['run.'] });
  sink.emit({ ...events[0], name: 'half \ud83d', metadata: { 'run.id': 2n ** 60n + 1n } });
  await sink.shutdown();
  const [span] = spansIn(sink.paths[0]);
  assert.equal(span.name, 'half \ufffd');
  assert.deepEqual(byKey(span)['run.id'], { intValue: '1152921504606846977' });
  assert.deepEqual(byKey(span)['spansink.unfinished'], { boolValue: true });
});

test('what is no event is refused', async (t) => {
  const sink = new Sink({ outputDirectory: scratch(t) });
  const cycle = {};
  cycle.self = cycle;
  for (const event of [undefined, 7, {}, '{"kind":', cycle]) {
    assert.throws(() => sink.emit(event), { code: 'ERR_SPANSINK_INPUT' });
  }
  await sink.shutdown();
});

/** Runs `body` as a module with `sink`, `relay` and `scopes(count)`, and reads what it wrote. */
async function runWithRelay(t, body, subscriber = 'sink.emit') {
  const outputDirectory = scratch(t);
  const source = `
    import { Sink } from 'spansink';
    const sink = new Sink(${JSON.stringify({ outputDirectory })});
    const { default: relay } = await import('nemo-relay-node');
    relay.registerSubscriber('file', ${subscriber});
    let next = 0;
    const scopes = (count) => {
      while (count--) relay.popScope(relay.pushScope(String(next++), relay.ScopeType.Agent));
    };
    ${body}`;
  const args = ['--input-type=module', '-e', source];
  const ended = await start(process.execPath, args, { cwd: __dirname }).ended;
  return { ...ended, names: namesIn(outputDirectory) };
}

const WRAPPED = '(event) => sink.emit(JSON.stringify(event))';
const outcome = ({ status, stderr, names }) => [status, stderr, names];

for (const method of ['flush', 'shutdown']) {
  test(`${method} covers the events still in Relay's queue`, async (t) => {
    const sink = new Sink({ outputDirectory: scratch(t) });
    relay.registerSubscriber('file', sink.emit);
    runAgent();
    relay.deregisterSubscriber('file');
    await sink[method]();
    assert.deepEqual(namesIn(sink.paths[0]), ['search', 'planner']);
    await sink.shutdown();
  });
}

const CALLS = {
  'a tool': (work) => `relay.toolCallExecuteAsync('call', {}, ${work})`,
  'an LLM': (work) => `relay.llmCallExecuteAsync('call', { headers: {}, content: {} }, ${work})`,
};

for (const [kind, call] of Object.entries(CALLS)) {
  test(`flushes inside ${kind} call cover a backlog, and write nothing else`, async (t) => {
    const work = `async () => {
      scopes(1500);
      await Promise.all(Array.from({ length: 6 }, () => sink.flush()));
      console.log(sink.stats()[0].delivered);
      return { result: 1 };
    }`;
    const run = await runWithRelay(t, `await ${call(work)}; await sink.shutdown();`, WRAPPED);
    assert.equal(run.stdout, '1500\n');
    assert.deepEqual(outcome(run), [0, '', [...numbered(1500), 'call']]);
  });
}

test('a flush inside a call outwaits a slow sanitizer', async (t) => {
  const work = `async () => {
    relay.registerScopeSanitizeEndGuardrail('slow', 1, (_, fields) => {
      return new Promise((resolve) => setTimeout(resolve, 400, fields));
    });
    scopes(1);
    relay.deregisterScopeSanitizeEndGuardrail('slow');
    await sink.flush();
    console.log(sink.stats()[0].delivered);
    return { result: 1 };
  }`;
  assert.equal((await runWithRelay(t, `await ${CALLS['a tool'](work)};`)).stdout, '1\n');
});

test('a subscriber may flush after each event', async (t) => {
  const subscriber = 'async (event) => { sink.emit(event); await sink.flush(); }';
  assert.deepEqual(outcome(await runWithRelay(t, 'scopes(2);', subscriber)), [0, '', numbered(2)]);
});

for (const [ending, body] of Object.entries({
  'simply ends': 'scopes(10);',
  'deregisters and ends': "scopes(10); relay.deregisterSubscriber('file');",
  'works on in beforeExit': "process.once('beforeExit', () => setTimeout(scopes, 30, 10));",
  'shuts down and exits': 'scopes(10); await sink.shutdown(); process.exit();',
})) {
  test(`a script that ${ending} keeps its scopes`, async (t) => {
    assert.deepEqual(outcome(await runWithRelay(t, body)), [0, '', numbered(10)]);
  });
}

for (const [ending, body, subscriber] of [
  ['exits', 'scopes(1); process.exit();'],
  ['deregisters and exits', "scopes(1); relay.deregisterSubscriber('file'); process.exit();"],
  ['flushes, works on and exits', 'await sink.flush(); scopes(1); process.exit();'],
  ['wraps emit and exits', 'scopes(1); process.exit();', WRAPPED],
]) {
  test(`a script that ${ending} is told that events may be missing`, async (t) => {
    const { stderr } = await runWithRelay(t, body, subscriber);
    assert.match(stderr, /^spansink: any events still in NeMo Relay's queue .*\.jsonl".*\n$/);
  });
}

for (const [ending, before, stderr] of [
  ['is told that events may be missing', '', /^spansink: any events still in NeMo .*\.jsonl".*\n$/],
  ['after its shutdown is told nothing', 'await sink.shutdown();', /^$/],
]) {
  test(`a worker that is terminated ${ending}`, async (t) => {
    const source = `(async () => {
      const [{ Sink }, relay] = [require('spansink'), require('nemo-relay-node')];
      const sink = new Sink(${JSON.stringify({ outputDirectory: scratch(t) })});
      relay.registerSubscriber('file', sink.emit);
      ${before}
      require('node:worker_threads').parentPort.postMessage('ready');
      for (;;);
    })()`;
    const outcome = await runScript((_, source) => {
      const worker = new (require('node:worker_threads').Worker)(source, { eval: true });
      worker.once('message', () => worker.terminate());
    }, source);
    assert.match(outcome.stderr, stderr);
  });
}

test('a program without Relay is not made to load it, nor warned', async (t) => {
  const main = async ({ Sink }, outputDirectory) => {
    const sink = new Sink({ outputDirectory });
    await sink.flush();
    console.log(typeof sink.emit, /nemo-relay/.test(Object.keys(require.cache).join()));
    process.exit();
  };
  const { stdout, stderr } = await runScript(main, scratch(t));
  assert.deepEqual([stdout, stderr], ['function false\n', '']);
});
