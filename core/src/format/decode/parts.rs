//! OTLP's protobuf messages. prost would refuse a whole request for one odd string or deep value,
//! and it checks UTF-8 byte by byte. So text and nesting are handled here, and prost does the rest.

use prost::encoding::{DecodeContext, WireType, check_wire_type, decode_key, decode_varint};
use prost::{DecodeError, Message};

use super::{Departure, Departures, Fault, MAX_LEVELS, flatten_at};
use crate::otlp::{
    AnyValue, ArrayValue, EntityRef, Event, ExportTraceServiceRequest, InstrumentationScope,
    KeyValue, KeyValueList, Link, Resource, ResourceSpans, ScopeSpans, Span, Status, Value,
};

/// Boxed, so that success is cheap to pass on.
pub type Step<T = ()> = Result<T, Box<Fault>>;

#[derive(Default)]
pub struct Decoder {
    /// Makes every check, but keeps no text and no list.
    pub is_skimming: bool,
    pub departures: Departures,
}

impl Decoder {
    pub fn decode<T: Part>(&mut self, bytes: &[u8]) -> Step<T> {
        let mut part = T::default();
        self.each_field(bytes, 0, |field| part.take(field))?;
        Ok(part)
    }

    /// Leaves the messages of one repeated field as they are.
    pub fn decode_except<'a, T: Part>(
        &mut self,
        bytes: &'a [u8],
        number: u32,
    ) -> Step<(T, Vec<&'a [u8]>)> {
        let (mut part, mut left) = (T::default(), Vec::new());
        self.each_field(bytes, 0, |mut field| match field.number == number {
            true => field.content().map(|content| left.push(content)),
            false => part.take(field),
        })?;
        Ok((part, left))
    }

    #[inline]
    fn each_field<'a>(
        &mut self,
        mut rest: &'a [u8],
        level: usize,
        mut take: impl FnMut(Field<'_, 'a>) -> Step,
    ) -> Step {
        while !rest.is_empty() {
            let (number, wire_type) = decode_key(&mut rest).map_err(damaged)?;
            take(Field {
                number,
                wire_type,
                rest: &mut rest,
                level,
                decoder: self,
            })?;
        }
        Ok(())
    }
}

/// A field whose key has been read.
pub struct Field<'a, 'bytes> {
    number: u32,
    wire_type: WireType,
    rest: &'a mut &'bytes [u8],
    /// How many arrays and maps enclose it.
    level: usize,
    decoder: &'a mut Decoder,
}

impl<'bytes> Field<'_, 'bytes> {
    #[inline(always)]
    fn text(mut self, text: &mut String) -> Step {
        let bytes = self.content()?;
        if !self.decoder.is_skimming {
            *text = match simdutf8::basic::from_utf8(bytes) {
                Ok(valid) => valid.into(),
                Err(_) => {
                    self.decoder.departures.insert(Departure::InvalidText);
                    String::from_utf8_lossy(bytes).into()
                }
            };
        }
        Ok(())
    }

    /// prost would copy it twice.
    #[inline(always)]
    fn id(mut self, id: &mut Vec<u8>) -> Step {
        *id = self.content()?.into();
        Ok(())
    }

    #[inline(always)]
    fn message(mut self, part: &mut impl Part) -> Step {
        let content = self.content()?;
        (self.decoder).each_field(content, self.level, |field| part.take(field))
    }

    #[inline(always)]
    fn repeated<T: Part>(self, parts: &mut Vec<T>) -> Step {
        let mut skimmed = T::default();
        let part = match self.decoder.is_skimming {
            true => &mut skimmed,
            false => parts.push_mut(T::default()),
        };
        self.message(part)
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

    #[inline(always)]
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

pub trait Part: Default {
    fn take(&mut self, field: Field) -> Step;
}

/// Lists each message's fields that are not left to prost, by number.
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
        1 => id(&mut span.trace_id),
        2 => id(&mut span.span_id),
        3 => text(&mut span.trace_state),
        4 => id(&mut span.parent_span_id),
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
