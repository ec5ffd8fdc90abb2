//! The destinations, and which spans they still lack once retries are taken into account.
//!
//! A sink counts each failed write as a loss. Here the client may try again, so a span is lost
//! only if it never comes back. A retry is asked for only when no destination has the request,
//! since it would repeat the spans in those that do, and never for spans that an endpoint rejected.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use hyper::body::Bytes;
use spansink::otlp::ExportTracePartialSuccess;
use spansink::{DestinationStats, Flush, OpenTelemetryConfig, Request, Sink, TraceDestination};

pub struct Store {
    /// What an answer waits for: the files, or the endpoints if there is no file.
    primary: Sink,
    /// Endpoints beside files. One that is down must not delay answers or cause retries.
    copies: Option<Sink>,
    debts: Mutex<Debts>,
}

struct Debts {
    /// The span count of each request that is yet to be retried, by its message's fingerprint.
    awaiting_retry: HashMap<u64, u64>,
    /// For each primary destination, the spans of answered requests that it did not take.
    missed: Vec<u64>,
}

impl Debts {
    /// The message's fingerprint, if it is a retry. While all is well, nothing is hashed.
    fn awaited(&self, message: &[u8]) -> Option<u64> {
        let fingerprint = (!self.awaiting_retry.is_empty()).then(|| fingerprint(message));
        fingerprint.filter(|fingerprint| self.awaiting_retry.contains_key(fingerprint))
    }
}

/// A request whose spans are queued.
pub struct Submission {
    message: Bytes,
    spans: u64,
    stats_before: Vec<DestinationStats>,
    flush: Flush,
}

/// One destination's final account.
pub struct Destination {
    /// A path or an address.
    pub name: String,
    pub is_file: bool,
    pub delivered: u64,
    pub lost: u64,
    pub first_cause: Option<String>,
}

impl Store {
    pub fn open(configs: Vec<OpenTelemetryConfig>) -> spansink::Result<Self> {
        let (files, endpoints): (Vec<_>, Vec<_>) = configs
            .into_iter()
            .partition(|config| matches!(config.destination(), TraceDestination::File(_)));
        let (primary, copies) = match (files.is_empty(), endpoints.is_empty()) {
            (true, _) => (endpoints, None),
            (_, true) => (files, None),
            // Endpoints open first, so that their failure leaves the files as they were.
            _ => (files, Some(Sink::open(endpoints)?)),
        };
        let debts = Debts {
            awaiting_retry: HashMap::new(),
            missed: vec![0; primary.len()],
        };
        Ok(Self {
            primary: Sink::open(primary)?,
            copies,
            debts: Mutex::new(debts),
        })
    }

    /// Blocks while a queue is full.
    pub fn submit(&self, request: Request, message: Bytes) -> Submission {
        let copies = (self.copies.as_ref()).filter(|_| self.debts().awaited(&message).is_none());
        let copies = copies.map(|sink| (sink, request.clone()));
        let submission = Submission {
            message,
            spans: request.spans() as u64,
            stats_before: self.primary.stats(),
            flush: self.primary.export(request),
        };
        if let Some((sink, request)) = copies {
            // Its losses are read when it closes.
            drop(sink.export(request));
        }
        submission
    }

    /// Waits until the spans are durable, and tells of those that even the best destination lacks.
    /// An error asks for a retry.
    pub async fn settle(
        &self,
        submission: Submission,
    ) -> spansink::Result<Option<ExportTracePartialSuccess>> {
        let Submission {
            message,
            spans,
            stats_before,
            flush,
        } = submission;
        let failure = flush.await.err().filter(|_| spans > 0);
        let mut debts = self.debts();
        if let Some(retried) = debts.awaited(&message) {
            debts.awaiting_retry.remove(&retried);
        }
        let Some(error) = failure else {
            return Ok(None);
        };
        let (mut missed, mut was_rejected) = (Vec::new(), false);
        for (now, before) in self.primary.stats().iter().zip(&stats_before) {
            missed.push(spans.min(failed_writes(now) - failed_writes(before)));
            was_rejected |= now.rejected > before.rejected;
        }
        let fewest = missed.iter().copied().min().unwrap_or(0);
        // For a file, a few repeated spans are better than losing the rest.
        let is_file = !self.primary.paths().is_empty();
        if !was_rejected && (fewest == spans || (is_file && fewest > 0)) {
            debts.awaiting_retry.insert(fingerprint(&message), spans);
            return Err(error);
        }
        for (total, missed) in debts.missed.iter_mut().zip(missed) {
            *total += missed;
        }
        Ok((fewest > 0).then(|| ExportTracePartialSuccess {
            rejected_spans: fewest as i64,
            error_message: error.to_string(),
        }))
    }

    pub fn close(&self) -> Vec<Destination> {
        let debts = self.debts();
        let never_retried: u64 = debts.awaiting_retry.values().sum();
        let mut destinations = close(&self.primary, |index, stats| {
            // Requests that overlap cannot tell whose write failed, so the debts may be too high.
            stats.revoked + failed_writes(stats).min(never_retried + debts.missed[index])
        });
        if let Some(copies) = &self.copies {
            destinations.extend(close(copies, |_, stats| stats.lost));
        }
        destinations
    }

    fn debts(&self) -> MutexGuard<'_, Debts> {
        self.debts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn close(sink: &Sink, lost: impl Fn(usize, &DestinationStats) -> u64) -> Vec<Destination> {
    // Its error would count spans that a retry has since delivered.
    let _ = sink.shutdown();
    let is_file = !sink.paths().is_empty();
    let account = |(index, stats): (usize, DestinationStats)| Destination {
        lost: lost(index, &stats),
        name: stats.destination,
        is_file,
        delivered: stats.delivered,
        first_cause: stats.first_cause,
    };
    sink.stats().into_iter().enumerate().map(account).collect()
}

/// The lost spans that a retry could bring back.
fn failed_writes(stats: &DestinationStats) -> u64 {
    stats.lost - stats.revoked
}

fn fingerprint(message: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(message);
    hasher.finish()
}
