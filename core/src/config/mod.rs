//! Options: their names, defaults and validation.

mod address;
mod builders;
mod destination;
mod json;
mod options;
mod plugins;
mod report;
mod rules;
mod schema;
mod shape;
mod source;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub(crate) use address::Host;
pub(crate) use destination::HIDDEN;
pub use destination::{
    OtlpEndpointSettings, OtlpFileSinkSettings, OtlpTransport, TlsSettings, TraceDestination,
};
pub(crate) use options::{AttributeMapping, BatchOptions, ProjectionOptions, ResourceOptions};
pub use options::{MarkProjection, OpenTelemetryType};
pub use plugins::{ConfigProblem, PluginsToml};
pub use report::Spelling;
pub use schema::OptionSet;

use crate::Result;
use report::Report;

/// The largest configuration that is read.
const MAX_CONFIG_BYTES: usize = 1 << 20;

/// One destination with its projection, resource and batch options.
#[derive(Clone, Debug, PartialEq)]
pub struct OpenTelemetryConfig {
    pub(crate) destination: TraceDestination,
    pub(crate) projection: ProjectionOptions,
    pub(crate) resource: ResourceOptions,
    pub(crate) batch: BatchOptions,
    /// Options that a builder was given for the other kind of destination.
    inapplicable: BTreeSet<&'static str>,
    /// Whether the file's path was given as `filename`, which may not hold a directory.
    named_by_filename: bool,
    place: Option<String>,
}

impl OpenTelemetryConfig {
    /// A destination with default options.
    pub fn new(destination: TraceDestination) -> Self {
        Self {
            destination,
            projection: ProjectionOptions::default(),
            resource: ResourceOptions::default(),
            batch: BatchOptions::default(),
            inapplicable: BTreeSet::new(),
            named_by_filename: false,
            place: None,
        }
    }

    /// A new JSON lines file under `output_directory`.
    pub fn file_sink(output_directory: impl Into<PathBuf>) -> Self {
        let settings = OtlpFileSinkSettings::new(output_directory);
        Self::new(TraceDestination::File(settings))
    }

    /// An OTLP/HTTP collector at `url`.
    pub fn endpoint(url: impl Into<String>) -> Self {
        Self::new(TraceDestination::Otlp(OtlpEndpointSettings::new(url)))
    }

    /// Where the spans go.
    pub fn destination(&self) -> &TraceDestination {
        &self.destination
    }

    /// Checks every option, without touching a file or the network. Opening a sink does this too.
    pub fn validate(&self) -> Result<()> {
        let mut report = Report::new(Spelling::SnakeCase);
        rules::check(self, &mut report);
        report.into_result()
    }

    /// `file_sinks[i]` or `traces[i]`, for a destination from `plugins.toml`.
    pub(crate) fn place(&self) -> Option<&str> {
        self.place.as_deref()
    }
}

impl OtlpFileSinkSettings {
    pub(crate) fn validate(&self) -> Result<()> {
        OpenTelemetryConfig::new(TraceDestination::File(self.clone())).validate()
    }
}
