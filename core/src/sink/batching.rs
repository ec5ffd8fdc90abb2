//! Batch options as they take effect: the given value, else `OTEL_BSP_*`, else the default.

use std::time::Duration;

use crate::config::{OpenTelemetryConfig, TraceDestination};
use crate::file::EXPORT_PART_BYTES;
use crate::format::MAX_RECORD_BYTES;
use crate::process::warn;

const DEFAULT_QUEUE_SIZE: usize = 2048;
const DEFAULT_BATCH_SIZE: usize = 512;
const DEFAULT_FILE_DELAY_MILLIS: u64 = 100;
const DEFAULT_ENDPOINT_DELAY_MILLIS: u64 = 5000;

/// As good as never, yet safe to add to an `Instant`.
const LONGEST_DELAY: Duration = Duration::from_secs(365 * 24 * 3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Batching {
    pub(super) queue_size: usize,
    pub(super) batch_size: usize,
    pub(super) delay: Duration,
    /// The weight that fills a batch while an export is being queued.
    pub(super) export_bytes: usize,
}

impl Batching {
    pub(super) fn of(config: &OpenTelemetryConfig) -> Self {
        let given = &config.batch;
        let batch_size = given
            .max_export_batch_size
            .or_else(|| size_variable("OTEL_BSP_MAX_EXPORT_BATCH_SIZE"));
        let queue_size = given.max_queue_size.unwrap_or_else(|| {
            let size = size_variable("OTEL_BSP_MAX_QUEUE_SIZE").unwrap_or(DEFAULT_QUEUE_SIZE);
            size.max(given.max_export_batch_size.unwrap_or(0))
        });
        let delay = given
            .scheduled_delay_millis
            .or_else(|| variable("OTEL_BSP_SCHEDULE_DELAY"));
        let (default_delay, export_bytes) = match config.destination {
            TraceDestination::File(_) => (DEFAULT_FILE_DELAY_MILLIS, EXPORT_PART_BYTES),
            // Each part would be a request of its own.
            TraceDestination::Otlp(_) => (DEFAULT_ENDPOINT_DELAY_MILLIS, MAX_RECORD_BYTES),
        };
        let delay = delay.unwrap_or(default_delay);
        Self {
            queue_size,
            batch_size: batch_size.unwrap_or(DEFAULT_BATCH_SIZE).min(queue_size),
            delay: Duration::from_millis(delay).min(LONGEST_DELAY),
            export_bytes,
        }
    }
}

fn size_variable(name: &str) -> Option<usize> {
    variable(name).map(std::num::NonZeroUsize::get)
}

/// OpenTelemetry's specification: empty means unset, and a bad value is reported and ignored.
fn variable<T: std::str::FromStr>(name: &str) -> Option<T> {
    let text = std::env::var(name)
        .ok()
        .filter(|text| !text.trim().is_empty())?;
    let ignore = |_: &_| {
        warn(format_args!(
            "ignoring {name}={text:?}, which is not a usable whole number"
        ))
    };
    text.trim().parse().inspect_err(ignore).ok()
}
