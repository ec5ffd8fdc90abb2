//! Files back to requests: protobuf by prost, and JSON by a decoder that takes only strict OTLP/JSON.

use std::path::Path;

use base64::Engine;
use prost::Message;
use serde_json::Value as Json;
use spansink::OtlpFileFormat;
use spansink::otlp::*;

/// Each record's size on disk and its request. Panics unless the file is whole.
pub fn records(path: &Path, format: OtlpFileFormat) -> Vec<(usize, ExportTraceServiceRequest)> {
    let bytes = std::fs::read(path).unwrap();
    let (mut rest, mut records) = (&bytes[..], Vec::new());
    while !rest.is_empty() {
        let before = rest.len();
        let request = match format {
            OtlpFileFormat::JsonLines => {
                let end = memchr::memchr(b'\n', rest).expect("a newline after each record");
                request(serde_json::from_slice(rest.split_off(..=end).unwrap()).unwrap())
            }
            OtlpFileFormat::Proto => {
                let length = u32::from_be_bytes(rest.split_off(..4).unwrap().try_into().unwrap());
                Message::decode(rest.split_off(..length as usize).unwrap()).unwrap()
            }
        };
        records.push((before - rest.len(), request));
    }
    records
}

pub fn spans(path: &Path, format: OtlpFileFormat) -> Vec<Span> {
    let requests = records(path, format)
        .into_iter()
        .map(|(_, request)| request);
    requests
        .flat_map(into_spans)
        .map(|(_, span)| span)
        .collect()
}

pub fn names(path: &Path, format: OtlpFileFormat) -> Vec<String> {
    spans(path, format)
        .into_iter()
        .map(|span| span.name)
        .collect()
}

/// An object's members, each of which must be asked for.
struct Members(serde_json::Map<String, Json>);

fn object<T>(json: Json, read: impl FnOnce(&mut Members) -> T) -> T {
    let Json::Object(members) = json else {
        panic!("{json} is no object")
    };
    let mut members = Members(members);
    let result = read(&mut members);
    assert!(members.0.is_empty(), "unknown members: {:?}", members.0);
    result
}

impl Members {
    fn get<T>(&mut self, name: &str, read: impl FnOnce(Json) -> T) -> Option<T> {
        self.0.remove(name).map(read)
    }

    fn text(&mut self, name: &str) -> String {
        self.get(name, text).unwrap_or_default()
    }

    fn id(&mut self, name: &str) -> Vec<u8> {
        let digits = self.text(name);
        assert_eq!(digits, digits.to_lowercase());
        const_hex::decode(digits).unwrap()
    }

    fn number<T: TryFrom<i64>>(&mut self, name: &str) -> T {
        let number = self.get(name, |json| json.as_i64().expect("a bare integer"));
        number.unwrap_or(0).try_into().ok().unwrap()
    }

    fn time(&mut self, name: &str) -> u64 {
        self.get(name, |json| text(json).parse().unwrap())
            .unwrap_or(0)
    }

    fn list<T>(&mut self, name: &str, read: impl Fn(Json) -> T) -> Vec<T> {
        let items = self.get(name, |json| {
            serde_json::from_value::<Vec<Json>>(json).unwrap()
        });
        items.into_iter().flatten().map(read).collect()
    }
}

fn text(json: Json) -> String {
    serde_json::from_value(json).unwrap()
}

fn request(json: Json) -> ExportTraceServiceRequest {
    object(json, |m| ExportTraceServiceRequest {
        resource_spans: m.list("resourceSpans", resource_spans),
    })
}

fn resource_spans(json: Json) -> ResourceSpans {
    object(json, |m| ResourceSpans {
        resource: m.get("resource", resource),
        scope_spans: m.list("scopeSpans", scope_spans),
        schema_url: m.text("schemaUrl"),
    })
}

fn resource(json: Json) -> Resource {
    object(json, |m| Resource {
        attributes: m.list("attributes", key_value),
        dropped_attributes_count: m.number("droppedAttributesCount"),
        entity_refs: m.list("entityRefs", entity),
    })
}

