//! NeMo Relay's ATOF events as spans.
//!
//! An `Event` is parsed once. A `Tracker` finds its place in a trace, and each `Target` describes it
//! in one convention: `full`, `gen_ai` or `openinference`.

mod attributes;
mod counts;
mod environment;
mod event;
mod failure;
mod full;
mod gen_ai;
mod json;
mod lineage;
mod llm;
mod native;
mod openinference;
mod packed;
mod promotion;
mod target;
mod tracker;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::counts::EventCounts;
pub use self::event::check_event;
pub(crate) use self::event::{Event, Kind};
pub(crate) use self::json::Arena;
pub(crate) use self::packed::{PackedSpan, Unpacker};
use self::target::Target;
use self::tracker::Tracker;
use crate::config::{ProjectionOptions, ResourceOptions};
use crate::otlp::Origin;

/// A finished span for one lane.
pub(crate) struct Projected {
    pub(crate) lane: usize,
    pub(crate) origin: Arc<Origin>,
    pub(crate) span: PackedSpan,
}

/// Turns one stream of events into spans for several lanes.
pub(crate) struct Projector {
    /// Usually one. Lanes with another TTL may see other parents, so they need their own.
    trackers: Vec<Tracker>,
    unpromoted: u64,
}

impl Projector {
    pub(crate) fn new<'o>(
        lanes: impl Iterator<Item = &'o (ProjectionOptions, ResourceOptions)>,
    ) -> Self {
        let mut by_ttl = BTreeMap::<_, Vec<_>>::new();
        for (lane, (options, resource)) in lanes.enumerate() {
            let targets = by_ttl
                .entry(options.completed_span_context_ttl_millis)
                .or_default();
            targets.push(Target::new(lane, options, resource));
        }
        let trackers = by_ttl
            .into_iter()
            .map(|(ttl, targets)| Tracker::new(targets, ttl));
        Self {
            trackers: trackers.collect(),
            unpromoted: 0,
        }
    }

    /// The spans that this event completes.
    pub(crate) fn project(&mut self, event: &Event) -> Vec<Projected> {
        let mut spans = Vec::new();
        for tracker in &mut self.trackers {
            tracker.project(event, &mut spans);
        }
        self.unpromoted += u64::from(event.has_unpromoted_metadata.get());
        spans
    }

    /// The scopes that are still open, as unfinished spans.
    pub(crate) fn finish(&mut self) -> Vec<Projected> {
        let mut spans = Vec::new();
        for tracker in &mut self.trackers {
            tracker.finish(&mut spans);
        }
        spans
    }

    pub(crate) fn counts(&self) -> EventCounts {
        let counts = self.trackers.first().map(|tracker| tracker.counts);
        EventCounts {
            unpromoted: self.unpromoted,
            ..counts.unwrap_or_default()
        }
    }
}
