// A program on the official Node SDK that ends as many spans as its argument says.
'use strict';

const { trace } = require('@opentelemetry/api');
const { NodeSDK } = require('@opentelemetry/sdk-node');

const sdk = new NodeSDK();
sdk.start();
const tracer = trace.getTracer('agent');
for (let index = 0; index < Number(process.argv[2]); index++) {
  tracer.startSpan('step', { attributes: { index } }).end();
}
sdk.shutdown();
