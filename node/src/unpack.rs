//! Reads what `lib/pack.js` wrote, in the same order.

use std::slice;
use std::sync::Arc;

use napi::bindgen_prelude::Utf16String;
use napi_derive::napi;
use spansink::otlp::{
    AnyValue, ArrayValue, Event, InstrumentationScope, KeyValue, KeyValueList, Link, Origin,
    Resource, Span, Status, Value,
};
use spansink::{DeferredSpan, Error, ErrorKind, Result};

use crate::tag::{ARRAY, BIGINT, BYTES, FALSE, MAP, NUMBER, TRUE};
use crate::text::utf8;

/// No span with more characters can be written, so `lib/spans.js` need not copy one.
#[napi]
pub const MAX_TEXT_LENGTH: u32 = spansink::MAX_INPUT_BYTES as u32;

const INT64_END: f64 = -(i64::MIN as f64);

/// A span as JavaScript packed it. Copying it is all that the event loop has to wait for.
pub struct PackedSpan {
    numbers: Box<[f64]>,
    text: Utf16String,
}

impl PackedSpan {
    pub fn new(numbers: &[f64], count: u32, text: Utf16String) -> Arc<Self> {
        let numbers = numbers[..count as usize].into();
        Arc::new(Self { numbers, text })
    }
}

impl DeferredSpan for PackedSpan {
    fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.numbers) + size_of_val(&self.text[..])
    }

    fn convert(&self) -> Result<Span> {
        let mut unpacker = Unpacker::new(&self.numbers, &self.text);
        let name = unpacker.text();
        let place = || format!("cannot convert span {:?}", start(name));
        unpacker.span(name).map_err(|error| error.at(place()))
    }
}

pub struct Unpacker<'a> {
    numbers: slice::Iter<'a, f64>,
    text: &'a [u16],
}

impl<'a> Unpacker<'a> {
    pub fn new(numbers: &'a [f64], text: &'a [u16]) -> Self {
        let numbers = numbers.iter();
        Self { numbers, text }
    }

    fn span(&mut self, name: &[u16]) -> Result<Span> {
        let mut span = Span {
            trace_id: id(self.text(), "trace id", 16)?,
            span_id: id(self.text(), "span id", 8)?,
            trace_state: self.string(),
            flags: self.number() as u32,
            parent_span_id: id(self.text(), "parent span id", 8)?,
            name: utf8(name),
            kind: self.number() as i32,
            start_time_unix_nano: self.time(),
            end_time_unix_nano: self.time(),
            attributes: self.attributes(),
            dropped_attributes_count: self.number() as u32,
            events: self.list(Self::event),
            dropped_events_count: self.number() as u32,
            dropped_links_count: self.number() as u32,
            status: Some(Status {
                code: self.number() as i32,
                message: self.string(),
            }),
            links: Vec::new(),
        };
        // The SDK checks no link's ids, and a bad one must not cost its span.
        for link in self.list(Self::link) {
            match link {
                Ok(link) => span.links.push(link),
                Err(_) => span.dropped_links_count = span.dropped_links_count.saturating_add(1),
            }
        }
        Ok(span)
    }

    pub fn resource(&mut self) -> Origin {
        Origin {
            resource: Some(Arc::new(Resource {
                attributes: self.attributes(),
                ..Resource::default()
            })),
            resource_schema_url: self.string().into(),
            ..Origin::default()
        }
    }

    pub fn scope(&mut self) -> Origin {
        Origin {
            scope: Some(InstrumentationScope {
                name: self.string(),
                version: self.string(),
                attributes: self.attributes(),
                dropped_attributes_count: self.number() as u32,
            }),
            scope_schema_url: self.string(),
            ..Origin::default()
        }
    }

    fn event(&mut self) -> Event {
        Event {
            time_unix_nano: self.time(),
            name: self.string(),
            attributes: self.attributes(),
            dropped_attributes_count: self.number() as u32,
        }
    }

    fn link(&mut self) -> Result<Link> {
        let (trace_id, span_id) = (self.text(), self.text());
        Ok(Link {
            trace_state: self.string(),
            flags: self.number() as u32,
            attributes: self.attributes(),
            dropped_attributes_count: self.number() as u32,
            // Last, since the next link follows whatever becomes of this one.
            trace_id: id(trace_id, "trace id", 16)?,
            span_id: id(span_id, "span id", 8)?,
        })
    }

    fn attributes(&mut self) -> Vec<KeyValue> {
        self.list(|this| KeyValue {
            key: this.string(),
            value: Some(this.value()),
            ..KeyValue::default()
        })
    }

    fn value(&mut self) -> AnyValue {
        let value = match self.number() as i32 {
            length @ 0.. => Value::StringValue(utf8(self.units(length as usize))),
            FALSE => Value::BoolValue(false),
            TRUE => Value::BoolValue(true),
            NUMBER => match self.number() {
                whole if whole < INT64_END && whole as i64 as f64 == whole => {
                    Value::IntValue(whole as i64)
                }
                other => Value::DoubleValue(other),
            },
            BIGINT => {
                let digits = self.string();
                (digits.parse()).map_or(Value::StringValue(digits), Value::IntValue)
            }
            BYTES => Value::BytesValue(self.text().iter().map(|&unit| unit as u8).collect()),
            ARRAY => Value::ArrayValue(ArrayValue {
                values: self.list(Self::value),
            }),
            MAP => Value::KvlistValue(KeyValueList {
                values: self.attributes(),
            }),
            _ => return AnyValue { value: None },
        };
        AnyValue { value: Some(value) }
    }

    fn time(&mut self) -> u64 {
        let (seconds, nanos) = (self.number() as i64, self.number() as i64);
        let total = i128::from(seconds) * 1_000_000_000 + i128::from(nanos);
        total.clamp(0, u64::MAX.into()) as u64
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.number() as usize).map(|_| item(self)).collect()
    }

    fn string(&mut self) -> String {
        utf8(self.text())
    }

    fn text(&mut self) -> &'a [u16] {
        let length = self.number() as usize;
        self.units(length)
    }

    fn units(&mut self, length: usize) -> &'a [u16] {
        let units = self.text.split_off(..length);
        units.expect("the lengths add up to the text")
    }

    fn number(&mut self) -> f64 {
        *self.numbers.next().expect("the packer wrote every number")
    }
}

/// It may be empty, as a root's parent is.
fn id(units: &[u16], name: &str, bytes: usize) -> Result<Vec<u8>> {
    let mut digits = [0; 32];
    for (digit, &unit) in digits.iter_mut().zip(units) {
        *digit = unit.min(0xff) as u8;
    }
    let has_length = [0, 2 * bytes].contains(&units.len());
    let decoded = has_length.then(|| const_hex::decode(&digits[..units.len()]).ok());
    decoded.flatten().ok_or_else(|| {
        let start = start(units);
        let message = format!("its {name} {start:?} is not {bytes} bytes in hexadecimal");
        Error::new(ErrorKind::Input, message)
    })
}

/// As much of a string as a message shows.
fn start(units: &[u16]) -> String {
    utf8(&units[..units.len().min(80)])
}
