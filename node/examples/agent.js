const { ROOT_CONTEXT, trace } = require('@opentelemetry/api');
const { BasicTracerProvider } = require('@opentelemetry/sdk-trace-base');
const { Sink, read } = require('spansink');

async function main() {
  const sink = new Sink({ outputDirectory: 'traces' });
  const provider = new BasicTracerProvider({ spanProcessors: [sink.spanProcessor()] });
  const tracer = provider.getTracer('demo');

  const agent = tracer.startSpan('invoke_agent planner');
  const attributes = { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'search' };
  tracer.startSpan('execute_tool search', { attributes }, trace.setSpan(ROOT_CONTEXT, agent)).end();
  agent.end();

  await sink.shutdown(); // Every span is on disk, or this says how many are not, and why.

  const run = await read(sink.paths);
  const tools = run.traces[0].toolCalls.map((call) => call.name);
  console.log(`${run.spans.length} spans, complete: ${run.complete}, tools: ${tools}`);
}

main();
