//! Writes OpenTelemetry traces to local files as standard OTLP, durably and privately.

#![warn(missing_docs)]

#[cfg(not(unix))]
compile_error!(
    "spansink needs Unix file semantics (openat, flock, owner-only modes); Windows is not supported"
);

mod config;
mod error;
mod format;
pub mod otlp;

pub use config::*;
pub use error::{Error, ErrorKind, Result};
pub use format::{MAX_INPUT_BYTES, OtlpFileFormat};
