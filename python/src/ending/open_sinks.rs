//! Every sink that Python holds.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Instant;

use pyo3::Python;
use spansink::Sink;

static OPEN: Mutex<Vec<Weak<Sink>>> = Mutex::new(Vec::new());

/// Holding the GIL keeps a fork from finding the list locked.
pub fn add(_: Python<'_>, sink: &Arc<Sink>) {
    let mut open = open();
    open.retain(|earlier| earlier.strong_count() > 0);
    open.push(Arc::downgrade(sink));
}

pub fn all() -> Vec<Arc<Sink>> {
    open().iter().filter_map(Weak::upgrade).collect()
}

/// Whether every span was delivered or lost in time. The core has warned of any loss.
pub fn settle(sinks: &[Arc<Sink>], is_last_chance: bool, deadline: Instant) -> bool {
    let start = |sink: &Arc<Sink>| match is_last_chance {
        // Only a shutdown writes the scopes that are still open.
        true if sink.event_counts().accepted > 0 => sink.start_shutdown(),
        true => sink.start_flush(),
        // This leaves losses for the program's own next flush to report.
        false => sink.export_with(|| {}),
    };
    let flushes: Vec<_> = sinks.iter().map(start).collect();
    flushes.into_iter().all(|mut flush| {
        let left = deadline.saturating_duration_since(Instant::now());
        flush.wait_timeout(left).is_some()
    })
}

fn open() -> MutexGuard<'static, Vec<Weak<Sink>>> {
    OPEN.lock().unwrap_or_else(PoisonError::into_inner)
}
