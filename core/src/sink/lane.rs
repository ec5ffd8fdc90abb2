//! A queue and its encoder threads, feeding every destination that wants the same spans.

use std::sync::Arc;
use std::thread::JoinHandle;

use super::batching::Batching;
use super::item::Item;
use super::outlets::{Outlet, Outlets};
use super::queue::Queue;
use super::worker::Worker;
use crate::config::{OpenTelemetryConfig, ProjectionOptions, ResourceOptions};
use crate::error::Result;
use crate::process;
use crate::writer::Ledger;

/// One encoder is slower than a disk, and two about keep up with it. They all start at once,
/// since a thread that started later could race a fork.
const ENCODERS: usize = 2;

pub(super) struct Lane {
    pub(super) queue: Arc<Queue>,
    pub(super) options: (ProjectionOptions, ResourceOptions),
    ledgers: Vec<Arc<Ledger>>,
    threads: Vec<JoinHandle<()>>,
}

impl Lane {
    pub(super) fn start(
        config: &OpenTelemetryConfig,
        batching: Batching,
        outlets: Vec<Outlet>,
    ) -> Result<Self> {
        let writers = outlets.iter().flat_map(|outlet| &outlet.writers);
        let mut lane = Self {
            queue: Arc::new(Queue::new(batching)),
            options: (config.projection.clone(), config.resource.clone()),
            ledgers: writers.map(|writer| writer.ledger.clone()).collect(),
            threads: Vec::new(),
        };
        let outlets = Arc::new(Outlets::new(&lane.queue, outlets));
        for _ in 0..ENCODERS {
            let worker = Worker::new(config, outlets.clone());
            let thread = process::spawn("spansink-encode", move || worker.run())?;
            lane.threads.push(thread);
        }
        Ok(lane)
    }

    #[inline(always)]
    pub(super) fn push(&self, item: Item, wait: bool) -> Result<()> {
        let (ledgers, spans) = (&self.ledgers, item.spans() as u64);
        ledgers.iter().for_each(|ledger| ledger.accept(spans));
        let lose = |cause: &_| ledgers.iter().for_each(|ledger| ledger.lose(spans, cause));
        self.queue.push(item, wait).inspect_err(lose)
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        self.queue.flush(Arc::new(()), true);
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}
