//! Bytes to requests, as leniently as files in the wild demand.

mod departure;
mod document;
mod foreign;
mod json;
mod long_string;
mod member;
pub(crate) mod mend;
mod number;
mod parts;
mod proto;
mod signal;
mod tokens;
mod wire;

pub use departure::{Departure, Departures};
pub(crate) use document::decode as json_document;
pub use foreign::encoding as foreign_encoding;
pub(crate) use proto::{EncodedSpans, SpanDecoder, decode as proto_message};
pub(crate) use wire::FIRST_TAG;

use prost::bytes::Bytes;

use super::{MAX_INPUT_BYTES, MAX_VALUE_DEPTH, plain};
use crate::otlp::{AnyValue, ExportTraceServiceRequest, Value};
use crate::{Error, ErrorKind, Result};

/// A value nested deeper than this is refused, so that the stack stays small.
const MAX_LEVELS: usize = 256;

pub(crate) const BOM: &[u8] = b"\xEF\xBB\xBF";

/// One decoded record.
#[derive(Debug, Default)]
pub(crate) struct Decoded {
    pub request: ExportTraceServiceRequest,
    pub departures: Departures,
    /// The first member that could not be read. The rest of the record was.
    pub flaw: Option<String>,
}

impl Decoded {
    pub fn append(&mut self, later: Self) {
        self.request
            .resource_spans
            .extend(later.request.resource_spans);
        later
            .departures
            .iter()
            .for_each(|departure| self.departures.insert(departure));
        self.flaw = self.flaw.take().or(later.flaw);
    }
}

/// Why bytes gave no request.
#[derive(Debug)]
pub(crate) enum Fault {
    /// A whole record of logs, metrics or profiles.
    OtherSignal(&'static str),
    /// A whole JSON object that is not OTLP.
    Unrelated(String),
    /// Anything else that is not OTLP.
    Foreign(String),
    /// A record that ends too soon.
    Cut,
    /// A record that is malformed.
    Damaged(String),
}

impl Fault {
    fn too_deep() -> Self {
        Self::Damaged(format!(
            "a value is nested deeper than the limit of {MAX_LEVELS} levels"
        ))
    }

    pub fn into_message(self) -> String {
        match self {
            Self::OtherSignal(signal) => format!("this is OTLP {signal}, not traces"),
            Self::Cut => "the record is cut short".into(),
            Self::Unrelated(message) | Self::Foreign(message) | Self::Damaged(message) => message,
        }
    }
}

/// Decodes one request, as protobuf or as OTLP/JSON according to its content.
pub fn decode_request(bytes: &[u8]) -> Result<ExportTraceServiceRequest> {
    match is_protobuf_request(bytes) {
        true => decode_whole(bytes, || Ok(proto_message(bytes)?.request)),
        false => decode_json_request(bytes),
    }
}

pub(crate) fn is_protobuf_request(bytes: &[u8]) -> bool {
    is_bare_protobuf(bytes) || bytes.is_empty()
}

pub(crate) fn split_protobuf_request(bytes: &Bytes) -> Result<proto::Split> {
    decode_whole(bytes, || proto::split(bytes).map_err(|fault| *fault))
}

pub(crate) fn decode_json_request(bytes: &[u8]) -> Result<ExportTraceServiceRequest> {
    let text = bytes.strip_prefix(BOM).unwrap_or(bytes);
    decode_whole(text, || {
        let (decoded, length) = json_document(text);
        let Decoded { request, flaw, .. } = decoded?;
        if !text[length..].trim_ascii().is_empty() {
            let message = format!("more follows the request at byte {length}; pass one at a time");
            return Err(Fault::Damaged(message));
        }
        flaw.map_or(Ok(request), |flaw| Err(Fault::Damaged(flaw)))
    })
}

fn decode_whole<T>(bytes: &[u8], decode: impl FnOnce() -> Result<T, Fault>) -> Result<T> {
    check_request_size(bytes)?;
    let explain = |fault: Fault| foreign_encoding(bytes).unwrap_or_else(|| fault.into_message());
    decode().map_err(|fault| not_a_request(explain(fault)))
}

pub(crate) fn check_request_size(bytes: &[u8]) -> Result<()> {
    match bytes.len() > MAX_INPUT_BYTES {
        true => Err(not_a_request(past_limit("it"))),
        false => Ok(()),
    }
}

fn not_a_request(cause: String) -> Error {
    Error::new(ErrorKind::Input, cause).at("not an OTLP trace request")
}

pub(crate) fn past_limit(subject: &str) -> String {
    format!(
        "{subject} is larger than the limit of {} MiB",
        MAX_INPUT_BYTES >> 20
    )
}

/// A request's first byte is also a line feed. So to rule out text, a field of `ResourceSpans` has
/// to follow the length, and there has to be some other control byte.
pub(crate) fn is_bare_protobuf(bytes: &[u8]) -> bool {
    let is_binary = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    let Some(mut rest) = bytes.strip_prefix(&[FIRST_TAG]) else {
        return false;
    };
    let opens_group = prost::decode_length_delimiter(&mut rest).is_ok()
        && matches!(rest.first(), None | Some(0x0A | 0x12 | 0x1A));
    opens_group && bytes.iter().any(is_binary)
}

/// Turns an array or map that lies below the deepest level allowed into JSON text.
fn flatten_at(level: usize, value: &mut AnyValue) {
    if level == MAX_VALUE_DEPTH
        && matches!(
            value.value,
            Some(Value::ArrayValue(_) | Value::KvlistValue(_))
        )
    {
        value.value = Some(Value::StringValue(plain::json_text(value)));
    }
}
