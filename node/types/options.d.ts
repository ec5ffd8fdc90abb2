// Generated from the core's option types by `make node-types`.

/** A trace file. */
export interface FileSettings extends Partial<Record<keyof SharedOptions, never>>, FileOptions {}

/** A trace file, with how spans are made and batched for it. */
export interface FileSinkConfig extends SharedOptions, FileOptions {}

/** A collector. */
export interface EndpointConfig extends SharedOptions {
  /** The collector's URL. Over HTTP, one with no path gains `/v1/traces`. */
  endpoint: string | URL;
  /** Headers whose values are in environment variables, read when the sink opens. */
  headerEnv?: Record<string, string>;
  /** Headers whose values are in files, read for each request. */
  headerFile?: Record<string, string>;
  /** Headers for every request, by name. */
  headers?: Record<string, string>;
  /** Hosts besides loopback that may be reached without TLS. */
  insecureHttpHosts?: readonly string[];
  /** How long a request may go unanswered, and for how long it is retried. Default `3000`. */
  timeoutMillis?: number;
  /** PEM files for a private authority or a client certificate. */
  tls?: {
    /** The authorities to trust, in place of the system's. */
    certificate?: string;
    /** The certificate chain to present to the collector. */
    clientCertificate?: string;
    /** The key of the client certificate. */
    privateKey?: string;
  };
  /** How requests reach the collector. Default `"http_binary"`. */
  transport?: 'http_binary' | 'grpc';
  filename?: never;
  format?: never;
  mode?: never;
  outputDirectory?: never;
}

interface FileOptions {
  /** The file's name within `outputDirectory`; by default a new, unique one. */
  filename?: string;
  /** How records are laid out. Default `"json_lines"`. */
  format?: 'json_lines' | 'proto';
  /** Whether an existing file is appended to, or else emptied. Default `"append"`. */
  mode?: 'append' | 'overwrite';
  /** Nothing is written outside this directory. Missing levels are created. */
  outputDirectory: string | URL;
  endpoint?: never;
  headerEnv?: never;
  headerFile?: never;
  headers?: never;
  insecureHttpHosts?: never;
  timeoutMillis?: never;
  tls?: never;
  transport?: never;
}

interface SharedOptions {
  /** Attributes to copy under a second name. Applies to finished spans too. */
  attributeMappings?: readonly {
    /** The name of the copy. */
    alias: string;
    /** The attribute to copy. */
    key: string;
  }[];
  /** How long, in event time, a closed scope can still be a parent. Default `60000`. */
  completedSpanContextTtlMillis?: number;
  /** The instrumentation scope's name on projected spans. Default `"opentelemetry"`. */
  instrumentationScope?: string;
  /** Marks that stay span events when `markProjection` is `tool`. Default `["llm.chunk"]`. */
  markExcludeNames?: readonly string[];
  /** What a mark becomes. Default `"inherit"`. */
  markProjection?: 'inherit' | 'event' | 'tool';
  /** The most spans in one record or request. Default 512. */
  maxExportBatchSize?: number;
  /** How many spans may wait before a producer does. Default 2048. */
  maxQueueSize?: number;
  /** Metadata whose names begin with one of these become span attributes. */
  promoteMetadataPrefixes?: readonly string[];
  /** Root metadata whose names begin with one of these become resource attributes. */
  promoteResourceMetadataPrefixes?: readonly string[];
  /** Further resource attributes. These win over the `service_*` options. */
  resourceAttributes?: Record<string, string>;
  /** How long a span may wait for its batch to fill. Default 100 for files, 5000 for endpoints. */
  scheduledDelayMillis?: number;
  /** The resource's `service.name`. */
  serviceName?: string;
  /** The resource's `service.namespace`. */
  serviceNamespace?: string;
  /** The resource's `service.version`. */
  serviceVersion?: string;
  /** The convention by which events become spans. Default `"full"`. */
  type?: 'full' | 'gen_ai' | 'openinference';
}

export {};
