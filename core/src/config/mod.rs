//! Options: their names, defaults and validation.

mod destination;
mod options;

use std::path::PathBuf;

pub use destination::{OtlpFileSinkSettings, TraceDestination};
pub use options::{
    AttributeMapping, BatchOptions, MarkProjection, OpenTelemetryType, ProjectionOptions,
    ResourceOptions,
};

use crate::format::OtlpFileFormat;

/// One destination with its projection, resource and batch options.
#[derive(Clone, Debug, PartialEq)]
pub struct OpenTelemetryConfig {
    pub(crate) destination: TraceDestination,
    pub(crate) projection: ProjectionOptions,
    pub(crate) resource: ResourceOptions,
    pub(crate) batch: BatchOptions,
}

impl OpenTelemetryConfig {
    /// A destination with default options.
    pub fn new(destination: TraceDestination) -> Self {
        Self {
            destination,
            projection: ProjectionOptions::default(),
            resource: ResourceOptions::default(),
            batch: BatchOptions::default(),
        }
    }

    /// A new JSON lines file under `output_directory`.
    pub fn file_sink(output_directory: impl Into<PathBuf>) -> Self {
        Self::new(TraceDestination::File(OtlpFileSinkSettings::new(
            output_directory,
        )))
    }

    /// Sets the file's format.
    pub fn with_format(mut self, format: OtlpFileFormat) -> Self {
        let TraceDestination::File(file) = &mut self.destination;
        file.format = format;
        self
    }

    /// Sets the file's name within the output directory.
    pub fn with_filename(mut self, filename: impl Into<PathBuf>) -> Self {
        let TraceDestination::File(file) = &mut self.destination;
        file.path = Some(filename.into());
        self
    }

    /// Sets whether an existing file is kept (the default) or emptied.
    pub fn with_append(mut self, append: bool) -> Self {
        let TraceDestination::File(file) = &mut self.destination;
        file.append = append;
        self
    }

    /// Sets how many spans may wait before a producer does.
    pub fn with_max_queue_size(mut self, spans: usize) -> Self {
        self.batch.max_queue_size = Some(spans);
        self
    }

    /// Sets the most spans in one record.
    pub fn with_max_export_batch_size(mut self, spans: usize) -> Self {
        self.batch.max_export_batch_size = Some(spans);
        self
    }

    /// Sets how long a span may wait for its batch to fill.
    pub fn with_scheduled_delay_millis(mut self, millis: u64) -> Self {
        self.batch.scheduled_delay_millis = Some(millis);
        self
    }
}
