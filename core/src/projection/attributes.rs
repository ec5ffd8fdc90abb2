//! A growing list of attributes, and how each kind of value becomes one.

use std::borrow::Cow;

use uuid::Uuid;

use super::json::Json;
use crate::otlp::{AnyValue, ArrayValue, KeyValue, Value, attribute};

/// Of two attributes with one key, the later is meant.
pub struct Attributes(pub Vec<KeyValue>);

impl Attributes {
    pub fn new() -> Self {
        Self(Vec::with_capacity(16))
    }

    /// Adds the attribute if it has a value.
    pub fn put(&mut self, key: &str, value: impl ToValue) {
        self.put_under(key, "", value);
    }

    /// The same, for a key in two pieces.
    pub fn put_under(&mut self, prefix: &str, name: &str, value: impl ToValue) {
        if let Some(value) = value.to_value() {
            self.0.push(attribute([prefix, name].concat(), value));
        }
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
        self.0.iter().any(|attribute| attribute.key == key)
    }
}

/// Something that may give an attribute its value.
pub trait ToValue {
    fn to_value(self) -> Option<Value>;
}

macro_rules! to_value {
    ($($type:ty: |$value:ident| $converted:expr;)*) => {$(
        impl ToValue for $type {
            fn to_value(self) -> Option<Value> {
                let $value = self;
                $converted
            }
        }
    )*};
}

to_value! {
    Value: |value| Some(value);
    bool: |value| Some(Value::BoolValue(value));
    i64: |number| Some(Value::IntValue(number));
    u64: |number| i64::try_from(number).ok().to_value();
    f64: |number| Some(Value::DoubleValue(number));
    &str: |text| Some(Value::StringValue(text.into()));
    Cow<'_, str>: |text| Some(Value::StringValue(text.into()));
    Uuid: |uuid| uuid.hyphenated().encode_lower(&mut Uuid::encode_buffer()).to_value();
    Json<'_>: |json| match json {
        Json::Absent | Json::Null => None,
        Json::Bool(value) => value.to_value(),
        Json::Int(number) => number.to_value(),
        Json::Float(number) => number.to_value(),
        _ => json.str_or_text().to_value(),
    };
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(self) -> Option<Value> {
        self?.to_value()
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
