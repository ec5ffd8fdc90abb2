//! The two file formats: OTLP/JSON lines and length-prefixed protobuf.

mod buffer;
pub(crate) mod decode;
mod encode;
pub(crate) mod plain;

pub(crate) use buffer::Buffer;
pub use encode::{Encoder, Record};
pub(crate) use encode::{MAX_VALUE_DEPTH, check_ids, quote, text, too_large, write_plain_json};

/// The longest line that the Collector's file receiver reads by default. Only a record of one span passes it.
pub(crate) const MAX_RECORD_BYTES: usize = 1 << 20;

/// The largest span, record or event that is written or read.
pub const MAX_INPUT_BYTES: usize = 256 << 20;

// The protobuf fields that lead from a request down to its spans.
const RESOURCE_SPANS_FIELD: u32 = 1;
const SCOPE_SPANS_FIELD: u32 = 2;
const SPANS_FIELD: u32 = 2;

/// The one byte that opens a protobuf field whose number is below 16.
const fn tag(number: u32, wire_type: prost::encoding::WireType) -> u8 {
    (number << 3) as u8 | wire_type as u8
}

/// How records are laid out in a file.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    serde::Deserialize,
    serde::Serialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum OtlpFileFormat {
    /// One OTLP/JSON request per line.
    #[default]
    JsonLines,
    /// Each protobuf request after its length as a big-endian u32.
    Proto,
}

impl OtlpFileFormat {
    /// The ending of a file name in this format, with its dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::JsonLines => ".jsonl",
            Self::Proto => ".otlp.pb",
        }
    }
}
