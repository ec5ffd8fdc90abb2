//! Makes a span one that every OTLP decoder accepts.

use foldhash::HashMap;

use super::{quote, write_plain_json};
use crate::error::{Error, ErrorKind, Result};
use crate::otlp::{AnyValue, KeyValue, Span, Value};

/// Arrays and maps nested deeper than this become JSON text; decoders refuse much more.
pub const MAX_VALUE_DEPTH: usize = 24;

const TRACE_ID_BYTES: usize = 16;
const SPAN_ID_BYTES: usize = 8;

/// Up to this many keys, comparing each pair beats hashing.
const FEW_KEYS: usize = 24;

/// Refuses ids of a length that would make the Collector reject the span's whole record.
#[inline]
pub fn check_ids(span: &Span) -> Result<()> {
    let check = |name, id: &[u8], expected| match fits(id, expected) {
        true => Ok(()),
        false => Err(wrong_length(&span.name, name, id.len(), expected)),
    };
    check("trace id", &span.trace_id, TRACE_ID_BYTES)?;
    check("span id", &span.span_id, SPAN_ID_BYTES)?;
    check("parent span id", &span.parent_span_id, SPAN_ID_BYTES)
}

#[cold]
fn wrong_length(span: &str, name: &str, length: usize, expected: usize) -> Error {
    let span = quote(span);
    let message = format!("span {span} has a {name} of {length} bytes instead of {expected}");
    Error::new(ErrorKind::Input, message)
}

fn fits(id: &[u8], expected: usize) -> bool {
    id.is_empty() || id.len() == expected
}

pub(super) fn span(span: &mut Span) {
    attributes(&mut span.attributes);
    for event in &mut span.events {
        attributes(&mut event.attributes);
    }
    span.links.retain_mut(|link| {
        attributes(&mut link.attributes);
        let is_sound = fits(&link.trace_id, TRACE_ID_BYTES) && fits(&link.span_id, SPAN_ID_BYTES);
        span.dropped_links_count = span.dropped_links_count.saturating_add((!is_sound).into());
        is_sound
    });
}

pub(super) fn attributes(pairs: &mut Vec<KeyValue>) {
    map(pairs, 0);
}

fn map(pairs: &mut Vec<KeyValue>, depth: usize) {
    keep_later_of_each_key(pairs);
    for pair in pairs {
        // String tables belong to profiles; in traces their indexes count as absent.
        pair.key_strindex = 0;
        if let Some(any) = &mut pair.value {
            value(any, depth);
        }
    }
}

#[inline(always)]
fn value(any: &mut AnyValue, depth: usize) {
    match any.value {
        Some(Value::ArrayValue(_) | Value::KvlistValue(_)) => nested(any, depth),
        Some(Value::StringValueStrindex(_)) => any.value = None,
        _ => {}
    }
}

fn nested(any: &mut AnyValue, depth: usize) {
    match &mut any.value {
        _ if depth == MAX_VALUE_DEPTH => {
            let mut text = Vec::new();
            write_plain_json(&mut text, Some(any));
            any.value = Some(Value::StringValue(
                String::from_utf8_lossy(&text).into_owned(),
            ));
        }
        Some(Value::ArrayValue(array)) => array
            .values
            .iter_mut()
            .for_each(|item| value(item, depth + 1)),
        Some(Value::KvlistValue(list)) => map(&mut list.values, depth + 1),
        _ => {}
    }
}

fn keep_later_of_each_key(pairs: &mut Vec<KeyValue>) {
    // Most keys differ in their length or last byte, and then need no comparing.
    let mut seen = 0_u64;
    let repeats = |(at, pair): (usize, &KeyValue)| {
        let mark = pair.key.len() + usize::from(pair.key.bytes().next_back().unwrap_or(0));
        let before = seen;
        seen |= 1 << (mark % 64);
        seen == before && pairs[..at].iter().any(|earlier| earlier.key == pair.key)
    };
    if pairs.len() <= FEW_KEYS && !pairs.iter().enumerate().any(repeats) {
        return;
    }
    let last: HashMap<&str, usize> = pairs.iter().map(|pair| &*pair.key).zip(0..).collect();
    if last.len() < pairs.len() {
        let keep: Vec<bool> = pairs
            .iter()
            .zip(0..)
            .map(|(pair, at)| last[&*pair.key] == at)
            .collect();
        let mut keep = keep.into_iter();
        pairs.retain(|_| keep.next() == Some(true));
    }
}
