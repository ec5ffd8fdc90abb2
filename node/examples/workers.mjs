import { once } from 'node:events';
import { Worker, isMainThread, workerData } from 'node:worker_threads';

import { BasicTracerProvider } from '@opentelemetry/sdk-trace-base';
import { Sink, read } from 'spansink';

if (isMainThread) {
  const config = { outputDirectory: 'traces/workers', format: 'proto' };
  const start = () => new Worker(new URL(import.meta.url), { workerData: config });
  await Promise.all([start(), start(), start()].map((worker) => once(worker, 'exit')));
  const { spans } = await read(config.outputDirectory);
  console.log(`${spans.length} spans in ${new Set(spans.map((span) => span.file)).size} files`);
} else {
  const sink = new Sink(workerData);
  const provider = new BasicTracerProvider({ spanProcessors: [sink.spanProcessor()] });
  provider.getTracer('demo').startSpan('task').end();
}
