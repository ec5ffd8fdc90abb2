//! A queue and its encoder thread, feeding every destination that wants the same bytes.

use std::mem;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Instant;

use super::batching::Batching;
use super::item::{Item, Payload};
use super::overrides::Overrides;
use super::queue::{Queue, Token};
use crate::config::{OpenTelemetryConfig, ProjectionOptions, ResourceOptions};
use crate::error::{Error, Result};
use crate::format::{Encoder, OtlpFileFormat, Record};
use crate::otlp::{Origin, Span};
use crate::process;
use crate::projection::Unpacker;
use crate::sdk::Converter;
use crate::writer::{Ledger, Parcel, Writer};

pub(super) struct Lane {
    pub(super) queue: Arc<Queue>,
    pub(super) options: (ProjectionOptions, ResourceOptions),
    ledgers: Vec<Arc<Ledger>>,
    thread: Option<JoinHandle<()>>,
}

impl Lane {
    pub(super) fn start(
        config: &OpenTelemetryConfig,
        format: OtlpFileFormat,
        batching: Batching,
        writers: Vec<Writer>,
    ) -> Result<Self> {
        let queue = Arc::new(Queue::new(batching));
        let ledgers = writers.iter().map(|writer| writer.ledger.clone()).collect();
        let worker = Worker {
            queue: queue.clone(),
            batch_size: batching.batch_size,
            converter: Converter::default(),
            unpacker: Unpacker::default(),
            overrides: Overrides::of(config),
            encoder: Encoder::new(format, batching.batch_size),
            sealed: Vec::new(),
            weight: 0,
            writers,
        };
        let thread = Some(process::spawn("spansink-encode", move || worker.run())?);
        Ok(Self {
            queue,
            options: (config.projection.clone(), config.resource.clone()),
            ledgers,
            thread,
        })
    }

    pub(super) fn push(&self, item: Item, wait: bool) -> Result<()> {
        self.ledgers.iter().for_each(|ledger| ledger.accept(1));
        self.queue
            .push(item, wait)
            .inspect_err(|cause| self.lose(cause))
    }

    /// Counts a span that never reached the queue.
    pub(super) fn refuse(&self, cause: &Error) {
        self.ledgers.iter().for_each(|ledger| ledger.accept(1));
        self.lose(cause);
    }

    fn lose(&self, cause: &Error) {
        self.ledgers.iter().for_each(|ledger| ledger.lose(1, cause));
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        self.queue.flush(Arc::new(()), true);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Worker {
    queue: Arc<Queue>,
    batch_size: usize,
    converter: Converter,
    unpacker: Unpacker,
    overrides: Overrides,
    encoder: Encoder,
    sealed: Vec<Record>,
    /// Of the items encoded since the last parcel.
    weight: usize,
    writers: Vec<Writer>,
}

impl Worker {
    fn run(mut self) {
        let mut items = Vec::new();
        // When the open record must be on its way.
        let mut deadline: Option<Instant> = None;
        loop {
            let turn = self.queue.take(
                &mut items,
                self.batch_size - self.encoder.open_spans(),
                deadline,
            );
            for item in items.drain(..) {
                self.encode(item);
                if !self.sealed.is_empty() {
                    self.send(Vec::new());
                    deadline = None;
                }
            }
            deadline = deadline.or(turn.deadline);
            if turn.is_last
                || !turn.flushes.is_empty()
                || deadline.is_some_and(|at| at <= Instant::now())
            {
                self.sealed.extend(self.encoder.finish());
                self.send(turn.flushes);
            }
            if self.encoder.open_spans() == 0 {
                deadline = None;
            }
            // The open record is small, and a producer must not have to wait for its deadline.
            self.queue.release(mem::take(&mut self.weight));
            if turn.is_last {
                break;
            }
        }
        self.writers.clear();
        self.queue.mark_closed();
    }

    fn encode(&mut self, item: Item) {
        self.weight += item.weight;
        let encoded = process::contain_panic(|| {
            let mut finished = |origin: &Arc<Origin>, span: &mut Span| {
                let origin = self.overrides.apply(origin, span);
                self.encoder.push(origin, span, &mut self.sealed)
            };
            match item.span {
                Payload::Sdk(span) => self.converter.convert(&item.origin, span, finished),
                Payload::Finished(mut span) => finished(&item.origin, &mut span),
                Payload::Deferred(span) => finished(&item.origin, &mut span.convert()?),
                Payload::Projected(span) => self.unpacker.unpack(span, |span| {
                    self.encoder.push(&item.origin, span, &mut self.sealed)
                }),
            }
        });
        if let Err(cause) = encoded {
            self.writers
                .iter()
                .for_each(|writer| writer.ledger.lose(1, &cause));
        }
    }

    fn send(&mut self, flushes: Vec<Token>) {
        let held = Held {
            queue: self.queue.clone(),
            weight: mem::take(&mut self.weight),
        };
        let parcel = Arc::new(Parcel {
            records: mem::take(&mut self.sealed),
            _until_settled: Box::new((held, flushes)),
        });
        self.writers
            .iter()
            .for_each(|writer| writer.send(parcel.clone()));
    }
}

/// A parcel's share of the queue's memory.
struct Held {
    queue: Arc<Queue>,
    weight: usize,
}

impl Drop for Held {
    fn drop(&mut self) {
        self.queue.release(self.weight);
    }
}
