/** An attribute's value. An integer is a `bigint` only if a `number` could not hold it exactly. */
export type Value = string | number | bigint | boolean | null | Uint8Array | Value[] | Attributes;

export interface Attributes {
  [key: string]: Value;
}

/** The spans and traces of some files, and what is wrong with them. */
export interface Run {
  /** Every span, in the order of the files. */
  spans: Span[];
  /** The traces by start time. */
  traces: Trace[];
  problems: Problem[];
  /** Whether there are no problems. */
  complete: boolean;
  /** How many records held logs, metrics or profiles instead of spans. */
  skippedRecords: number;
  /** The files in a directory that were left out because they are not trace files. */
  skippedFiles: string[];
}

export interface Span {
  /** Ids are in lowercase hex. */
  traceId: string;
  spanId: string;
  parentSpanId: string | null;
  name: string;
  kind: 'unspecified' | 'internal' | 'server' | 'client' | 'producer' | 'consumer';
  startTimeUnixNano: bigint;
  endTimeUnixNano: bigint;
  durationNano: bigint;
  status: 'unset' | 'ok' | 'error';
  statusMessage: string;
  attributes: Attributes;
  events: { name: string; timeUnixNano: bigint; attributes: Attributes }[];
  links: { traceId: string; spanId: string; traceState: string; attributes: Attributes }[];
  traceState: string;
  flags: number;
  droppedAttributesCount: number;
  droppedEventsCount: number;
  droppedLinksCount: number;
  serviceName: string | null;
  /** The resource's attributes. Spans that were written together share this object. */
  resource: Attributes;
  scope: { name: string; version: string; attributes: Attributes };
  /** The file that holds the span. */
  file: string;
  /** How many ancestors it has. */
  depth: number;
  /** Its parent, if that was read. */
  parent: Span | null;
  /** By start time. */
  children: Span[];
}

/** The spans that share a trace id. */
export interface Trace {
  traceId: string;
  /** The spans that have no parent here, by start time. */
  roots: Span[];
  /** Every span, each before its children. */
  spans: Span[];
  startTimeUnixNano: bigint;
  endTimeUnixNano: bigint;
  /** In the order in which they began. */
  toolCalls: ToolCall[];
  /** In the order in which they began. Of several wrappers of one call, the innermost counts. */
  llmCalls: LlmCall[];
  /** The spans that failed, by start time. */
  errors: Span[];
  /** A span that reports the totals of spans below it adds nothing to them. */
  usage: Usage;
}

export interface ToolCall {
  span: Span;
  name: string;
  /** The id that the model gave the call. */
  callId: string | null;
  /** JSON text is parsed. */
  arguments: Value;
  /** JSON text is parsed. */
  result: Value;
  /** Why it failed, if it did. */
  error: string | null;
}

export interface LlmCall {
  span: Span;
  /** The model that answered, else the one that was asked. */
  model: string | null;
  usage: Usage;
  /** Why it failed, if it did. */
  error: string | null;
}

/** Token counts. One that was not reported is 0. */
export interface Usage {
  /** Prompt tokens, cached ones included. */
  inputTokens: number;
  outputTokens: number;
  totalTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
}

/** One reason why the evidence is not complete. */
export interface Problem {
  kind:
    | 'torn_tail'
    | 'damaged_record'
    | 'missing_parent'
    | 'missing_root'
    | 'parent_cycle'
    | 'repeated_span_id'
    | 'dropped_counts'
    | 'unfinished_span'
    | 'no_spans';
  message: string;
  path: string;
  /** The record's line, counted from 1, if the file is JSON. */
  line: number | null;
  /** How many bytes come before the record. */
  offset: number;
  traceId: string | null;
  spanId: string | null;
}
