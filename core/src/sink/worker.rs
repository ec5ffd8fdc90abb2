//! An encoder thread: it turns batches into records, and hands those to the writers in order.

use std::mem;
use std::sync::Arc;

use super::item::{Item, Payload};
use super::overrides::Overrides;
use super::queue::{Held, Queue};
use crate::config::OpenTelemetryConfig;
use crate::error::Error;
use crate::format::{Encoder, OtlpFileFormat, Record};
use crate::otlp::{Origin, Span};
use crate::process::contain_panic;
use crate::projection::Unpacker;
use crate::sdk::Converter;
use crate::writer::{Parcel, Writer};

/// The writers that get the very same bytes.
pub(super) struct Outlet {
    pub(super) format: OtlpFileFormat,
    pub(super) writers: Vec<Writer>,
}

impl Outlet {
    fn lose_span(&self, cause: &Error) {
        (self.writers.iter()).for_each(|writer| writer.ledger.lose(1, cause));
    }
}

/// A lane's outlets, which close when its last worker ends.
pub(super) struct Outlets {
    queue: Arc<Queue>,
    all: Vec<Outlet>,
}

impl Outlets {
    pub(super) fn new(queue: &Arc<Queue>, all: Vec<Outlet>) -> Self {
        let queue = queue.clone();
        Self { queue, all }
    }
}

impl Drop for Outlets {
    fn drop(&mut self) {
        self.all.clear();
        self.queue.mark_closed();
    }
}

pub(super) struct Worker {
    outlets: Arc<Outlets>,
    /// For each outlet, its encoder and the batch's records so far.
    encoders: Vec<(Encoder, Vec<Record>)>,
    overrides: Overrides,
    converter: Converter,
    unpacker: Unpacker,
}

impl Worker {
    pub(super) fn new(config: &OpenTelemetryConfig, outlets: Arc<Outlets>) -> Self {
        let encoder = |outlet: &Outlet| (Encoder::new(outlet.format), Vec::new());
        Self {
            encoders: outlets.all.iter().map(encoder).collect(),
            outlets,
            overrides: Overrides::of(config),
            converter: Converter::default(),
            unpacker: Unpacker::default(),
        }
    }

    pub(super) fn run(mut self) {
        let mut emptied = Vec::new();
        while let Some((mut batch, turn)) = self.outlets.queue.take(emptied) {
            batch.items.drain(..).for_each(|item| self.encode(item));
            let mut record_bytes = 0;
            for (encoder, records) in &mut self.encoders {
                records.extend(encoder.finish());
                record_bytes += records.iter().map(|it| it.bytes().len()).sum::<usize>();
            }
            let held = Arc::new(self.outlets.queue.hold(&mut batch, record_bytes));
            turn.take(|| self.send(held));
            emptied = batch.items;
        }
    }

    fn encode(&mut self, item: Item) {
        let outlets = &self.outlets.all;
        let mut push = |origin: &Arc<Origin>, span: &mut Span| {
            for (outlet, (encoder, records)) in outlets.iter().zip(&mut self.encoders) {
                if let Err(cause) = contain_panic(|| encoder.push(origin, &mut *span, records)) {
                    outlet.lose_span(&cause);
                }
            }
        };
        let converted = contain_panic(|| {
            let mut finished = |origin: &Arc<Origin>, span: &mut Span| {
                push(self.overrides.apply(origin, span), span);
            };
            match item.span {
                Payload::Sdk(span) => self.converter.convert(&item.origin, span, finished),
                Payload::Finished(mut span) => finished(&item.origin, &mut span),
                Payload::Encoded(span) => finished(&item.origin, &mut span.decode()?),
                Payload::Deferred(span) => finished(&item.origin, &mut span.convert()?),
                Payload::Projected(span) => {
                    self.unpacker.unpack(span, |span| push(&item.origin, span));
                }
            }
            Ok(())
        });
        if let Err(cause) = converted {
            outlets.iter().for_each(|outlet| outlet.lose_span(&cause));
        }
    }

    fn send(&mut self, held: Arc<Held>) {
        for (outlet, (_, records)) in self.outlets.all.iter().zip(&mut self.encoders) {
            let parcel = Arc::new(Parcel {
                records: mem::take(records),
                _until_settled: held.clone(),
            });
            (outlet.writers.iter()).for_each(|writer| writer.send(parcel.clone()));
        }
    }
}
