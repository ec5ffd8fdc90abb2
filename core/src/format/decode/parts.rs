//! OTLP's protobuf messages. prost would refuse a whole request for one odd string or deep value,
//! and it checks UTF-8 byte by byte. So text and nesting are handled here, and prost does the rest.

use prost::encoding::{DecodeContext, WireType, check_wire_type, decode_key, decode_varint};
use prost::{DecodeError, Message};

use super::wire::{Scalar, scalar_attribute, take_delimited};
use super::{Departure, Departures, Fault, MAX_LEVELS, flatten_at};
use crate::otlp::{
    AnyValue, ArrayValue, EntityRef, Event, ExportTraceServiceRequest, InstrumentationScope,
    KeyValue, KeyValueList, Link, Resource, ResourceSpans, ScopeSpans, Span, Status, Value,
    set_value, text_of,
};

/// Boxed, so that success is cheap to pass on.
pub type Step<T = ()> = Result<T, Box<Fault>>;

#[derive(Default)]
pub struct Decoder {
    /// Makes every check, but keeps no text and no list.
    pub is_skimming: bool,
    pub departures: Departures,
    /// Earlier spans' attributes, to be overwritten. The last list is used first.
    pub spare_lists: Vec<Vec<KeyValue>>,
}

impl Decoder {
    pub fn merge(&mut self, bytes: &[u8], part: &mut impl Part) -> Step {
        self.each_field(bytes, 0, |field| part.take(field))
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

    #[inline(always)]
    fn text(&mut self, bytes: &[u8], text: &mut String) {
        // Keys mostly repeat those of the span before.
        if self.is_skimming || bytes == text.as_bytes() {
            return;
        }
        match simdutf8::basic::from_utf8(bytes) {
            Ok(valid) => valid.clone_into(text),
            Err(_) => {
                self.departures.insert(Departure::InvalidText);
                *text = String::from_utf8_lossy(bytes).into();
            }
        }
    }

    /// Overwrites `pair`.
    #[inline(always)]
    fn attribute(&mut self, bytes: &[u8], level: usize, pair: &mut KeyValue) -> Step {
        let Some((key, scalar)) = scalar_attribute(bytes) else {
            *pair = KeyValue::default();
            return self.each_field(bytes, level, |field| pair.take(field));
        };
        if !self.is_skimming {
            self.text(key, &mut pair.key);
            pair.key_strindex = 0;
            match scalar {
                Scalar::Text(bytes) => self.text(bytes, text_of(pair)),
                Scalar::Bool(flag) => set_value(pair, Value::BoolValue(flag)),
                Scalar::Int(number) => set_value(pair, Value::IntValue(number)),
                Scalar::Double(number) => set_value(pair, Value::DoubleValue(number)),
            }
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
        self.decoder.text(bytes, text);
        Ok(())
    }

    /// prost would copy it twice.
    #[inline(always)]
    fn id(mut self, id: &mut Vec<u8>) -> Step {
        self.content().map(|content| content.clone_into(id))
    }

    /// Takes this attribute, and those that follow it directly.
    fn attributes(mut self, pairs: &mut Vec<KeyValue>) -> Step {
        let mut count = pairs.len();
        if count == 0 {
            *pairs = self.decoder.spare_lists.pop().unwrap_or_default();
        }
        let mut skimmed = KeyValue::default();
        let mut next = Some(self.content()?);
        while let Some(content) = next {
            let pair = match pairs.get_mut(count) {
                _ if self.decoder.is_skimming => &mut skimmed,
                Some(spare) => spare,
                None => pairs.push_mut(KeyValue::default()),
            };
            self.decoder.attribute(content, self.level, pair)?;
            count += 1;
            next = take_delimited(self.rest, self.number);
        }
        pairs.truncate(count);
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
        1 => attributes(&mut resource.attributes),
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
        3 => attributes(&mut scope.attributes),
    }
    Span, span {
        1 => id(&mut span.trace_id),
        2 => id(&mut span.span_id),
        3 => text(&mut span.trace_state),
        4 => id(&mut span.parent_span_id),
        5 => text(&mut span.name),
        9 => attributes(&mut span.attributes),
        11 => repeated(&mut span.events),
        13 => repeated(&mut span.links),
        15 => message(span.status.get_or_insert_default()),
    }
    Event, event {
        2 => text(&mut event.name),
        3 => attributes(&mut event.attributes),
    }
    Link, link {
        3 => text(&mut link.trace_state),
        4 => attributes(&mut link.attributes),
    }
    Status, status { 2 => text(&mut status.message) }
    KeyValue, pair {
        1 => text(&mut pair.key),
        2 => message(pair.value.get_or_insert_default()),
    }
    ArrayValue, array { 1 => repeated(&mut array.values) }
    KeyValueList, map { 1 => attributes(&mut map.values) }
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
