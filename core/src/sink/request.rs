//! An OTLP request, checked and ready to be queued.

use std::sync::Arc;

use prost::bytes::Bytes;

use super::item::{Item, Payload};
use crate::error::{Error, Result};
use crate::format::decode::{
    EncodedSpans, check_request_size, decode_json_request, is_protobuf_request,
    split_protobuf_request,
};
use crate::otlp::{ExportTraceServiceRequest, Origin, into_spans};

// Encoded spans enter the queue several at a time, so that they share its locks and copies.
const ITEM_SPANS: usize = 32;
const ITEM_BYTES: usize = 32 << 10;

/// The spans of one well-formed request, apart from those that no destination could take.
#[derive(Clone, Default)]
pub struct Request {
    encoded: Vec<(Arc<Origin>, EncodedSpans)>,
    decoded: Vec<Item>,
    refusals: Vec<Error>,
}

impl Request {
    /// Reads protobuf or OTLP/JSON, according to the content.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        check_request_size(bytes)?;
        match is_protobuf_request(bytes) {
            true => Self::from_protobuf(Bytes::copy_from_slice(bytes)),
            false => Self::from_json(bytes),
        }
    }

    /// Reads protobuf, which has no length prefix.
    pub fn from_protobuf(bytes: Bytes) -> Result<Self> {
        let split = split_protobuf_request(&bytes)?;
        Ok(Self {
            encoded: split.groups,
            refusals: split.refusals,
            ..Self::default()
        })
    }

    /// Reads OTLP/JSON.
    pub fn from_json(bytes: &[u8]) -> Result<Self> {
        decode_json_request(bytes).map(Self::from)
    }

    /// How many spans it has that can be queued.
    pub fn spans(&self) -> usize {
        let encoded = self.encoded.iter().map(|(_, spans)| spans.count());
        encoded.sum::<usize>() + self.decoded.len()
    }

    /// Why each of the others is refused, say for its ids. A sink counts them as lost, unless the
    /// caller takes them to answer for itself.
    pub fn take_refusals(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.refusals)
    }

    pub(super) fn into_items(
        self,
        batch_size: impl Fn() -> usize,
    ) -> impl Iterator<Item = Result<Item>> {
        let encoded = self.encoded.into_iter().flat_map(move |(origin, spans)| {
            let parts = spans.into_parts(batch_size().min(ITEM_SPANS), ITEM_BYTES);
            parts.map(move |part| Item::new(origin.clone(), Payload::Encoded(part)))
        });
        (self.refusals.into_iter().map(Err))
            .chain(encoded)
            .chain(self.decoded.into_iter().map(Ok))
    }
}

impl From<ExportTraceServiceRequest> for Request {
    fn from(request: ExportTraceServiceRequest) -> Self {
        let mut all = Self::default();
        for (origin, span) in into_spans(request) {
            match Item::new(origin, Payload::Finished(span)) {
                Ok(item) => all.decoded.push(item),
                Err(cause) => all.refusals.push(cause),
            }
        }
        all
    }
}
