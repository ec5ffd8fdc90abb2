//! JSON tokens, and attribute values as plain JSON.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::format::plain::distinct;
use crate::otlp::{AnyValue, KeyValue, Value};

/// Legal inside a JSON string, but Unicode line splitters would cut the record there.
const LINE_BREAKS: [(&str, &str); 3] = [
    ("\u{85}", r"\u0085"),
    ("\u{2028}", r"\u2028"),
    ("\u{2029}", r"\u2029"),
];

/// Escaping reserves six times its input, so long text goes in pieces.
const PIECE_BYTES: usize = 64 << 10;

/// Writes a value as ordinary JSON: maps as objects, bytes as base64, NaN and infinities as strings.
pub fn write_plain_json(out: &mut Vec<u8>, value: Option<&AnyValue>) {
    match value.and_then(|value| value.value.as_ref()) {
        None | Some(Value::StringValueStrindex(_)) => out.extend_from_slice(b"null"),
        Some(Value::StringValue(value)) => string(out, value),
        Some(Value::BoolValue(value)) => boolean(out, *value),
        Some(Value::IntValue(value)) => integer(out, *value),
        Some(Value::DoubleValue(value)) => double(out, *value),
        Some(Value::BytesValue(value)) => bytes(out, value),
        Some(Value::ArrayValue(array)) => {
            list(out, *b"[]", &array.values, |out, item| {
                write_plain_json(out, Some(item))
            });
        }
        Some(Value::KvlistValue(map)) => plain_map(out, &map.values),
    }
}

pub(crate) fn plain_map(out: &mut Vec<u8>, pairs: &[KeyValue]) {
    list(out, *b"{}", distinct(pairs), |out, pair| {
        string(out, &pair.key);
        out.push(b':');
        write_plain_json(out, pair.value.as_ref());
    });
}

#[inline]
pub(crate) fn list<T>(
    out: &mut Vec<u8>,
    brackets: [u8; 2],
    items: impl IntoIterator<Item = T>,
    write: impl Fn(&mut Vec<u8>, T),
) {
    out.push(brackets[0]);
    for item in items {
        write(out, item);
        out.push(b',');
    }
    close(out, brackets[1]);
}

/// Puts `bracket` in place of a trailing comma.
#[inline]
pub(super) fn close(out: &mut Vec<u8>, bracket: u8) {
    match out.last_mut() {
        Some(last @ b',') => *last = bracket,
        _ => out.push(bracket),
    }
}

#[inline]
pub(crate) fn string(out: &mut Vec<u8>, text: &str) {
    string_up_to(out, text, usize::MAX);
}

/// Cuts long text short once `out` has passed `limit`.
#[inline]
pub(super) fn string_up_to(out: &mut Vec<u8>, text: &str, limit: usize) {
    if text.len() <= PIECE_BYTES {
        piece(out, text);
    } else {
        long_string(out, text, limit);
    }
}

fn long_string(out: &mut Vec<u8>, mut text: &str, limit: usize) {
    out.push(b'"');
    while !text.is_empty() && out.len() <= limit {
        let (first, rest) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
        // The piece's opening quote borrows the place of the byte before it.
        let (at, last) = (out.len() - 1, out.pop().expect("a quote at least"));
        piece(out, first);
        out[at] = last;
        out.pop();
        text = rest;
    }
    out.push(b'"');
}

#[inline(always)]
fn piece(out: &mut Vec<u8>, text: &str) {
    let start = out.len();
    json_escape_simd::escape_into(text, out);
    // Afterwards, when the text is in the processor's cache.
    if !text.is_ascii() && has_line_break(text) {
        out.truncate(start);
        with_line_breaks(out, text);
    }
}

#[cold]
fn with_line_breaks(out: &mut Vec<u8>, text: &str) {
    let escaped = json_escape_simd::escape(text);
    let escaped = LINE_BREAKS
        .iter()
        .fold(escaped, |text, (raw, escape)| text.replace(raw, escape));
    out.extend_from_slice(escaped.as_bytes());
}

/// Looks for all of [`LINE_BREAKS`] in one pass, with no branch so that it is vectorised.
fn has_line_break(text: &str) -> bool {
    let [first, second, third] =
        [0, 1, 2].map(|skip| text.as_bytes().get(skip..).unwrap_or_default());
    let triples = first.iter().zip(second).zip(third);
    text.ends_with('\u{85}')
        || triples.fold(false, |found, ((a, b), c)| {
            found | (*a == 0xC2) & (*b == 0x85) | (*a == 0xE2) & (*b == 0x80) & (c | 1 == 0xA9)
        })
}

pub(super) fn boolean(out: &mut Vec<u8>, value: bool) {
    out.extend_from_slice(if value { b"true" } else { b"false" });
}

#[inline]
pub(crate) fn integer(out: &mut Vec<u8>, value: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

#[inline]
pub(super) fn quoted_integer(out: &mut Vec<u8>, value: impl itoa::Integer) {
    quoted(out, itoa::Buffer::new().format(value).as_bytes());
}

pub(super) fn double(out: &mut Vec<u8>, value: f64) {
    match value {
        f64::INFINITY => quoted(out, b"Infinity"),
        f64::NEG_INFINITY => quoted(out, b"-Infinity"),
        _ if value.is_nan() => quoted(out, b"NaN"),
        _ => out.extend_from_slice(zmij::Buffer::new().format_finite(value).as_bytes()),
    }
}

pub(super) fn bytes(out: &mut Vec<u8>, value: &[u8]) {
    quoted(out, STANDARD.encode(value).as_bytes());
}

/// An id of at most 16 bytes.
#[inline]
pub(super) fn hex(out: &mut Vec<u8>, id: &[u8]) {
    let digits = &mut [0; 32][..2 * id.len()];
    const_hex::encode_to_slice(id, digits).expect("two digits for each byte");
    quoted(out, digits);
}

#[inline]
fn quoted(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    out.extend_from_slice(text);
    out.push(b'"');
}
