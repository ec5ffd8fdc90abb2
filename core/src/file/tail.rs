//! Whether an existing file can be appended to, and where its last whole record ends.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use prost::Message;
use serde::de::IgnoredAny;

use crate::format::{MAX_INPUT_BYTES, OtlpFileFormat};
use crate::otlp::ExportTraceServiceRequest;

const BLOCK_BYTES: u64 = 64 << 10;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// A Collector's file may begin with any signal.
const JSON_OPENINGS: [&[u8]; 4] = [
    br#""resourceSpans""#,
    br#""resource_spans""#,
    br#""resourceLogs""#,
    br#""resourceMetrics""#,
];

/// The key of `resource_spans`, and those of the fields inside it.
const REQUEST_KEY: u8 = 0x0A;
const RESOURCE_SPANS_KEYS: [u8; 3] = [0x0A, 0x12, 0x1A];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tail {
    Whole,
    /// The last record lacks only its newline.
    Unterminated,
    /// The bytes from this offset on are no whole record.
    TornAt(u64),
    /// The file is in the given other format, or no OTLP file at all.
    Foreign(Option<OtlpFileFormat>),
}

pub(super) fn inspect(file: &File, format: OtlpFileFormat) -> io::Result<Tail> {
    let length = file.metadata()?.len();
    // A power cut can leave zeros where data was on its way.
    let data_end = after_last(file, length, |byte| byte != 0)?;
    let head = read(file, 0..data_end.min(BLOCK_BYTES))?;
    let formats = [OtlpFileFormat::JsonLines, OtlpFileFormat::Proto];
    match format {
        _ if !could_begin(format, &head) => Ok(Tail::Foreign(
            formats.into_iter().find(|other| could_begin(*other, &head)),
        )),
        OtlpFileFormat::JsonLines => json_tail(file, length),
        OtlpFileFormat::Proto => proto_tail(file, length),
    }
}

/// Whether a file in this format begins so, wherever it was cut.
fn could_begin(format: OtlpFileFormat, head: &[u8]) -> bool {
    match format {
        OtlpFileFormat::JsonLines => match without_padding(head) {
            [] => true,
            text @ [b'{', rest @ ..] if !is_spread_over_lines(text) => {
                let rest = rest.trim_ascii_start();
                JSON_OPENINGS
                    .iter()
                    .any(|key| rest.starts_with(key) || key.starts_with(rest))
            }
            _ => false,
        },
        OtlpFileFormat::Proto => could_begin_frame(head),
    }
}

/// Whether the first line leaves its document open, as a pretty-printed one does.
fn is_spread_over_lines(text: &[u8]) -> bool {
    let first_line = memchr::memchr(b'\n', text).map(|end| &text[..end]);
    first_line.is_some_and(|line| {
        serde_json::from_slice::<IgnoredAny>(line).is_err_and(|error| error.is_eof())
    })
}

fn could_begin_frame(head: &[u8]) -> bool {
    match head.split_first_chunk() {
        // Cut within the length. Text does not begin with so low a byte, white space aside.
        None => head.first().is_none_or(|byte| {
            usize::from(*byte) << 24 < MAX_INPUT_BYTES && !byte.is_ascii_whitespace()
        }),
        Some((length, mut message)) => {
            let length = u32::from_be_bytes(*length) as usize;
            match message.split_off_first() {
                _ if length > MAX_INPUT_BYTES => false,
                None => could_begin_frame(&head[..1]),
                Some(&REQUEST_KEY) => match prost::decode_length_delimiter(&mut message) {
                    Ok(inner) => {
                        inner < length
                            && message
                                .first()
                                .is_none_or(|key| RESOURCE_SPANS_KEYS.contains(key))
                    }
                    Err(_) => head.len() < 10,
                },
                Some(_) => false,
            }
        }
    }
}

fn json_tail(file: &File, length: u64) -> io::Result<Tail> {
    let start = after_last(file, length, |byte| byte == b'\n')?;
    if length - start > MAX_INPUT_BYTES as u64 {
        return Ok(Tail::TornAt(start));
    }
    Ok(match without_padding(&read(file, start..length)?) {
        [] => Tail::Whole,
        line @ [b'{', ..] if serde_json::from_slice::<IgnoredAny>(line).is_ok() => {
            Tail::Unterminated
        }
        _ => Tail::TornAt(start),
    })
}

fn proto_tail(mut file: &File, length: u64) -> io::Result<Tail> {
    file.seek(SeekFrom::Start(0))?;
    let mut reader = BufReader::new(file);
    let (mut offset, mut last) = (0, 0..0);
    while length - offset >= 4 {
        let mut prefix = [0; 4];
        reader.read_exact(&mut prefix)?;
        let size = u32::from_be_bytes(prefix);
        let end = offset + 4 + u64::from(size);
        if end > length || size as usize > MAX_INPUT_BYTES {
            break;
        }
        // Empty frames count only if a record follows; at the end they are a power cut's zeros.
        if size > 0 {
            last = offset..end;
        }
        reader.seek_relative(size.into())?;
        offset = end;
    }
    let is_whole = last.is_empty()
        || ExportTraceServiceRequest::decode(&*read(file, last.start + 4..last.end)?).is_ok();
    Ok(match if is_whole { last.end } else { last.start } {
        end if end == length => Tail::Whole,
        end => Tail::TornAt(end),
    })
}

fn without_padding(bytes: &[u8]) -> &[u8] {
    bytes
        .strip_prefix(BYTE_ORDER_MARK)
        .unwrap_or(bytes)
        .trim_ascii()
}

/// The offset just past the last byte before `end` that matches, or 0.
fn after_last(file: &File, mut end: u64, matches: impl Fn(u8) -> bool) -> io::Result<u64> {
    while end > 0 {
        let start = end.saturating_sub(BLOCK_BYTES);
        if let Some(at) = read(file, start..end)?.into_iter().rposition(&matches) {
            return Ok(start + at as u64 + 1);
        }
        end = start;
    }
    Ok(0)
}

pub(super) fn read(file: &File, range: Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    file.read_exact_at(&mut bytes, range.start)?;
    Ok(bytes)
}
