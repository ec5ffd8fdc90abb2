//! Attributes as plain data: each key once, and values without OTLP's type wrappers.

use foldhash::HashMap;

use super::write_plain_json;
use crate::otlp::{AnyValue, KeyValue};

/// Up to this many keys, comparing every pair is faster than hashing.
const FEW_KEYS: usize = 32;

/// The attributes in order, keeping only the later of two with one key.
pub fn distinct(attributes: &[KeyValue]) -> impl Iterator<Item = &KeyValue> {
    let keys = attributes.iter().map(|attribute| &*attribute.key);
    let last: Option<HashMap<_, _>> = (keys.len() > FEW_KEYS).then(|| keys.zip(0..).collect());
    let is_last = move |index: usize, key: &str| match &last {
        Some(last) => last[key] == index,
        None => attributes[index + 1..].iter().all(|later| later.key != key),
    };
    let attributes = attributes.iter().enumerate();
    attributes.filter_map(move |(index, item)| is_last(index, &item.key).then_some(item))
}

/// A value as plain JSON text.
pub fn json_text(value: &AnyValue) -> String {
    let mut text = Vec::new();
    write_plain_json(&mut text, Some(value));
    String::from_utf8(text).expect("JSON is UTF-8")
}
