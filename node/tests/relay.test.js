'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');

const relay = require('nemo-relay-node');
const { Sink, read } = require('spansink');

const { byKey, scratch, spansIn } = require('./support');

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
