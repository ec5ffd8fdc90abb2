//! A queued span or run of spans, and roughly how much memory it holds.

use std::sync::Arc;

use opentelemetry::{Array, KeyValue, Value};
use opentelemetry_sdk::trace::SpanData;
use prost::Message;

use crate::error::Result;
use crate::format::decode::EncodedSpans;
use crate::format::{MAX_INPUT_BYTES, check_ids, too_large};
use crate::otlp::{Origin, Span};
use crate::projection::PackedSpan;

/// What one attribute, event, link or array element takes besides its text.
const PART_BYTES: usize = 96;
/// How much larger than its protobuf a usual span's JSON is, so that a batch makes one record.
const JSON_GROWTH: usize = 2;

#[derive(Clone)]
pub(super) struct Item {
    pub(super) origin: Arc<Origin>,
    pub(super) span: Payload,
    pub(super) weight: usize,
}

#[derive(Clone)]
pub(super) enum Payload {
    /// Converted on the encoder's thread, not the application's. Its origin has no scope yet.
    Sdk(SpanData),
    Finished(Span),
    Encoded(EncodedSpans),
    Deferred(Arc<dyn DeferredSpan>),
    /// Made from events. The options for finished spans do not apply.
    Projected(PackedSpan),
}

/// A finished span in a binding's own form, which the encoder's thread converts.
pub trait DeferredSpan: Send + Sync {
    /// How much memory it holds.
    fn bytes(&self) -> usize;

    /// An error counts the span as lost.
    fn convert(&self) -> Result<Span>;
}

impl Item {
    /// Refuses a span that no destination could take.
    #[inline(always)]
    pub(super) fn new(origin: Arc<Origin>, span: Payload) -> Result<Self> {
        let bytes = match &span {
            Payload::Sdk(span) => weigh(&span.name, sdk_size(span))?,
            Payload::Finished(span) => {
                check_ids(span)?;
                let parts = span.attributes.len() + span.events.len() + span.links.len();
                weigh(&span.name, (span.encoded_len(), parts))?
            }
            // The encoder checks the rest, whose size in a record is not known yet.
            Payload::Encoded(spans) => JSON_GROWTH * spans.iter().map(<[u8]>::len).sum::<usize>(),
            Payload::Deferred(span) => span.bytes(),
            Payload::Projected(span) => span.bytes(),
        };
        Ok(Self {
            origin,
            span,
            weight: size_of::<Self>() + bytes,
        })
    }

    #[inline]
    pub(super) fn spans(&self) -> usize {
        match &self.span {
            Payload::Encoded(spans) => spans.count(),
            _ => 1,
        }
    }
}

fn weigh(name: &str, (bytes, parts): (usize, usize)) -> Result<usize> {
    match bytes > MAX_INPUT_BYTES {
        true => Err(too_large(name)),
        false => Ok(bytes + parts * PART_BYTES),
    }
}

/// The bytes of text in a span, and the number of its parts.
fn sdk_size(span: &SpanData) -> (usize, usize) {
    let mut bytes = span.name.len()
        + span
            .events
            .iter()
            .map(|event| event.name.len())
            .sum::<usize>();
    if let opentelemetry::trace::Status::Error { description } = &span.status {
        bytes += description.len();
    }
    let mut parts = span.events.len() + span.links.len();
    let mut add = |attributes: &[KeyValue]| {
        for KeyValue { key, value, .. } in attributes {
            let (text, elements) = match value {
                Value::String(text) => (text.as_str().len(), 0),
                Value::Array(Array::String(items)) => (
                    items.iter().map(|text| text.as_str().len()).sum(),
                    items.len(),
                ),
                Value::Array(Array::Bool(items)) => (0, items.len()),
                Value::Array(Array::I64(items)) => (0, items.len()),
                Value::Array(Array::F64(items)) => (0, items.len()),
                _ => (0, 0),
            };
            bytes += key.as_str().len() + text;
            parts += 1 + elements;
        }
    };
    add(&span.attributes);
    span.events.iter().for_each(|event| add(&event.attributes));
    span.links.iter().for_each(|link| add(&link.attributes));
    (bytes, parts)
}
