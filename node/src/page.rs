//! Packs values for `lib/pages.js`, which makes objects far faster than N-API calls can.

use std::mem;

use foldhash::HashMap;
use serde_json::Value as Json;
use spansink::otlp::{AnyValue, KeyValue, Value};

use crate::tag::{ARRAY, BIGINT, BYTES, EMPTY, FALSE, MAP, NUMBER, TRUE};
use crate::text::push_utf16;

/// Numbers and characters that the event loop gets through in a few milliseconds.
const PAGE_SIZE: usize = 1 << 18;
const MAX_SAFE_INTEGER: u128 = (1 << 53) - 1;

#[derive(Default)]
pub struct Page {
    pub numbers: Vec<f64>,
    pub text: Vec<u16>,
}

#[derive(Default)]
pub struct Pages {
    full: Vec<Page>,
    open: Page,
    symbols: HashMap<String, usize>,
}

impl Pages {
    /// Starts the next top-level item, which never straddles two pages.
    pub fn item(&mut self) {
        if 4 * self.open.numbers.len() + self.open.text.len() >= PAGE_SIZE {
            self.full.push(mem::take(&mut self.open));
        }
    }

    pub fn finish(mut self) -> Vec<Page> {
        self.full.push(self.open);
        self.full
    }

    pub fn number(&mut self, number: impl Into<f64>) {
        self.open.numbers.push(number.into());
    }

    pub fn index(&mut self, index: usize) {
        self.number(index as f64);
    }

    pub fn indexes(&mut self, indexes: &[usize]) {
        self.list(indexes, |pages, index| pages.index(*index));
    }

    pub fn time(&mut self, nanos: u64) {
        self.number((nanos >> 32) as u32);
        self.number(nanos as u32);
    }

    pub fn string(&mut self, string: &str) {
        let length = push_utf16(&mut self.open.text, string);
        self.index(length);
    }

    /// A string that is likely to recur. Only its first use spells it out.
    pub fn symbol(&mut self, symbol: &str) {
        if let Some(&index) = self.symbols.get(symbol) {
            return self.index(index);
        }
        self.index(self.symbols.len());
        self.symbols.insert(symbol.into(), self.symbols.len());
        self.string(symbol);
    }

    pub fn list<T>(&mut self, items: &[T], mut item: impl FnMut(&mut Self, &T)) {
        self.index(items.len());
        items.iter().for_each(|each| item(self, each));
    }

    pub fn attributes(&mut self, attributes: &[KeyValue]) {
        self.list(attributes, |pages, pair| {
            pages.symbol(&pair.key);
            pages.value(pair.value.as_ref());
        });
    }

    pub fn json(&mut self, json: &Json) {
        match json {
            Json::Null => self.number(EMPTY),
            Json::Bool(flag) => self.boolean(*flag),
            Json::Number(number) => match number.as_i128() {
                Some(integer) => self.integer(integer),
                None => self.double(number.as_f64().unwrap_or(f64::NAN)),
            },
            Json::String(string) => self.string(string),
            Json::Array(items) => {
                self.number(ARRAY);
                self.list(items, Self::json);
            }
            Json::Object(fields) => {
                self.number(MAP);
                self.index(fields.len());
                for (key, field) in fields {
                    self.symbol(key);
                    self.json(field);
                }
            }
        }
    }

    fn value(&mut self, value: Option<&AnyValue>) {
        match value.and_then(|any| any.value.as_ref()) {
            Some(Value::StringValue(string)) => self.string(string),
            Some(Value::BoolValue(flag)) => self.boolean(*flag),
            Some(Value::IntValue(integer)) => self.integer((*integer).into()),
            Some(Value::DoubleValue(double)) => self.double(*double),
            Some(Value::BytesValue(bytes)) => {
                self.number(BYTES);
                self.index(bytes.len());
                self.open.text.extend(bytes.iter().copied().map(u16::from));
            }
            Some(Value::ArrayValue(array)) => {
                self.number(ARRAY);
                self.list(&array.values, |pages, item| pages.value(Some(item)));
            }
            Some(Value::KvlistValue(map)) => {
                self.number(MAP);
                self.attributes(&map.values);
            }
            Some(Value::StringValueStrindex(_)) | None => self.number(EMPTY),
        }
    }

    fn boolean(&mut self, flag: bool) {
        self.number(if flag { TRUE } else { FALSE });
    }

    fn integer(&mut self, integer: i128) {
        if integer.unsigned_abs() <= MAX_SAFE_INTEGER {
            return self.double(integer as f64);
        }
        self.number(BIGINT);
        self.string(&integer.to_string());
    }

    fn double(&mut self, double: f64) {
        self.number(NUMBER);
        self.number(double);
    }
}
