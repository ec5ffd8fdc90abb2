//! An OTLP request, checked and ready to be queued.

use std::sync::Arc;

use prost::bytes::Bytes;

use super::item::{Item, Payload};
use crate::error::{Error, Result};
use crate::format::decode::{
    EncodedSpan, check_request_size, decode_json_request, is_protobuf_request,
    split_protobuf_request,
};
use crate::otlp::{ExportTraceServiceRequest, Origin, into_spans};

/// The spans of one well-formed request, apart from those that no destination could take.
#[derive(Clone, Default)]
pub struct Request {
    encoded: Vec<(Arc<Origin>, EncodedSpan)>,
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
        let (encoded, refusals) = sort(split_protobuf_request(&bytes)?);
        Ok(Self {
            encoded,
            refusals,
            ..Self::default()
        })
    }

    /// Reads OTLP/JSON.
    pub fn from_json(bytes: &[u8]) -> Result<Self> {
        decode_json_request(bytes).map(Self::from)
    }

    /// How many spans it has that can be queued.
    pub fn spans(&self) -> usize {
        self.encoded.len() + self.decoded.len()
    }

    /// Why each of the others is refused, say for its ids. A sink counts them as lost, unless the
    /// caller takes them to answer for itself.
    pub fn take_refusals(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.refusals)
    }

    pub(super) fn into_items(self) -> impl Iterator<Item = Result<Item>> {
        let encoded = self.encoded.into_iter();
        (self.refusals.into_iter().map(Err))
            .chain(encoded.map(|(origin, span)| Item::new(origin, Payload::Encoded(span))))
            .chain(self.decoded.into_iter().map(Ok))
    }
}

impl From<ExportTraceServiceRequest> for Request {
    fn from(request: ExportTraceServiceRequest) -> Self {
        let item = |(origin, span)| Item::new(origin, Payload::Finished(span));
        let (decoded, refusals) = sort(into_spans(request).map(item));
        Self {
            decoded,
            refusals,
            ..Self::default()
        }
    }
}

fn sort<T>(spans: impl IntoIterator<Item = Result<T>>) -> (Vec<T>, Vec<Error>) {
    let mut refusals = Vec::new();
    let sound = |span: Result<T>| span.map_err(|cause| refusals.push(cause)).ok();
    (spans.into_iter().filter_map(sound).collect(), refusals)
}
