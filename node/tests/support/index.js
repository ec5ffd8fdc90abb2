'use strict';

const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { createServer } = require('node:http');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const { resourceFromAttributes } = require('@opentelemetry/resources');
const { TracerProvider } = require('@opentelemetry/sdk-trace');

const { byKey, decodeFile, decodeRequest } = require('./decode.js');

const FORMATS = ['json_lines', 'proto'];
const CORPUS = join(__dirname, '../../../tests/relay/corpus/02-tool-calls');

function corpusEvents() {
  return fs.readFileSync(join(CORPUS, 'events.atof.jsonl'), 'utf8').trim().split('\n');
}

/** A directory that is removed after the test. */
function scratch(t) {
  const directory = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'spansink-')));
  t.after(() => fs.rmSync(directory, { recursive: true, force: true }));
  return directory;
}

function tracing(processors, options) {
  const resource = resourceFromAttributes({ 'service.name': 'test' });
  const spanProcessors = [processors].flat();
  const provider = new TracerProvider({ resource, spanProcessors, ...options });
  return { provider, tracer: provider.getTracer('tests', '1.0') };
}

/** Ends spans named "0", "1" and so on. */
function endSpans(tracer, count) {
  for (let index = 0; index < count; index++) tracer.startSpan(String(index)).end();
}

function numbered(count) {
  return Array.from({ length: count }, (_, index) => String(index));
}

/** A processor that only keeps what it is given. */
function collector() {
  const spans = [];
  const done = async () => {};
  return {
    spans,
    onStart() {},
    onEnd: (span) => spans.push(span),
    forceFlush: done,
    shutdown: done,
  };
}

/** An OTLP/HTTP endpoint on loopback. It answers a request once `gate` has resolved. */
async function receiver(t, gate) {
  const [spans, headers] = [[], []];
  const server = createServer(async (request, response) => {
    spans.push(...decodeRequest(Buffer.concat(await request.toArray())));
    headers.push(request.headers);
    await gate;
    response.writeHead(200, { 'content-type': 'application/x-protobuf' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return { server, spans, headers, endpoint: `http://127.0.0.1:${server.address().port}` };
}

/** The spans of a file or directory, decoded without spansink. */
function spansIn(path) {
  if (!fs.statSync(path).isDirectory()) return decodeFile(path);
  return fs.readdirSync(path).flatMap((name) => spansIn(join(path, name)));
}

function namesIn(path) {
  return spansIn(path).map((span) => span.name);
}

/** The text of a program that calls `main` with this module, spansink and `data`. */
function program(main, data) {
  const modules = [__filename, require.resolve('spansink')].map((path) => JSON.stringify(path));
  const tools = `{ ...require(${modules[0]}), ...require(${modules[1]}) }`;
  return `(${main})(${tools}, ${JSON.stringify(data)});`;
}

/** Starts a command. `ready` awaits its first output or its end, and `ended` its status and output. */
function start(command, args, options) {
  const child = spawn(command, args, { timeout: 60_000, killSignal: 'SIGKILL', ...options });
  const output = { stdout: '', stderr: '' };
  for (const stream of Object.keys(output)) {
    child[stream].setEncoding('utf8').on('data', (text) => (output[stream] += text));
  }
  const ended = once(child, 'close').then(([status, signal]) => ({ status, signal, ...output }));
  return { child, ended, ready: Promise.race([once(child.stdout, 'data'), ended]) };
}

/** Runs `main` in a process of its own. */
function runScript(main, data, flags = []) {
  return start(process.execPath, [...flags, '-e', program(main, data)], { cwd: __dirname }).ended;
}

/** For a check that a stalled machine can fail, but that luck cannot pass. */
async function onSomeTry(check) {
  for (let left = 4; ; left--) {
    try {
      return await check();
    } catch (error) {
      if (left === 0) throw error;
    }
  }
}

module.exports = {
  CORPUS,
  FORMATS,
  byKey,
  collector,
  corpusEvents,
  receiver,
  endSpans,
  namesIn,
  numbered,
  onSomeTry,
  program,
  resourceFromAttributes,
  runScript,
  scratch,
  spansIn,
  start,
  tracing,
};
