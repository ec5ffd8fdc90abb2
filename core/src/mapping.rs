//! `attribute_mappings`, for finished and projected spans alike.

use crate::config::AttributeMapping;
use crate::otlp::KeyValue;

/// Copies each mapped key's last value to its alias, unless the alias exists. Copies are not mapped again.
#[inline]
pub(crate) fn apply_mappings(attributes: &mut Vec<KeyValue>, mappings: &[AttributeMapping]) {
    let originals = attributes.len();
    for AttributeMapping { key, alias } in mappings {
        let find = |name: &String| {
            attributes[..originals]
                .iter()
                .rfind(|pair| pair.key == *name)
        };
        if let (Some(source), None) = (find(key), find(alias)) {
            attributes.push(KeyValue {
                key: alias.clone(),
                ..source.clone()
            });
        }
    }
}
