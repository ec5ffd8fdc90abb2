//! OTLP/JSON: camelCase names, hex ids, integer enums, quoted 64-bit integers, no defaults.

use super::groups::{Groups, PutSpans};
use super::text::{self, close, list};
use crate::format::{MAX_INPUT_BYTES, MAX_RECORD_BYTES};
use crate::otlp::{
    AnyValue, EntityRef, Event, InstrumentationScope, KeyValue, Link, Resource, Span, Status, Value,
};

/// Writes the span and a comma.
pub(super) fn span(out: &mut Vec<u8>, span: &Span) {
    Object::open(out)
        .id("traceId", &span.trace_id)
        .id("spanId", &span.span_id)
        .string("traceState", &span.trace_state)
        .id("parentSpanId", &span.parent_span_id)
        .number("flags", span.flags)
        .string("name", &span.name)
        .number("kind", span.kind)
        .time("startTimeUnixNano", span.start_time_unix_nano)
        .time("endTimeUnixNano", span.end_time_unix_nano)
        .attributes(&span.attributes, span.dropped_attributes_count)
        .list("events", &span.events, event)
        .number("droppedEventsCount", span.dropped_events_count)
        .list("links", &span.links, link)
        .number("droppedLinksCount", span.dropped_links_count)
        .message("status", span.status.as_ref(), status)
        .close();
    out.push(b',');
}

