//! A growing list of attributes, and how each kind of value becomes one.

use std::borrow::Cow;

use uuid::Uuid;

use super::json::Json;
use crate::otlp::{AnyValue, ArrayValue, KeyValue, Value, set_value, text_of};

/// Attributes packed into two allocations. Strings of their own would be made on the application's
/// thread and freed on the encoder's, which costs more than all the rest of a projection.
///
/// Of two attributes with one key, the later is meant.
#[derive(Clone)]
pub struct Attributes {
    /// Each key, followed by its value if that is a string.
    text: String,
    entries: Vec<Entry>,
}

#[derive(Clone)]
struct Entry {
    key_length: usize,
    value: Slot,
}

#[derive(Clone)]
enum Slot {
    TextOfLength(usize),
    Other(Value),
}

impl Attributes {
    pub fn new() -> Self {
        Self {
            text: String::with_capacity(1000),
            entries: Vec::with_capacity(24),
        }
    }

    /// Adds the attribute if it has a value.
    pub fn put(&mut self, key: &str, value: impl ToValue) {
        self.put_under(key, "", value);
    }

    /// The same, for a key in two pieces.
    pub fn put_under(&mut self, prefix: &str, name: &str, value: impl ToValue) {
        value.give(|given| self.push(prefix, name, given));
    }

    fn push(&mut self, prefix: &str, name: &str, given: Given) {
        let (text, value) = match given {
            Given::Text(text) => (text, Slot::TextOfLength(text.len())),
            Given::Other(value) => ("", Slot::Other(value)),
        };
        let key_length = prefix.len() + name.len();
        self.text.reserve(key_length + text.len());
        self.text.extend([prefix, name, text]);
        self.entries.push(Entry { key_length, value });
    }

    /// Adds each member of an object under `prefix`, which ends in a dot; any other value whole.
    pub fn flatten(&mut self, prefix: &str, value: Json) {
        if !value.is_object() {
            return self.put(prefix.trim_end_matches('.'), value);
        }
        for (name, member) in value.members() {
            self.put_under(prefix, name, *member);
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.iter().any(|(other, _, _)| other == key)
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// The memory held, besides that of arrays.
    pub fn bytes(&self) -> usize {
        self.text.capacity() + self.entries.capacity() * size_of::<Entry>()
    }

    pub fn shrink(&mut self) {
        self.text.shrink_to_fit();
        self.entries.shrink_to_fit();
    }

    /// Overwrites `pairs`, using their strings again.
    pub fn unpack(&self, pairs: &mut Vec<KeyValue>) {
        pairs.resize_with(self.count(), KeyValue::default);
        for (pair, (key, text, slot)) in pairs.iter_mut().zip(self.iter()) {
            key.clone_into(&mut pair.key);
            match slot {
                Slot::Other(other) => set_value(pair, other.clone()),
                Slot::TextOfLength(_) => text.clone_into(text_of(pair)),
            }
        }
    }

    fn iter(&self) -> impl Iterator<Item = (&str, &str, &Slot)> {
        let mut rest = &*self.text;
        self.entries.iter().map(move |entry| {
            let (key, text);
            (key, rest) = rest.split_at(entry.key_length);
            (text, rest) = match entry.value {
                Slot::TextOfLength(length) => rest.split_at(length),
                Slot::Other(_) => ("", rest),
            };
            (key, text, &entry.value)
        })
    }
}

pub enum Given<'t> {
    Text(&'t str),
    Other(Value),
}

/// Something that may give an attribute its value.
pub trait ToValue: Sized {
    fn give(self, take: impl FnOnce(Given));

    fn to_value(self) -> Option<Value> {
        let mut value = None;
        self.give(|given| match given {
            Given::Text(text) => value = Some(Value::StringValue(text.into())),
            Given::Other(other) => value = Some(other),
        });
        value
    }
}

macro_rules! to_value {
    ($($type:ty: |$value:ident, $take:ident| $give:expr;)*) => {$(
        impl ToValue for $type {
            fn give(self, $take: impl FnOnce(Given)) {
                let $value = self;
                $give
            }
        }
    )*};
}

to_value! {
    &str: |text, take| take(Given::Text(text));
    Cow<'_, str>: |text, take| take(Given::Text(&text));
    Uuid: |uuid, take| uuid.hyphenated().encode_lower(&mut Uuid::encode_buffer()).give(take);
    Value: |value, take| take(Given::Other(value));
    bool: |value, take| Value::BoolValue(value).give(take);
    i64: |number, take| Value::IntValue(number).give(take);
    u64: |number, take| i64::try_from(number).ok().give(take);
    f64: |number, take| Value::DoubleValue(number).give(take);
    Json<'_>: |json, take| match json {
        Json::Absent | Json::Null => {}
        Json::Bool(value) => value.give(take),
        Json::Int(number) => number.give(take),
        Json::Float(number) => number.give(take),
        _ => json.str_or_text().give(take),
    };
}

impl<T: ToValue> ToValue for Option<T> {
    fn give(self, take: impl FnOnce(Given)) {
        if let Some(value) = self {
            value.give(take);
        }
    }
}

pub fn array(items: impl IntoIterator<Item = impl ToValue>) -> Value {
    let values = items.into_iter().map(|item| AnyValue {
        value: item.to_value(),
    });
    Value::ArrayValue(ArrayValue {
        values: values.collect(),
    })
}
