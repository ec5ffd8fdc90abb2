// The parts of the OpenTelemetry SDK that spansink reads, by shape, so that it depends on no
// one version of it.

export type Attributes = Readonly<Record<string, unknown>>;

/** Seconds and nanoseconds. */
export type Time = readonly [number, number];

export interface SpanContext {
  readonly traceId: string;
  readonly spanId: string;
  readonly traceFlags: number;
  readonly isRemote?: boolean;
  readonly traceState?: { serialize(): string };
}

export interface Context {
  getValue(key: symbol): unknown;
}

export interface Resource {
  readonly attributes: Attributes;
  readonly schemaUrl?: string;
  readonly asyncAttributesPending?: boolean;
  waitForAsyncAttributes?(): Promise<void>;
  getRawAttributes?(): readonly (readonly [string, unknown])[];
}

export interface Scope {
  readonly name: string;
  readonly version?: string;
  readonly schemaUrl?: string;
  readonly attributes?: Attributes;
  readonly droppedAttributesCount?: number;
}

interface Attributed {
  readonly attributes?: Attributes;
  readonly droppedAttributesCount?: number;
}

/** The SDK's `ReadableSpan`. */
export interface SdkSpan {
  spanContext(): SpanContext;
  readonly parentSpanContext?: SpanContext;
  /** In SDK 1.x. */
  readonly parentSpanId?: string;
  readonly name: string;
  readonly kind: number;
  readonly startTime: Time;
  readonly endTime: Time;
  readonly status: { readonly code: number; readonly message?: string };
  readonly attributes: Attributes;
  readonly events: readonly (Attributed & { readonly name: string; readonly time: Time })[];
  readonly links: readonly (Attributed & { readonly context: SpanContext })[];
  readonly droppedAttributesCount: number;
  readonly droppedEventsCount: number;
  readonly droppedLinksCount: number;
  readonly resource: Resource;
  readonly instrumentationScope?: Scope;
  /** In SDK 1.x. */
  readonly instrumentationLibrary?: Scope;
}
