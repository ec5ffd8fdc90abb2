//! A call's arguments and result as JSON values, from the ways in which conventions store them.

use serde_json::Value as Plain;

use super::{ReadSpan, distinct, json_text};
use crate::otlp::{AnyValue, Value};
use crate::projection::{Arena, Json};

impl ReadSpan {
    /// An attribute that holds a structured value, or the JSON text of one.
    pub(super) fn payload(&self, key: &str) -> Option<Plain> {
        Some(plain(self.attribute(key)?, |_| true))
    }

    /// OpenInference's `input` or `output`, whose type says whether it is JSON.
    pub(super) fn typed_payload(&self, side: &str) -> Option<Plain> {
        let is_json = self.text(&format!("{side}.mime_type")) != Some("text/plain");
        Some(plain(self.attribute(&format!("{side}.value"))?, |_| {
            is_json
        }))
    }

    /// A value that Relay spread over one attribute for each member. Its scalars keep their types.
    pub(super) fn flattened_payload(&self, key: &str) -> Option<Plain> {
        let read = |value| plain(value, |text| text.starts_with(['{', '[']));
        let members = distinct(&self.span.attributes).filter_map(|attribute| {
            let name = attribute.key.strip_prefix(key)?.strip_prefix('.')?;
            let value = attribute.value.as_ref()?.value.as_ref();
            Some((name.to_owned(), value.map_or(Plain::Null, read)))
        });
        let members: serde_json::Map<_, _> = members.collect();
        if members.is_empty() {
            self.attribute(key).map(read)
        } else {
            Some(members.into())
        }
    }
}

fn plain(value: &Value, may_be_json: impl Fn(&str) -> bool) -> Plain {
    let parse = |text: &str| {
        Arena::new()
            .parse_embedded(text)
            .map_or_else(|| text.into(), exact)
    };
    match value {
        Value::StringValue(text) if may_be_json(text) => parse(text),
        Value::StringValue(text) => text.as_str().into(),
        other => {
            let value = Some(other.clone());
            parse(&json_text(&AnyValue { value }))
        }
    }
}

/// serde_json's own parser would round an integer beyond 64 bits. Here it stays its digits.
fn exact(json: Json) -> Plain {
    let member = |(name, value): &(&str, Json)| ((*name).to_owned(), exact(*value));
    match json {
        Json::Bool(value) => value.into(),
        Json::Int(number) => number.into(),
        Json::Float(number) => number.into(),
        Json::Verbatim(text) => json.as_u64().map_or_else(|| text.into(), Plain::from),
        Json::Array(_) => json.items().iter().copied().map(exact).collect(),
        Json::Object(_) => json.members().iter().map(member).collect(),
        _ => json.as_str().into(),
    }
}
