//! OTLP protobuf. prost would refuse a whole request for one odd string or deep value, and it
//! checks UTF-8 byte by byte. So text and nesting are handled here, and prost does the rest.

use prost::encoding::{DecodeContext, WireType, check_wire_type, decode_key, decode_varint};
use prost::{DecodeError, Message};

use super::{Decoded, Departure, Departures, Fault, MAX_LEVELS, flatten_at, signal};
use crate::otlp::{
    AnyValue, ArrayValue, EntityRef, Event, ExportTraceServiceRequest, InstrumentationScope,
    KeyValue, KeyValueList, Link, Resource, ResourceSpans, ScopeSpans, Span, Status, Value,
};

type Step<T = ()> = Result<T, Box<Fault>>;

pub fn decode(bytes: &[u8]) -> Result<Decoded, Fault> {
    if let Some(signal) = signal::other(bytes) {
        return Err(Fault::OtherSignal(signal));
    }
    let mut decoded = Decoded::default();
    merge(&mut decoded.request, bytes, 0, &mut decoded.departures).map_err(|fault| *fault)?;
    if decoded.request.resource_spans.is_empty() && !bytes.is_empty() {
        return Err(Fault::Damaged(
            "the protobuf message has no `resource_spans`".into(),
        ));
    }
    Ok(decoded)
}

fn merge(part: &mut impl Part, mut rest: &[u8], level: usize, departures: &mut Departures) -> Step {
    while !rest.is_empty() {
        let (number, wire_type) = decode_key(&mut rest).map_err(damaged)?;
        part.take(Field {
            number,
            wire_type,
            rest: &mut rest,
            level,
            departures,
        })?;
    }
    Ok(())
}

/// A field whose key has been read.
struct Field<'a, 'bytes> {
    number: u32,
    wire_type: WireType,
    rest: &'a mut &'bytes [u8],
    /// How many arrays and maps enclose it.
    level: usize,
    departures: &'a mut Departures,
}

impl<'bytes> Field<'_, 'bytes> {
    #[inline]
    fn text(mut self, text: &mut String) -> Step {
        let bytes = self.content()?;
        *text = match simdutf8::basic::from_utf8(bytes) {
            Ok(valid) => valid.into(),
            Err(_) => {
                self.departures.insert(Departure::InvalidText);
                String::from_utf8_lossy(bytes).into()
            }
        };
        Ok(())
    }

    #[inline]
    fn message(mut self, part: &mut impl Part) -> Step {
        merge(part, self.content()?, self.level, self.departures)
    }

    #[inline]
    fn repeated<T: Part + Default>(self, parts: &mut Vec<T>) -> Step {
        self.message(parts.push_mut(T::default()))
    }

    fn nested(mut self, values: &mut impl Part) -> Step {
        if self.level == MAX_LEVELS {
            return Err(Fault::too_deep().into());
        }
        self.level += 1;
        self.message(values)
    }

    #[inline]
    fn by_prost(self, part: &mut impl Message) -> Step {
        let context = DecodeContext::default();
        (part.merge_field(self.number, self.wire_type, self.rest, context)).map_err(damaged)
    }

    #[inline]
    fn content(&mut self) -> Step<&'bytes [u8]> {
        check_wire_type(WireType::LengthDelimited, self.wire_type).map_err(damaged)?;
        let length = decode_varint(self.rest).map_err(damaged)?;
        let content = self
            .rest
            .split_off(..length.try_into().unwrap_or(usize::MAX));
        content.ok_or_else(|| Fault::Damaged(MALFORMED.into()).into())
    }
}

const MALFORMED: &str = "the protobuf message is malformed or cut short";

#[cold]
fn damaged(error: DecodeError) -> Box<Fault> {
    Fault::Damaged(format!("{MALFORMED}: {error}")).into()
}

trait Part {
    fn take(&mut self, field: Field) -> Step;
}

/// Lists each message's fields that hold text or messages, by number.
macro_rules! parts {
    ($($part:ty, $this:ident { $($number:literal => $how:ident($place:expr)),* $(,)? })*) => {$(
        impl Part for $part {
            #[inline]
            fn take(&mut self, field: Field) -> Step {
                let $this = self;
                match field.number {
                    $($number => field.$how($place),)*
                    _ => field.by_prost($this),
                }
            }
        }
    )*};
}

parts! {
    ExportTraceServiceRequest, request { 1 => repeated(&mut request.resource_spans) }
    ResourceSpans, group {
        1 => message(group.resource.get_or_insert_default()),
        2 => repeated(&mut group.scope_spans),
        3 => text(&mut group.schema_url),
    }
    Resource, resource {
        1 => repeated(&mut resource.attributes),
        3 => repeated(&mut resource.entity_refs),
    }
    EntityRef, entity {
        1 => text(&mut entity.schema_url),
        2 => text(&mut entity.r#type),
        3 => text(entity.id_keys.push_mut(String::new())),
        4 => text(entity.description_keys.push_mut(String::new())),
    }
    ScopeSpans, group {
        1 => message(group.scope.get_or_insert_default()),
        2 => repeated(&mut group.spans),
        3 => text(&mut group.schema_url),
    }
    InstrumentationScope, scope {
        1 => text(&mut scope.name),
        2 => text(&mut scope.version),
        3 => repeated(&mut scope.attributes),
    }
    Span, span {
        3 => text(&mut span.trace_state),
        5 => text(&mut span.name),
        9 => repeated(&mut span.attributes),
        11 => repeated(&mut span.events),
        13 => repeated(&mut span.links),
        15 => message(span.status.get_or_insert_default()),
    }
    Event, event {
        2 => text(&mut event.name),
        3 => repeated(&mut event.attributes),
    }
    Link, link {
        3 => text(&mut link.trace_state),
        4 => repeated(&mut link.attributes),
    }
    Status, status { 2 => text(&mut status.message) }
    KeyValue, pair {
        1 => text(&mut pair.key),
        2 => message(pair.value.get_or_insert_default()),
    }
    ArrayValue, array { 1 => repeated(&mut array.values) }
    KeyValueList, map { 1 => repeated(&mut map.values) }
}

impl Part for AnyValue {
    #[inline]
    fn take(&mut self, field: Field) -> Step {
        let level = field.level;
        // A message that comes twice is merged.
        match (field.number, &mut self.value) {
            (5, Some(Value::ArrayValue(array))) => field.nested(array)?,
            (6, Some(Value::KvlistValue(map))) => field.nested(map)?,
            (1, value) => {
                let mut text = String::new();
                field.text(&mut text)?;
                *value = Some(Value::StringValue(text));
            }
            (number @ (5 | 6), value) => {
                *value = Some(match number {
                    5 => Value::ArrayValue(ArrayValue::default()),
                    _ => Value::KvlistValue(KeyValueList::default()),
                });
                return self.take(field);
            }
            _ => field.by_prost(self)?,
        }
        flatten_at(level, self);
        Ok(())
    }
}
