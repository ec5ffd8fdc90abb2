//! One stream of events, shared by threads, and the spans that it gives or loses.

use std::collections::BTreeMap;
use std::mem;
use std::sync::{Arc, Mutex};

use super::EventCounts;
use super::event::{Event, Kind};
use super::json::Arena;
use super::packed::PackedSpan;
use super::target::Target;
use super::tracker::Tracker;
use crate::config::{ProjectionOptions, ResourceOptions};
use crate::otlp::Origin;
use crate::process::{contain_panic, lock, warn};
use crate::{Error, MAX_INPUT_BYTES, Result};

/// A finished span for one lane.
pub struct Projected {
    pub lane: usize,
    pub origin: Arc<Origin>,
    pub span: PackedSpan,
}

/// Turns one stream of events into spans for several lanes.
pub struct Projector(Mutex<Stream>);

struct Stream {
    /// Usually one. Lanes with another TTL may see other parents, so they need their own.
    trackers: Vec<Tracker>,
    /// Why no more events are taken.
    refusal: Option<Error>,
    unpromoted: u64,
    has_warned: bool,
}

impl Projector {
    pub fn new<'o>(
        lanes: impl Iterator<Item = &'o (ProjectionOptions, ResourceOptions)>,
        refusal: Option<Error>,
    ) -> Self {
        let mut by_ttl = BTreeMap::<_, Vec<_>>::new();
        for (lane, (options, resource)) in lanes.enumerate() {
            let ttl = options.completed_span_context_ttl_millis;
            let target = Target::new(lane, options, resource);
            by_ttl.entry(ttl).or_default().push(target);
        }
        let tracker = |(ttl, targets)| Tracker::new(targets, ttl);
        Self(Mutex::new(Stream {
            trackers: by_ttl.into_iter().map(tracker).collect(),
            refusal,
            unpromoted: 0,
            has_warned: false,
        }))
    }

    /// The spans that this event completes. `lose` hears of each scope that will give none.
    pub fn project(&self, text: &[u8], lose: impl Fn(&Error)) -> Result<Vec<Projected>> {
        let arena = Arena::new();
        // A malformed event is its sender's fault, but the limit is ours.
        let event = Event::parse(&arena, text).inspect_err(|cause| {
            if text.len() > MAX_INPUT_BYTES {
                lose(cause);
            }
        })?;
        contain_panic(|| lock(&self.0).project(&event, &lose)).inspect_err(|cause| {
            if event.kind == Kind::End {
                lose(cause);
            }
        })
    }

    /// Hands `queue` the open scopes as unfinished spans, and says what the spans cannot show.
    /// Other threads wait until it has them.
    pub fn finish(&self, refusal: Option<Error>, queue: impl FnOnce(Vec<Projected>)) {
        let (mut stream, mut spans) = (lock(&self.0), Vec::new());
        stream.refusal = stream.refusal.take().or(refusal);
        for tracker in &mut stream.trackers {
            tracker.finish(&mut spans);
        }
        queue(spans);
        if !mem::replace(&mut stream.has_warned, true) {
            stream.counts().warnings().for_each(warn);
        }
    }

    pub fn counts(&self) -> EventCounts {
        lock(&self.0).counts()
    }
}

/// The last tracker remembers longest, so it speaks for all in counts and losses.
impl Stream {
    fn project(&mut self, event: &Event, lose: impl Fn(&Error)) -> Result<Vec<Projected>> {
        self.refusal.clone().map_or(Ok(()), Err)?;
        let (mut spans, mut loss) = (Vec::new(), None);
        for tracker in &mut self.trackers {
            loss = tracker.project(event, &mut spans).err();
        }
        loss.iter().for_each(lose);
        self.unpromoted += u64::from(event.has_unpromoted_metadata.get());
        Ok(spans)
    }

    fn counts(&self) -> EventCounts {
        let counts = self.trackers.last().map(|tracker| tracker.counts);
        EventCounts {
            unpromoted: self.unpromoted,
            ..counts.unwrap_or_default()
        }
    }
}
