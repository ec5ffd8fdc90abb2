//! What became of the events that a sink was given.

use serde::Serialize;

/// A sink's counts of Relay events in this process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct EventCounts {
    /// Well-formed events, including those counted below.
    pub accepted: u64,
    /// Ends of scopes that never started. Each counts as a lost span.
    pub ends_without_start: u64,
    /// Starts of scopes that were already open. Each replaces the earlier start.
    pub repeated_starts: u64,
    /// Ends of scopes that had already ended. They are ignored.
    pub repeated_ends: u64,
    /// Marks and ends left out because OTLP has no times before 1970 or after 2554.
    pub out_of_range: u64,
    /// Scopes left out because `OTEL_TRACES_SAMPLER` says so.
    pub unsampled: u64,
    /// Events with metadata that a prefix selects but that cannot be an attribute.
    pub unpromoted: u64,
    /// Scopes that were still open at the end, and were written as unfinished.
    pub unfinished: u64,
}

impl EventCounts {
    /// A sentence for each thing that the spans themselves do not show.
    pub(super) fn warnings(self) -> impl Iterator<Item = String> {
        let say = |count, noun, fate| {
            let plural = if count == 1 { "" } else { "s" };
            (count > 0).then(|| format!("{count} {noun}{plural} {fate}"))
        };
        let undated = "dated before 1970 or after 2554 could not be written";
        let unsampled = "gave no span because of OTEL_TRACES_SAMPLER";
        let unpromoted = "had metadata whose name or value cannot be promoted";
        let warnings = [
            say(
                self.ends_without_start,
                "end",
                "without a start gave no span",
            ),
            say(self.repeated_starts, "repeated start", "replaced the first"),
            say(self.repeated_ends, "repeated end", "had no effect"),
            say(self.out_of_range, "event", undated),
            say(self.unsampled, "scope", unsampled),
            say(self.unpromoted, "event", unpromoted),
        ];
        warnings.into_iter().flatten()
    }
}
