//! An OTLP request, checked and ready to be queued.

use prost::bytes::Bytes;

use super::item::{Item, Payload};
use crate::error::{Error, Result};
use crate::format::decode::{
    check_request_size, decode_json_request, is_protobuf_request, split_protobuf_request,
};
use crate::otlp::{ExportTraceServiceRequest, into_spans};

/// The spans of one well-formed request, apart from those that no destination could take.
#[derive(Clone, Default)]
pub struct Request {
    pub(super) items: Vec<Item>,
    pub(super) refusals: Vec<Error>,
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
        let spans = split_protobuf_request(&bytes)?.into_iter();
        Ok(Self::sorting(spans.map(|span| {
            let (origin, span) = span?;
            Item::new(origin, Payload::Encoded(span))
        })))
    }

    /// Reads OTLP/JSON.
    pub fn from_json(bytes: &[u8]) -> Result<Self> {
        decode_json_request(bytes).map(Self::from)
    }

    /// How many spans it has that can be queued.
    pub fn spans(&self) -> usize {
        self.items.len()
    }

    /// Why each of the others is refused, say for its ids. A sink counts them as lost, unless the
    /// caller takes them to answer for itself.
    pub fn take_refusals(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.refusals)
    }

    fn sorting(spans: impl Iterator<Item = Result<Item>>) -> Self {
        let mut request = Self::default();
        request.items.reserve(spans.size_hint().0);
        for span in spans {
            match span {
                Ok(item) => request.items.push(item),
                Err(cause) => request.refusals.push(cause),
            }
        }
        request
    }
}

impl From<ExportTraceServiceRequest> for Request {
    fn from(request: ExportTraceServiceRequest) -> Self {
        let spans = into_spans(request);
        Self::sorting(spans.map(|(origin, span)| Item::new(origin, Payload::Finished(span))))
    }
}
