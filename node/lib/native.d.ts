// What the addon in `src/` exports.

import type { DestinationStats } from '../types/index.js';

/** A resource, or a scope within one. */
export interface Origin {
  readonly opaque: unique symbol;
}

export interface SpanTarget {
  push(origin: Origin, numbers: Float64Array, count: number, text: string): void;
}

export interface Flush {
  wait(): Promise<void> | null;
}

export interface PackedRun {
  nextPage(): [numbers: Float64Array, text: string];
}

export class Sink implements SpanTarget {
  push(origin: Origin, numbers: Float64Array, count: number, text: string): void;
  countLost(cause: string): void;
  emit(event: string | Uint8Array): void;
  write(request: Uint8Array): void;
  startExport(pushSpans: () => void): Flush;
  startFlush(): Flush;
  startFinalFlush(): Flush;
  startShutdown(): Flush;
  stats(): DestinationStats[];
  paths(): string[];
}

export class Hold implements SpanTarget {
  constructor(sink: Sink);
  push(origin: Origin, numbers: Float64Array, count: number, text: string): void;
  release(resource?: Origin): void;
}

export class Notice {
  constructor(text: string);
  print(): void;
  cancel(): void;
}

export const MAX_TEXT_LENGTH: number;

export const tag: Record<
  'FALSE' | 'TRUE' | 'NUMBER' | 'BIGINT' | 'BYTES' | 'ARRAY' | 'MAP' | 'EMPTY',
  number
>;

export function open(options: string): Sink;
export function openFile(settings: string): Sink;
export function openPluginsToml(path: string): Sink;
export function optionSchemas(): string;
export function read(paths: string[]): Promise<PackedRun>;
export function resource(numbers: Float64Array, text: string): Origin;
export function scope(resource: Origin, numbers: Float64Array, text: string): Origin;
