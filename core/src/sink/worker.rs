//! An encoder thread: it turns batches into records, and hands those to the writers in order.

use std::sync::Arc;
use std::{mem, thread};

use super::item::{Item, Payload};
use super::outlets::{Outlet, Outlets};
use super::overrides::Overrides;
use crate::config::OpenTelemetryConfig;
use crate::error::Error;
use crate::format::decode::SpanDecoder;
use crate::format::{Encoder, Record};
use crate::otlp::{Origin, Span};
use crate::process::contain_panic;
use crate::projection::Unpacker;
use crate::sdk::Converter;
use crate::writer::Parcel;

/// Spans are converted into memory that is used again, and let go after this many bytes of them.
const RENEWAL_BYTES: usize = 4 << 20;

pub(super) struct Worker {
    outlets: Arc<Outlets>,
    /// For each outlet, its encoder and the batch's records so far.
    encoders: Vec<(Encoder, Vec<Record>)>,
    overrides: Overrides,
    converter: Converter,
    decoder: SpanDecoder,
    unpacker: Unpacker,
    /// The weight of the spans that have gone through those three.
    reused_bytes: usize,
}

impl Worker {
    pub(super) fn new(config: &OpenTelemetryConfig, outlets: Arc<Outlets>) -> Self {
        let encoder = |outlet: &Outlet| (Encoder::new(outlet.format), Vec::new());
        Self {
            encoders: outlets.all.iter().map(encoder).collect(),
            outlets,
            overrides: Overrides::of(config),
            converter: Converter::default(),
            decoder: SpanDecoder::default(),
            unpacker: Unpacker::default(),
            reused_bytes: 0,
        }
    }

    pub(super) fn run(mut self) {
        let mut emptied = Vec::new();
        while let Some(mut batch) = self.outlets.queue.take(emptied) {
            batch.items.drain(..).for_each(|item| self.encode(item));
            self.bound_reused_memory(batch.weight);
            let mut record_bytes = 0;
            for (encoder, records) in &mut self.encoders {
                records.extend(encoder.finish());
                record_bytes += records.iter().map(Record::memory).sum::<usize>();
            }
            let held = Arc::new(self.outlets.queue.hold(&mut batch, record_bytes));
            // Only the parcels may keep a flush waiting.
            let parcels = self.encoders.iter_mut().map(move |(_, records)| Parcel {
                records: mem::take(records),
                more_follows: batch.more_follows,
                _until_settled: held.clone(),
            });
            self.outlets.send(batch.number, parcels.collect());
            emptied = batch.items;
            // With few cores the writer may be waiting for this one, while the disk stands idle.
            if self.outlets.queue.is_ahead_of_writers() {
                thread::yield_now();
            }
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
        let lose = |cause: Error| outlets.iter().for_each(|outlet| outlet.lose_span(&cause));
        let mut finished = |origin: &Arc<Origin>, span: &mut Span| {
            push(self.overrides.apply(origin, span), span);
            Ok(())
        };
        let origin = &item.origin;
        let converted = match item.span {
            Payload::Sdk(span) => contain_panic(|| self.converter.convert(origin, span, finished)),
            Payload::Finished(mut span) => contain_panic(|| finished(origin, &mut span)),
            Payload::Deferred(span) => {
                contain_panic(move || finished(origin, &mut span.convert()?))
            }
            Payload::Projected(span) => contain_panic(|| {
                push(origin, self.unpacker.unpack(span));
                Ok(())
            }),
            Payload::Encoded(spans) => {
                let each = |span| contain_panic(|| finished(origin, self.decoder.decode(span)?));
                return spans
                    .iter()
                    .map(each)
                    .filter_map(Result::err)
                    .for_each(lose);
            }
        };
        converted.unwrap_or_else(lose);
    }

    fn bound_reused_memory(&mut self, weight: usize) {
        self.reused_bytes += weight;
        if self.reused_bytes > RENEWAL_BYTES {
            self.converter.release_lists();
            (self.decoder, self.unpacker, self.reused_bytes) = Default::default();
        }
    }
}
