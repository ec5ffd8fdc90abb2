//! Spans that wait for their resource's asynchronous attributes.
//!
//! They wait here and not in JavaScript, so that they outlive a terminated worker, and so that a
//! thread can write them when the event loop is too busy to ever settle those attributes.

use std::collections::HashMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use napi::bindgen_prelude::Utf16String;
use napi_derive::napi;
use spansink::DeferredSpan;
use spansink::otlp::Origin;

use crate::origin::{SharedOrigin, with_resource};
use crate::sink::Sink;
use crate::unpack::PackedSpan;

/// Leaves time to sync a span within 250 ms of its end.
const LONGEST_STALL: Duration = Duration::from_millis(150);
const MAX_HELD_BYTES: usize = 32 << 20;

#[napi]
pub struct Hold {
    held: Arc<Mutex<Held>>,
    heartbeat: mpsc::Sender<()>,
}

struct Held {
    /// `None` once the hold is over.
    sink: Option<spansink::Sink>,
    /// Each with the attributes that were known when it ended.
    spans: Vec<(Arc<Origin>, Arc<PackedSpan>)>,
    bytes: usize,
}

#[napi]
impl Hold {
    #[napi(constructor, catch_unwind)]
    pub fn new(sink: &Sink) -> napi::Result<Self> {
        let held = Arc::new(Mutex::new(Held {
            sink: Some(sink.0.clone()),
            spans: Vec::new(),
            bytes: 0,
        }));
        let (heartbeat, beats) = mpsc::channel();
        let watched = held.clone();
        let watch = move || {
            loop {
                match beats.recv_timeout(LONGEST_STALL) {
                    Ok(()) => {}
                    Err(RecvTimeoutError::Timeout) => lock(&watched).write(),
                    Err(RecvTimeoutError::Disconnected) => break,
                }
                if lock(&watched).sink.is_none() {
                    break;
                }
            }
        };
        let thread = thread::Builder::new().name("spansink-hold".into());
        thread.spawn(watch)?;
        Ok(Self { held, heartbeat })
    }

    #[napi(catch_unwind)]
    pub fn push(&self, origin: &SharedOrigin, numbers: &[f64], count: u32, text: Utf16String) {
        let span = PackedSpan::new(numbers, count, text);
        let mut held = lock(&self.held);
        held.bytes += span.bytes();
        held.spans.push((Arc::clone(origin), span));
        if held.bytes > MAX_HELD_BYTES {
            held.write();
        }
    }

    /// Says that the event loop still turns.
    #[napi(catch_unwind)]
    pub fn beat(&self) {
        let _ = self.heartbeat.send(());
    }

    /// Ends the hold, and writes its spans with `resource` if there is one.
    #[napi(catch_unwind)]
    pub fn release(&self, resource: Option<&SharedOrigin>) {
        let mut held = lock(&self.held);
        if let Some(resource) = resource {
            let mut settled = HashMap::new();
            for (origin, _) in &mut held.spans {
                let entry = settled.entry(Arc::as_ptr(origin));
                // The old origin is kept so that no other takes its address.
                let make = || (origin.clone(), with_resource(origin, resource));
                *origin = entry.or_insert_with(make).1.clone();
            }
        }
        held.write();
        held.sink = None;
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.release(None);
    }
}

impl Held {
    /// Starts writing at once, since these spans have had their wait. A later flush reports losses.
    fn write(&mut self) {
        if let Some(sink) = self.sink.as_ref().filter(|_| !self.spans.is_empty()) {
            for (origin, span) in self.spans.drain(..) {
                let _ = sink.push_deferred(&origin, span);
            }
            drop(sink.start_flush());
            self.bytes = 0;
        }
    }
}

fn lock(held: &Mutex<Held>) -> MutexGuard<'_, Held> {
    held.lock().unwrap_or_else(PoisonError::into_inner)
}
