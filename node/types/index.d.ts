import type { EndpointConfig, FileSettings, FileSinkConfig } from './options.js';
import type { Run } from './run.js';
import type { Context, SdkSpan } from './sdk.js';

export type * from './options.js';
export type * from './run.js';

/** One destination. It is plain data, so it can be sent to a worker. */
export type OpenTelemetryConfig = FileSinkConfig | EndpointConfig;

/** What spansink throws, and what its promises reject with. */
export interface SpansinkError extends Error {
  code: `ERR_SPANSINK_${'CONFIG' | 'INPUT' | 'IO' | 'LOCKED' | 'LOST' | 'CLOSED'}`;
}

/** One destination's counts. Spans neither delivered nor lost are still on their way. */
export interface DestinationStats {
  /** The file's path or the endpoint's address. */
  destination: string;
  accepted: number;
  /** Spans that are synced to disk, or that the endpoint took. */
  delivered: number;
  lost: number;
  /** Why the first of them was lost. */
  firstCause?: string;
}

/** Sends every span to each of its destinations, and loses none in silence. */
export class Sink {
  /** Opens every destination. If one fails, it throws, and no existing file has changed. */
  constructor(config: OpenTelemetryConfig | readonly OpenTelemetryConfig[]);

  /** Opens the file sinks and trace endpoints of a `plugins.toml`. */
  static fromPluginsToml(path: string | URL): Sink;

  /** The absolute paths of its files. */
  get paths(): string[];

  /** A processor for a tracer provider. It drops nothing: when the queue is full, `end` waits. */
  spanProcessor(): SinkSpanProcessor;

  /** Takes a NeMo Relay event, as an object or as JSON. It is bound, so it can be a subscriber. */
  readonly emit: (event: unknown) => void;

  /** Queues the spans of an encoded OTLP request. */
  write(request: Uint8Array): void;

  /**
   * Resolves when every span so far is durable, those still in Relay's queue included. Rejects if
   * any was lost since the last flush.
   */
  flush(): Promise<void>;

  /** Flushes and releases the destinations. Rejects if any span was ever lost. */
  shutdown(): Promise<void>;

  /** In the order of the configurations. */
  stats(): DestinationStats[];
}

/** The SDK's `SpanProcessor` over a sink. */
export interface SinkSpanProcessor {
  onStart(span: SdkSpan, parentContext: Context): void;
  onEnd(span: SdkSpan): void;
  /** The same as the sink's `flush`. */
  forceFlush(): Promise<void>;
  /** Flushes, and rejects if any span was ever lost. The sink stays open for its other users. */
  shutdown(): Promise<void>;
}

/** The SDK's `ExportResult`: 0 is success and 1 is failure. */
export interface ExportResult {
  code: 0 | 1;
  error?: Error;
}

/**
 * Writes to one file the batches that a span processor of your choice hands it. The SDK's batch
 * processor drops spans when its queue is full; {@link Sink.spanProcessor} never does.
 */
export class FileSpanExporter {
  /** Opens and locks the file. */
  constructor(settings: FileSettings);

  /** The file's absolute path. */
  get path(): string;

  /** Calls `done` once, when the spans are durable or lost. */
  export(spans: readonly SdkSpan[], done: (result: ExportResult) => void): void;

  forceFlush(): Promise<void>;

  /** Waits for every export so far, and releases the file. Rejects if any span was ever lost. */
  shutdown(): Promise<void>;
}

/** Reads trace files, or directories of them, in either format. */
export function read(paths: string | URL | readonly (string | URL)[]): Promise<Run>;
