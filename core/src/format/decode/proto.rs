//! OTLP protobuf. prost decodes it; what prost would refuse for one odd value is mended first.

use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint};

use super::wire::{self, Field};
use super::{Decoded, Departure, Fault, MAX_LEVELS, MAX_VALUE_DEPTH, flatten_at, signal};
use crate::otlp::{
    AnyValue, ArrayValue, ExportTraceServiceRequest, KeyValue, KeyValueList, Value, attribute_lists,
};

pub fn decode(bytes: &[u8]) -> Result<Decoded, Fault> {
    if let Some(signal) = signal::other(bytes) {
        return Err(Fault::OtherSignal(signal));
    }
    let mut mender = Mender::default();
    let request = match ExportTraceServiceRequest::decode(bytes) {
        Ok(request) if !attribute_lists(&request).any(|list| map_is_deep(list, 0)) => request,
        _ => parse(&mender.message(bytes, Shape::Request, 0)?)?,
    };
    if request.resource_spans.is_empty() && !bytes.is_empty() {
        return Err(Fault::Damaged(
            "the protobuf message has no `resource_spans`".into(),
        ));
    }
    let mut decoded = Decoded {
        request,
        ..Decoded::default()
    };
    if mender.found_invalid_text {
        decoded.departures.insert(Departure::InvalidText);
    }
    Ok(decoded)
}

fn parse<T: Message + Default>(bytes: &[u8]) -> Result<T, Fault> {
    T::decode(bytes).map_err(|error| Fault::Damaged(error.to_string()))
}

fn map_is_deep(map: &[KeyValue], level: usize) -> bool {
    map.iter()
        .flat_map(|item| &item.value)
        .any(|value| is_deep(value, level))
}

fn is_deep(value: &AnyValue, level: usize) -> bool {
    match &value.value {
        Some(Value::ArrayValue(_) | Value::KvlistValue(_)) if level == MAX_VALUE_DEPTH => true,
        Some(Value::ArrayValue(array)) => array.values.iter().any(|item| is_deep(item, level + 1)),
        Some(Value::KvlistValue(map)) => map_is_deep(&map.values, level + 1),
        _ => false,
    }
}

/// What a length-delimited field holds.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Text,
    Request,
    ResourceSpans,
    Resource,
    Entity,
    ScopeSpans,
    Scope,
    Span,
    Event,
    Link,
    Status,
    Attribute,
    Any,
    Array,
    Map,
}

impl Shape {
    /// The shape of a field of this message, unless it is one that needs no mending.
    fn of(self, field: Field) -> Option<Self> {
        use Shape::*;
        Some(match (self, field.number) {
            _ if !field.is_delimited() => return None,
            (Request, 1) => ResourceSpans,
            (ResourceSpans, 1) => Resource,
            (ResourceSpans, 2) => ScopeSpans,
            (Resource, 3) => Entity,
            (ScopeSpans, 1) => Scope,
            (ScopeSpans, 2) => Span,
            (Span, 11) => Event,
            (Span, 13) => Link,
            (Span, 15) => Status,
            (Resource | Map, 1) | (Scope | Event, 3) | (Link, 4) | (Span, 9) => Attribute,
            (Attribute, 2) | (Array, 1) => Any,
            (Any, 5) => Array,
            (Any, 6) => Map,
            (Scope | Attribute | Any, 1) | (Scope | Event | Status, 2) => Text,
            (ResourceSpans | ScopeSpans | Span | Link, 3) | (Span, 5) | (Entity, 1..=4) => Text,
            _ => return None,
        })
    }
}

/// Rewrites a message with valid UTF-8, and with deep values as JSON text.
#[derive(Default)]
struct Mender {
    found_invalid_text: bool,
}

impl Mender {
    fn message(&mut self, bytes: &[u8], shape: Shape, level: usize) -> Result<Vec<u8>, Fault> {
        let level = level + usize::from(matches!(shape, Shape::Array | Shape::Map));
        let mut mended = Vec::with_capacity(bytes.len());
        for field in wire::fields(bytes) {
            let field = field.ok_or_else(malformed)?;
            let content = match shape.of(field) {
                Some(Shape::Text) => self.text(field.content).into_bytes(),
                Some(Shape::Any) if level == MAX_VALUE_DEPTH => {
                    let mut value = self.deep_value(field.content, level)?;
                    flatten_at(level, &mut value);
                    value.encode_to_vec()
                }
                Some(inner) => self.message(field.content, inner, level)?,
                None => {
                    mended.extend_from_slice(field.whole);
                    continue;
                }
            };
            encode_key(field.number, WireType::LengthDelimited, &mut mended);
            encode_varint(content.len() as u64, &mut mended);
            mended.extend(content);
        }
        Ok(mended)
    }

    fn text(&mut self, bytes: &[u8]) -> String {
        self.found_invalid_text |= str::from_utf8(bytes).is_err();
        String::from_utf8_lossy(bytes).into_owned()
    }

    /// Decodes a value past the depth at which prost gives up.
    fn deep_value(&mut self, bytes: &[u8], level: usize) -> Result<AnyValue, Fault> {
        let Some(field) = wire::fields(bytes).last() else {
            return Ok(AnyValue::default());
        };
        let field = field.ok_or_else(malformed)?;
        let items = wire::children(field.content, 1);
        let value = match Shape::Any.of(field) {
            None => return parse(field.whole),
            Some(Shape::Text) => Value::StringValue(self.text(field.content)),
            Some(_) if level == MAX_LEVELS => return Err(Fault::too_deep()),
            Some(_) if wire::fields(field.content).any(|item| item.is_none()) => {
                return Err(malformed());
            }
            Some(Shape::Array) => {
                let values = items.map(|item| self.deep_value(item, level + 1));
                Value::ArrayValue(ArrayValue {
                    values: values.collect::<Result<_, _>>()?,
                })
            }
            Some(_) => {
                let values = items.map(|item| {
                    let part = |number| wire::children(item, number).last().unwrap_or_default();
                    let (key, value) = (self.text(part(1)), self.deep_value(part(2), level + 1)?);
                    Ok(KeyValue {
                        key,
                        value: Some(value),
                        ..KeyValue::default()
                    })
                });
                Value::KvlistValue(KeyValueList {
                    values: values.collect::<Result<_, _>>()?,
                })
            }
        };
        Ok(AnyValue { value: Some(value) })
    }
}

fn malformed() -> Fault {
    Fault::Damaged("the protobuf message is malformed or cut short".into())
}