pub(super) fn resource_head(value: Option<Resource>, schema_url: &str) -> Vec<u8> {
    let mut out = Vec::new();
    Object::open(&mut out)
        .message("resource", value.as_ref(), resource)
        .string("schemaUrl", schema_url);
    out.extend_from_slice(br#""scopeSpans":["#);
    out
}

pub(super) fn scope_head(value: Option<InstrumentationScope>, schema_url: &str) -> Vec<u8> {
    let mut out = Vec::new();
    Object::open(&mut out)
        .message("scope", value.as_ref(), scope)
        .string("schemaUrl", schema_url);
    out.extend_from_slice(br#""spans":["#);
    out
}

pub(super) fn record(out: &mut Vec<u8>, groups: &Groups, put_spans: &mut PutSpans) {
    let close_group = |out: &mut Vec<u8>, separator| {
        close(out, b']');
        out.extend_from_slice(&[b'}', separator]);
    };
    out.extend_from_slice(br#"{"resourceSpans":["#);
    for (head, scopes) in groups.filled() {
        out.extend_from_slice(head);
        for (head, runs) in scopes {
            out.extend_from_slice(head);
            for run in runs {
                put_spans(out, run.start..run.end - 1);
                out.push(b',');
            }
            close_group(out, b',');
        }
        close_group(out, b',');
    }
    close_group(out, b'\n');
}

fn resource(out: &mut Vec<u8>, resource: &Resource) {
    Object::open(out)
        .attributes(&resource.attributes, resource.dropped_attributes_count)
        .list("entityRefs", &resource.entity_refs, entity)
        .close();
}

fn entity(out: &mut Vec<u8>, entity: &EntityRef) {
    Object::open(out)
        .string("schemaUrl", &entity.schema_url)
        .string("type", &entity.r#type)
        .list("idKeys", &entity.id_keys, |out, key| string(out, key))
        .list("descriptionKeys", &entity.description_keys, |out, key| {
            string(out, key)
        })
        .close();
}

fn scope(out: &mut Vec<u8>, scope: &InstrumentationScope) {
    Object::open(out)
        .string("name", &scope.name)
        .string("version", &scope.version)
        .attributes(&scope.attributes, scope.dropped_attributes_count)
        .close();
}

fn event(out: &mut Vec<u8>, event: &Event) {
    Object::open(out)
        .time("timeUnixNano", event.time_unix_nano)
        .string("name", &event.name)
        .attributes(&event.attributes, event.dropped_attributes_count)
        .close();
}

fn link(out: &mut Vec<u8>, link: &Link) {
    Object::open(out)
        .id("traceId", &link.trace_id)
        .id("spanId", &link.span_id)
        .string("traceState", &link.trace_state)
        .attributes(&link.attributes, link.dropped_attributes_count)
        .number("flags", link.flags)
        .close();
}

fn status(out: &mut Vec<u8>, status: &Status) {
    Object::open(out)
        .string("message", &status.message)
        .number("code", status.code)
        .close();
}

// Most of a span is attributes, so their punctuation is written in as few pieces as can be.
#[inline(always)]
fn key_value(out: &mut Vec<u8>, pair: &KeyValue) {
    // Written even when empty: some readers require it.
    out.extend_from_slice(br#"{"key":"#);
    string(out, &pair.key);
    if let Some(value) = &pair.value {
        out.extend_from_slice(br#","value":"#);
        any_value(out, value);
    }
    out.push(b'}');
}

#[inline(always)]
fn any_value(out: &mut Vec<u8>, value: &AnyValue) {
    match &value.value {
        None | Some(Value::StringValueStrindex(_)) => out.push(b'{'),
        Some(Value::StringValue(value)) => string(after(out, r#"{"stringValue":"#), value),
        Some(Value::BoolValue(value)) => text::boolean(after(out, r#"{"boolValue":"#), *value),
        Some(Value::IntValue(value)) => {
            text::quoted_integer(after(out, r#"{"intValue":"#), *value);
        }
        Some(Value::DoubleValue(value)) => text::double(after(out, r#"{"doubleValue":"#), *value),
        Some(Value::BytesValue(value)) => text::bytes(after(out, r#"{"bytesValue":"#), value),
        Some(Value::ArrayValue(array)) => {
            values(after(out, r#"{"arrayValue":"#), &array.values, any_value);
        }
        Some(Value::KvlistValue(map)) => {
            values(after(out, r#"{"kvlistValue":"#), &map.values, key_value);
        }
    }
    out.push(b'}');
}

/// `values` is written even when empty: some readers require it.
#[inline(never)]
fn values<T>(out: &mut Vec<u8>, items: &[T], write: impl Fn(&mut Vec<u8>, &T)) {
    list(after(out, r#"{"values":"#), *b"[]", items, write);
    out.push(b'}');
}

#[inline(always)]
fn after<'a>(out: &'a mut Vec<u8>, opening: &str) -> &'a mut Vec<u8> {
    out.extend_from_slice(opening.as_bytes());
    out
}

/// A span that gets this far is refused, so the rest of its text is not worth the memory.
#[inline]
fn string(out: &mut Vec<u8>, value: &str) {
    text::string_up_to(out, value, MAX_INPUT_BYTES + MAX_RECORD_BYTES);
}

/// A JSON object being written. Members at their default are left out.
///
/// Everything is inlined so that each name becomes a copy of constant length.
struct Object<'a>(&'a mut Vec<u8>);

impl<'a> Object<'a> {
    #[inline(always)]
    fn open(out: &'a mut Vec<u8>) -> Self {
        out.push(b'{');
        Self(out)
    }

    #[inline(always)]
    fn member(self, name: &str, present: bool, write: impl FnOnce(&mut Vec<u8>)) -> Self {
        if present {
            self.0.push(b'"');
            self.0.extend_from_slice(name.as_bytes());
            self.0.extend_from_slice(b"\":");
            write(self.0);
            self.0.push(b',');
        }
        self
    }

    #[inline(always)]
    fn id(self, name: &str, id: &[u8]) -> Self {
        self.member(name, !id.is_empty(), |out| text::hex(out, id))
    }

    #[inline(always)]
    fn string(self, name: &str, value: &str) -> Self {
        self.member(name, !value.is_empty(), |out| string(out, value))
    }

    #[inline(always)]
    fn number(self, name: &str, value: impl Into<i64>) -> Self {
        let value = value.into();
        self.member(name, value != 0, |out| text::integer(out, value))
    }

    #[inline(always)]
    fn time(self, name: &str, nanos: u64) -> Self {
        self.member(name, nanos != 0, |out| text::quoted_integer(out, nanos))
    }

    #[inline(always)]
    fn message<T>(
        self,
        name: &str,
        value: Option<&T>,
        write: impl FnOnce(&mut Vec<u8>, &T),
    ) -> Self {
        match value {
            Some(value) => self.member(name, true, |out| write(out, value)),
            None => self,
        }
    }

    #[inline(always)]
    fn list<T>(self, name: &str, items: &[T], write: impl Fn(&mut Vec<u8>, &T)) -> Self {
        self.member(name, !items.is_empty(), |out| {
            list(out, *b"[]", items, write)
        })
    }

    #[inline(always)]
    fn attributes(self, attributes: &[KeyValue], dropped: u32) -> Self {
        self.list("attributes", attributes, key_value)
            .number("droppedAttributesCount", dropped)
    }

    #[inline(always)]
    fn close(self) {
        close(self.0, b'}');
    }
}
