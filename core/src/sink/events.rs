//! Joins the projection of Relay's events to the lanes.

use super::Sink;
use super::item::{Item, Payload};
use super::lane::Lane;
use super::running::Running;
use crate::error::{Error, ErrorKind, Result};
use crate::format::MAX_INPUT_BYTES;
use crate::process::{contain_panic, lock, warn};
use crate::projection::{Arena, Event, EventCounts, Kind, Projected, Projector};
use crate::writer::closed;

/// The stream of events that one process gives a sink.
pub(super) struct Events {
    projector: Projector,
    is_closed: bool,
    has_warned: bool,
}

impl Events {
    pub(super) fn new(lanes: &[Lane]) -> Self {
        Self {
            projector: Projector::new(lanes.iter().map(|lane| &lane.options)),
            is_closed: false,
            has_warned: false,
        }
    }
}

impl Sink {
    /// Takes one of NeMo Relay's ATOF events as JSON text, and gives each destination its own
    /// projection of it. A scope's span is queued at its end event, waiting while the queue is full.
    ///
    /// A malformed event is refused and changes nothing. Scopes that are still open at shutdown or
    /// exit are written as unfinished.
    pub fn emit(&self, event: impl AsRef<[u8]>) -> Result<()> {
        contain_panic(|| self.running().emit(event.as_ref()))
    }

    /// What became of the events that this process emitted.
    pub fn event_counts(&self) -> EventCounts {
        let running = self.shared.running.get();
        let counts = running.map(|running| lock(&running.events).projector.counts());
        counts.unwrap_or_default()
    }
}

impl Running {
    fn emit(&self, text: &[u8]) -> Result<()> {
        let arena = Arena::new();
        // A malformed event is its sender's fault, but these are spans that we turn away.
        let turn_away = |cause: Error| {
            self.refuse(&cause);
            cause
        };
        let event = match Event::parse(&arena, text) {
            Err(cause) if text.len() > MAX_INPUT_BYTES => return Err(turn_away(cause)),
            parsed => parsed?,
        };
        let projected = match (&self.failure, &mut *lock(&self.events)) {
            (Some(cause), _) => Err(cause.clone()),
            (None, events) if events.is_closed => Err(closed()),
            (None, events) => contain_panic(|| Ok(events.projector.project(&event))),
        };
        let spans = projected.map_err(|cause| {
            if event.kind == Kind::End {
                turn_away(cause)
            } else {
                cause
            }
        })?;
        if event.kind == Kind::Start && event.time.is_none() {
            let cause = "a scope starts before 1970 or after 2554, which OTLP cannot express";
            self.refuse(&Error::new(ErrorKind::Input, cause));
        }
        // Without the lock, so that a full queue cannot hold up a shutdown.
        let outcome = self.queue_projected(spans, true);
        self.flush_if_exiting();
        outcome
    }

    /// Queues the open scopes as unfinished, and says what the spans cannot show.
    pub(super) fn finish_scopes(&self, then_close: bool) {
        let mut events = lock(&self.events);
        events.is_closed |= then_close;
        // These spans are in memory already, so they need not wait for room. Losses are counted.
        let _ = self.queue_projected(events.projector.finish(), false);
        if !std::mem::replace(&mut events.has_warned, true) {
            events.projector.counts().warnings().for_each(warn);
        }
    }

    fn queue_projected(&self, spans: Vec<Projected>, wait: bool) -> Result<()> {
        let queue = |Projected { lane, origin, span }| {
            self.opened.lanes[lane].push(Item::new(&origin, Payload::Projected(span))?, wait)
        };
        spans.into_iter().map(queue).fold(Ok(()), Result::and)
    }
}
