//! Writes OpenTelemetry traces to local files as standard OTLP, durably and privately.

#![warn(missing_docs)]

#[cfg(not(unix))]
compile_error!(
    "spansink needs Unix file semantics (openat, flock, owner-only modes); Windows is not supported"
);

mod config;
mod endpoint;
mod error;
mod file;
mod format;
mod mapping;
pub mod otlp;
mod process;
mod projection;
pub mod read;
mod sdk;
mod sink;
mod writer;

pub use config::{
    ConfigProblem, MarkProjection, OpenTelemetryConfig, OpenTelemetryType, OptionSet,
    OtlpEndpointSettings, OtlpFileSinkSettings, OtlpTransport, PluginsToml, Spelling, TlsSettings,
    TraceDestination,
};
pub use error::{Error, ErrorKind, Result};
pub use file::FileSpanExporter;
pub use format::decode::decode_request;
pub use format::{Encoder, MAX_INPUT_BYTES, OtlpFileFormat, Record};
pub use projection::{EventCounts, check_event};
pub use read::{Run, read};
pub use sink::{DeferredSpan, Export, Request, Sink, SinkSpanProcessor};
pub use writer::{DestinationStats, Flush};
