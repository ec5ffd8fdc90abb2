//! Bytes to requests, as leniently as files in the wild demand.

mod departure;
mod document;
mod foreign;
mod json;
mod long_string;
mod member;
pub(crate) mod mend;
mod number;
mod proto;
mod signal;
mod tokens;
mod wire;

pub use departure::{Departure, Departures};
pub(crate) use document::decode as json_document;
pub use foreign::encoding as foreign_encoding;
pub(crate) use proto::decode as proto_message;
pub(crate) use wire::FIRST_TAG;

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
    if is_bare_protobuf(bytes) || bytes.is_empty() {
        decode_protobuf_request(bytes)
    } else {
        decode_json_request(bytes)
    }
}

/// Decodes one protobuf request, which has no length prefix.
pub fn decode_protobuf_request(bytes: &[u8]) -> Result<ExportTraceServiceRequest> {
    decode_whole(bytes, proto_message)
}

/// Decodes one OTLP/JSON request.
pub fn decode_json_request(bytes: &[u8]) -> Result<ExportTraceServiceRequest> {
    decode_whole(bytes.strip_prefix(BOM).unwrap_or(bytes), |text| {
        let (decoded, length) = json_document(text);
        if decoded.is_ok() && !text[length..].trim_ascii().is_empty() {
            let message = format!("more follows the request at byte {length}; pass one at a time");
            return Err(Fault::Damaged(message));
        }
        decoded
    })
}

fn decode_whole(
    bytes: &[u8],
    decode: impl FnOnce(&[u8]) -> Result<Decoded, Fault>,
) -> Result<ExportTraceServiceRequest> {
    let cause = if bytes.len() > MAX_INPUT_BYTES {
        past_limit("it")
    } else {
        match decode(bytes) {
            Ok(Decoded {
                flaw: Some(flaw), ..
            }) => flaw,
            Ok(decoded) => return Ok(decoded.request),
            Err(fault) => foreign_encoding(bytes).unwrap_or_else(|| fault.into_message()),
        }
    };
    Err(Error::new(ErrorKind::Input, cause).at("not an OTLP trace request"))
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
