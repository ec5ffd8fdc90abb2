//! What became of one destination's spans.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::Serialize;

use super::Since;
use crate::error::{Error, Result};
use crate::process::{lock, warn};

const MOST_CAUSES: usize = 100;

/// One destination's counts. Spans neither delivered nor lost are still on their way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct DestinationStats {
    /// The file's path or the endpoint's address.
    pub destination: String,
    /// Spans handed to this destination.
    pub accepted: u64,
    /// Spans that are synced to disk, or that the endpoint took.
    pub delivered: u64,
    /// Spans that will never be delivered.
    pub lost: u64,
    /// Those of the lost spans that were delivered until their file was deleted or truncated.
    #[serde(skip)]
    pub revoked: u64,
    /// Those of the lost spans that an endpoint refused, and that must not be sent again.
    #[serde(skip)]
    pub rejected: u64,
    /// Why the first of them was lost.
    pub first_cause: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Ledger {
    destination: String,
    accepted: AtomicU64,
    counts: Mutex<Counts>,
}

#[derive(Debug, Default)]
struct Counts {
    delivered: u64,
    lost: u64,
    revoked: u64,
    rejected: u64,
    /// How many of the lost spans a flush has reported.
    reported: u64,
    first_unreported_cause: Option<Error>,
    latest_cause: Option<Error>,
    /// Each different cause in order of first occurrence, up to [`MOST_CAUSES`].
    causes: Vec<Error>,
}

impl Ledger {
    pub(crate) fn new(destination: String) -> Self {
        Self {
            destination,
            accepted: AtomicU64::new(0),
            counts: Mutex::default(),
        }
    }

    pub(crate) fn accept(&self, spans: u64) {
        self.accepted.fetch_add(spans, Ordering::Relaxed);
    }

    pub(crate) fn lose(&self, spans: u64, cause: &Error) {
        self.enter_loss(spans, 0, cause);
    }

    pub(crate) fn stats(&self) -> DestinationStats {
        let counts = lock(&self.counts);
        DestinationStats {
            destination: self.destination.clone(),
            accepted: self.accepted.load(Ordering::Relaxed),
            delivered: counts.delivered,
            lost: counts.lost,
            revoked: counts.revoked,
            rejected: counts.rejected,
            first_cause: counts.causes.first().map(Error::to_string),
        }
    }

    pub(crate) fn causes(&self) -> Vec<Error> {
        lock(&self.counts).causes.clone()
    }

    pub(super) fn tally(&self) -> Tally<'_> {
        Tally {
            ledger: self,
            open: 0,
        }
    }

    /// How many lost spans a flush that begins now need not report.
    pub(super) fn baseline(&self, since: Since) -> u64 {
        match since {
            Since::Opening => 0,
            Since::LastFlush => lock(&self.counts).reported,
            Since::Now => lock(&self.counts).lost,
        }
    }

    /// Describes the spans lost beyond `baseline`.
    pub(super) fn report(&self, since: Since, baseline: u64) -> Option<String> {
        let mut counts = lock(&self.counts);
        let mut unreported_cause = None;
        if since != Since::Now {
            counts.reported = counts.lost;
            unreported_cause = counts.first_unreported_cause.take();
        }
        let cause = match since {
            Since::Opening => counts.causes.first(),
            _ => unreported_cause.as_ref().or(counts.latest_cause.as_ref()),
        }?;
        let spans = match counts.lost - baseline {
            0 => return None,
            1 => "1 span".into(),
            lost => format!("{lost} spans"),
        };
        Some(format!("{spans} lost for {:?}: {cause}", self.destination))
    }

    fn enter_loss(&self, spans: u64, once_delivered: u64, cause: &Error) {
        if spans == 0 {
            return;
        }
        let mut counts = lock(&self.counts);
        let is_first = counts.lost == 0;
        counts.delivered -= once_delivered;
        counts.revoked += once_delivered;
        counts.lost += spans;
        counts
            .first_unreported_cause
            .get_or_insert_with(|| cause.clone());
        counts.latest_cause = Some(cause.clone());
        if counts.causes.len() < MOST_CAUSES && !counts.causes.contains(cause) {
            counts.causes.push(cause.clone());
        }
        drop(counts);
        // The SDKs discard most errors, and a process may be killed before it flushes.
        if is_first {
            warn(format_args!("losing spans: {cause}"));
        }
    }
}

/// The spans of one round whose outcome is still open.
pub(crate) struct Tally<'a> {
    ledger: &'a Ledger,
    open: u64,
}

impl Tally<'_> {
    pub(super) fn include(&mut self, spans: u64) {
        self.open += spans;
    }

    pub(crate) fn deliver(&mut self, spans: u64) {
        self.open -= spans;
        lock(&self.ledger.counts).delivered += spans;
    }

    pub(crate) fn lose(&mut self, spans: u64, cause: &Error) {
        self.open -= spans;
        self.ledger.lose(spans, cause);
    }

    /// A loss that no retry could mend.
    pub(crate) fn reject(&mut self, spans: u64, cause: &Error) {
        lock(&self.ledger.counts).rejected += spans;
        self.lose(spans, cause);
    }

    /// Spans delivered in earlier rounds are gone.
    pub(crate) fn revoke(&mut self, spans: u64, cause: &Error) {
        self.ledger.enter_loss(spans, spans, cause);
    }

    pub(super) fn settle(mut self, outcome: &Result<()>) {
        match outcome {
            Ok(()) => self.deliver(self.open),
            Err(cause) => self.lose(self.open, cause),
        }
    }
}
