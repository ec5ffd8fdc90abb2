//! One span as protobuf. prost measures a message again at each level of nesting, which takes
//! longer than writing an attribute. So attributes are nested here, and prost writes the rest.

use std::mem;

use prost::Message;
use prost::encoding::{WireType, encode_varint, encoded_len_varint};

use crate::format::{SPANS_FIELD, tag};
use crate::otlp::{AnyValue, KeyValue, Span, Value};

const USUAL_SPAN_BYTES: usize = 1000;

pub(super) fn write(out: &mut Vec<u8>, span: &mut Span) {
    nest(out, SPANS_FIELD, USUAL_SPAN_BYTES, |out| {
        let (pairs, mut events) = (mem::take(&mut span.attributes), mem::take(&mut span.events));
        span.encode_raw(out);
        attributes(out, 9, &pairs);
        for event in &mut events {
            nest(out, 11, 0, |out| {
                let pairs = mem::take(&mut event.attributes);
                event.encode_raw(out);
                attributes(out, 3, &pairs);
                event.attributes = pairs;
            });
        }
        (span.attributes, span.events) = (pairs, events);
    });
}

fn attributes(out: &mut Vec<u8>, field: u32, pairs: &[KeyValue]) {
    for KeyValue { key, value, .. } in pairs {
        let size = key.len() + value.as_ref().map_or(0, text_bytes);
        nest(out, field, size, |out| {
            text(out, key);
            value.iter().for_each(|value| any_value(out, 2, value));
        });
    }
}

#[inline]
fn any_value(out: &mut Vec<u8>, field: u32, any: &AnyValue) {
    nest(out, field, text_bytes(any), |out| match &any.value {
        Some(Value::StringValue(value)) => text(out, value),
        Some(Value::ArrayValue(array)) => items(out, &array.values),
        Some(other) => other.encode(out),
        None => {}
    });
}

fn items(out: &mut Vec<u8>, values: &[AnyValue]) {
    nest(out, 5, 0, |out| {
        values.iter().for_each(|value| any_value(out, 1, value));
    });
}

/// A key and a string value are both the first field.
#[inline]
fn text(out: &mut Vec<u8>, text: &str) {
    nest(out, 1, text.len(), |out| {
        out.extend_from_slice(text.as_bytes())
    });
}

fn text_bytes(any: &AnyValue) -> usize {
    match &any.value {
        Some(Value::StringValue(text)) => text.len(),
        _ => 0,
    }
}

/// Writes a field below 16, and its length afterwards. A poor guess at that only costs a move.
#[inline(always)]
fn nest(out: &mut Vec<u8>, field: u32, guess: usize, write: impl FnOnce(&mut Vec<u8>)) {
    out.extend_from_slice(&[tag(field, WireType::LengthDelimited), 0]);
    let at = out.len() - 1;
    if guess >= 0x80 {
        out.resize(at + encoded_len_varint(guess as u64), 0);
    }
    let start = out.len();
    write(out);
    match out.len() - start {
        length @ ..0x80 if start == at + 1 => out[at] = length as u8,
        length => set_length(out, at, start, length as u64),
    }
}

fn set_length(out: &mut Vec<u8>, at: usize, start: usize, length: u64) {
    let width = encoded_len_varint(length);
    if at + width != start {
        out.splice(at..start, std::iter::repeat_n(0, width));
    }
    encode_varint(length, &mut &mut out[at..]);
}
