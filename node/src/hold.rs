//! Spans that wait a moment for their resource's asynchronous attributes.
//!
//! They wait here and not in JavaScript, so that they outlive a terminated worker, and so that a
//! thread can write them when the event loop is too busy to.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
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
const LONGEST_HOLD: Duration = Duration::from_millis(150);
const MAX_HELD_BYTES: usize = 32 << 20;

#[napi]
pub struct Hold {
    sink: spansink::Sink,
    shared: Arc<Shared>,
}

/// `None` once the hold is over.
struct Shared(Mutex<Option<Held>>);

struct Held {
    sink: spansink::Sink,
    /// Each with the attributes that were known when it ended.
    spans: Vec<(Arc<Origin>, Arc<PackedSpan>)>,
    bytes: usize,
}

#[napi]
impl Hold {
    #[napi(constructor, catch_unwind)]
    pub fn new(sink: &Sink) -> napi::Result<Self> {
        let shared = Arc::new(Shared(Mutex::new(Some(Held {
            sink: sink.0.clone(),
            spans: Vec::new(),
            bytes: 0,
        }))));
        let (sink, watched) = (sink.0.clone(), shared.clone());
        let thread = thread::Builder::new().name("spansink-hold".into());
        thread.spawn(move || {
            thread::sleep(LONGEST_HOLD);
            watched.release(None);
        })?;
        Ok(Self { sink, shared })
    }

    #[napi(catch_unwind)]
    pub fn push(&self, origin: &SharedOrigin, numbers: &[f64], count: u32, text: Utf16String) {
        let span = PackedSpan::new(numbers, count, text);
        let is_full = match &mut *self.shared.0.lock().unwrap() {
            Some(held) => {
                held.bytes += span.bytes();
                held.spans.push((Arc::clone(origin), span));
                held.bytes > MAX_HELD_BYTES
            }
            None => return drop(self.sink.push_deferred(origin, span)),
        };
        if is_full {
            self.shared.release(None);
        }
    }

    /// Ends the hold, and writes its spans with `resource` if there is one.
    #[napi(catch_unwind)]
    pub fn release(&self, resource: Option<&SharedOrigin>) {
        self.shared.release(resource.map(|resource| &***resource));
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.shared.release(None);
    }
}

impl Shared {
    /// Starts writing at once, since these spans have had their wait. A later flush reports losses.
    fn release(&self, resource: Option<&Origin>) {
        // Locked throughout, so that no later span overtakes these.
        let Ok(mut held) = self.0.lock() else { return };
        let Some(Held { sink, spans, .. }) = held.take() else {
            return;
        };
        let mut settled = HashMap::new();
        for (origin, span) in &spans {
            let origin = resource.map_or(origin, |resource| {
                let entry = settled.entry(Arc::as_ptr(origin));
                entry.or_insert_with(|| with_resource(origin, resource))
            });
            let _ = sink.push_deferred(origin, span.clone());
        }
        drop(sink.start_flush());
    }
}
