//! Metadata that becomes an attribute of the span or its resource, under its own name.

use std::ops::Range;

use super::attributes::{ToValue, array};
use super::event::Event;
use super::json::Json;
use crate::otlp::{AnyValue, KeyValue, Value, attribute};

/// Names that belong to the projections.
const RESERVED: [&str; 14] = [
    "error.",
    "exception.",
    "gen_ai.",
    "input.",
    "llm.",
    "nemo_relay.",
    "openinference.",
    "output.",
    "server.",
    "service.",
    "session.",
    "tool.",
    "tool_call.",
    "user.",
];

/// Where the projections copy each member of the metadata.
const COPIES: [&str; 4] = [
    "nemo_relay.start.metadata.",
    "nemo_relay.end.metadata.",
    "nemo_relay.mark.metadata.",
    "openinference.metadata.",
];

/// The members that the prefixes select and that can be attributes, sorted by name.
pub fn promoted(
    event: &Event,
    prefixes: &[String],
    is_taken: impl Fn(&str) -> bool,
) -> Vec<KeyValue> {
    if prefixes.is_empty() {
        return Vec::new();
    }
    let selected = event.metadata.members().iter().filter(|(name, _)| {
        prefixes.iter().any(|prefix| name.starts_with(prefix)) && !is_taken(name)
    });
    let promote = |&(name, member): &(&str, Json)| {
        let is_reserved = name == "metadata" || RESERVED.iter().any(|own| name.starts_with(own));
        let value = value(member).filter(|_| !is_reserved);
        event
            .has_unpromoted_metadata
            .update(|had| had || value.is_none());
        Some(attribute(name, value?))
    };
    selected.filter_map(promote).collect()
}

fn value(member: Json) -> Option<Value> {
    let Some(items) = member.as_array() else {
        let is_scalar = !matches!(member, Json::Object(_) | Json::Verbatim(_));
        return is_scalar.then_some(member).to_value();
    };
    let all = |test: fn(&Json) -> bool| items.iter().all(test);
    if all(|item| item.is_str())
        || all(|item| matches!(item, Json::Bool(_)))
        || all(|item| matches!(item, Json::Int(_)))
    {
        return Some(array(items.iter().copied()));
    }
    let are_numbers = all(|item| matches!(item, Json::Int(_) | Json::Float(_)));
    are_numbers.then(|| array(items.iter().map(|item| item.as_f64())))
}

/// Takes one event's promoted members out of that event's attributes. It waits until the span is
/// complete, because mappings may still copy them.
#[derive(Clone)]
pub struct Removal {
    attributes: Range<usize>,
    names: Vec<String>,
    /// The JSON text of the rest of the metadata.
    rest: Option<Value>,
}

impl Removal {
    pub fn new<'k>(
        event: &Event,
        attributes: Range<usize>,
        promoted: impl Iterator<Item = &'k KeyValue>,
    ) -> Option<Self> {
        let mut names: Vec<_> = promoted.map(|promoted| promoted.key.clone()).collect();
        names.first()?;
        names.sort_unstable();
        let members = event.metadata.members().iter().copied();
        let rest = members.filter(|(name, _)| !contains(&names, name));
        let rest = event.arena.object(rest).text().to_value();
        Some(Self {
            attributes,
            names,
            rest,
        })
    }

    pub fn apply(removals: Vec<Self>, attributes: &mut Vec<KeyValue>) {
        let mut has_gaps = false;
        for mut removal in removals {
            for pair in &mut attributes[removal.attributes] {
                let name = COPIES
                    .iter()
                    .find_map(|prefix| pair.key.strip_prefix(prefix));
                if name.is_some_and(|name| contains(&removal.names, name)) {
                    (pair.value, has_gaps) = (None, true);
                } else if pair.key == "metadata" {
                    let value = removal.rest.take();
                    pair.value = Some(AnyValue { value });
                }
            }
        }
        if has_gaps {
            attributes.retain(|pair| pair.value.is_some());
        }
    }
}

fn contains(sorted: &[String], name: &str) -> bool {
    sorted
        .binary_search_by(|other| other.as_str().cmp(name))
        .is_ok()
}