fn entity(json: Json) -> EntityRef {
    object(json, |m| EntityRef {
        schema_url: m.text("schemaUrl"),
        r#type: m.text("type"),
        id_keys: m.list("idKeys", text),
        description_keys: m.list("descriptionKeys", text),
    })
}

fn scope_spans(json: Json) -> ScopeSpans {
    object(json, |m| ScopeSpans {
        scope: m.get("scope", scope),
        spans: m.list("spans", span),
        schema_url: m.text("schemaUrl"),
    })
}

fn scope(json: Json) -> InstrumentationScope {
    object(json, |m| InstrumentationScope {
        name: m.text("name"),
        version: m.text("version"),
        attributes: m.list("attributes", key_value),
        dropped_attributes_count: m.number("droppedAttributesCount"),
    })
}

fn span(json: Json) -> Span {
    object(json, |m| Span {
        trace_id: m.id("traceId"),
        span_id: m.id("spanId"),
        trace_state: m.text("traceState"),
        parent_span_id: m.id("parentSpanId"),
        flags: m.number("flags"),
        name: m.text("name"),
        kind: m.number("kind"),
        start_time_unix_nano: m.time("startTimeUnixNano"),
        end_time_unix_nano: m.time("endTimeUnixNano"),
        attributes: m.list("attributes", key_value),
        dropped_attributes_count: m.number("droppedAttributesCount"),
        events: m.list("events", event),
        dropped_events_count: m.number("droppedEventsCount"),
        links: m.list("links", link),
        dropped_links_count: m.number("droppedLinksCount"),
        status: m.get("status", |json| {
            object(json, |m| Status {
                message: m.text("message"),
                code: m.number("code"),
            })
        }),
    })
}

fn event(json: Json) -> Event {
    object(json, |m| Event {
        time_unix_nano: m.time("timeUnixNano"),
        name: m.text("name"),
        attributes: m.list("attributes", key_value),
        dropped_attributes_count: m.number("droppedAttributesCount"),
    })
}

fn link(json: Json) -> Link {
    object(json, |m| Link {
        trace_id: m.id("traceId"),
        span_id: m.id("spanId"),
        trace_state: m.text("traceState"),
        attributes: m.list("attributes", key_value),
        dropped_attributes_count: m.number("droppedAttributesCount"),
        flags: m.number("flags"),
    })
}

fn key_value(json: Json) -> KeyValue {
    object(json, |m| KeyValue {
        key: m.text("key"),
        value: m.get("value", any_value),
        key_strindex: 0,
    })
}

fn any_value(json: Json) -> AnyValue {
    let double = |json: Json| match json.as_str() {
        None => json.as_f64().unwrap(),
        Some("NaN") => f64::NAN,
        Some("Infinity") => f64::INFINITY,
        Some("-Infinity") => f64::NEG_INFINITY,
        Some(other) => panic!("{other} is no double"),
    };
    let bytes = |json| {
        base64::engine::general_purpose::STANDARD
            .decode(text(json))
            .unwrap()
    };
    let array = |json| {
        object(json, |m| ArrayValue {
            values: m.list("values", any_value),
        })
    };
    let map = |json| {
        object(json, |m| KeyValueList {
            values: m.list("values", key_value),
        })
    };
    let value = object(json, |m| {
        (m.get("stringValue", text).map(Value::StringValue))
            .or_else(|| {
                m.get("boolValue", |json| {
                    Value::BoolValue(json.as_bool().unwrap())
                })
            })
            .or_else(|| {
                m.get("intValue", |json| {
                    Value::IntValue(text(json).parse().unwrap())
                })
            })
            .or_else(|| m.get("doubleValue", double).map(Value::DoubleValue))
            .or_else(|| m.get("bytesValue", bytes).map(Value::BytesValue))
            .or_else(|| m.get("arrayValue", array).map(Value::ArrayValue))
            .or_else(|| m.get("kvlistValue", map).map(Value::KvlistValue))
    });
    AnyValue { value }
}
