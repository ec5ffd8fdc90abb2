//! Joins the projection of Relay's events to the lanes.

use super::Sink;
use super::item::{Item, Payload};
use super::running::Running;
use crate::error::Result;
use crate::process::contain_panic;
use crate::projection::{EventCounts, Projected};
use crate::writer::closed;

impl Sink {
    /// Takes one of NeMo Relay's ATOF events as JSON text, and gives each destination its own
    /// projection of it. A scope's span is queued at its end event, waiting while the queue is full.
    ///
    /// A malformed event is refused and changes nothing. An end without a start counts as a lost
    /// span. Scopes that are still open at shutdown or exit are written as unfinished.
    pub fn emit(&self, event: impl AsRef<[u8]>) -> Result<()> {
        contain_panic(|| self.running().emit(event.as_ref()))
    }

    /// What became of the events that this process emitted.
    pub fn event_counts(&self) -> EventCounts {
        let running = self.shared.running.get();
        running.map_or_else(EventCounts::default, |running| running.projector.counts())
    }
}

impl Running {
    fn emit(&self, text: &[u8]) -> Result<()> {
        let spans = self.projector.project(text, |cause| self.refuse(cause))?;
        let outcome = self.queue_projected(spans, true);
        self.flush_if_exiting();
        outcome
    }

    /// Queues the open scopes as unfinished.
    pub(super) fn finish_scopes(&self, then_close: bool) {
        // These spans are in memory already, so they need not wait for room. Losses are counted.
        let queue = |spans| drop(self.queue_projected(spans, false));
        self.projector.finish(then_close.then(closed), queue);
    }

    fn queue_projected(&self, spans: Vec<Projected>, wait: bool) -> Result<()> {
        let queue = |Projected { lane, origin, span }| {
            self.opened.lanes[lane].push(Item::new(origin, Payload::Projected(span))?, wait)
        };
        spans.into_iter().map(queue).fold(Ok(()), Result::and)
    }
}
