// Only compiled. Each `@ts-expect-error` fails the build if its line is accepted.

import type { SpanExporter, SpanProcessor } from '@opentelemetry/sdk-trace';
import type * as base from '@opentelemetry/sdk-trace-base';
import { FileSpanExporter, Sink, read } from 'spansink';
import type * as declared from 'spansink';
import type * as first from 'sdk-trace-base-v1';

import * as implemented from '../../lib/index.js';

implemented satisfies Pick<typeof declared, 'FileSpanExporter' | 'Sink' | 'read'>;

const outputDirectory = 'traces';
const sink = new Sink([{ outputDirectory, format: 'proto' }, { endpoint: 'http://localhost' }]);
sink.spanProcessor() satisfies SpanProcessor & base.SpanProcessor & first.SpanProcessor;
new FileSpanExporter({ outputDirectory }) satisfies SpanExporter & base.SpanExporter;
(await read(sink.paths)).traces[0].toolCalls[0].span.durationNano satisfies bigint;

// @ts-expect-error
new Sink({ outputDirectory, endpoint: 'http://localhost' });
// @ts-expect-error
new Sink({ outputDirectory, transport: 'grpc' });
// @ts-expect-error
new Sink({ outputDirectory, timeoutMillis: 5 });
// @ts-expect-error
new Sink({ outputDirectory, headers: {} });
const inVariable = { outputDirectory, headerEnv: {} };
// @ts-expect-error
new Sink(inVariable);
// @ts-expect-error
new Sink({ endpoint: 'http://localhost', filename: 'run.jsonl' });
// @ts-expect-error
new Sink({ outputDirectory, format: 'xml' });
// @ts-expect-error
new FileSpanExporter({ outputDirectory, serviceName: 'agent' });
