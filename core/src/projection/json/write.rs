//! JSON text as Relay writes it: compact, sorted, with the fewest escapes and the shortest floats.

use std::borrow::Cow;

use super::Json;

impl<'a> Json<'a> {
    /// The value as JSON text. Nothing if it is absent.
    pub fn text(self) -> Option<Cow<'a, str>> {
        self.existing()?.source().map(Cow::from).or_else(|| {
            let mut text = String::with_capacity(self.rough_length());
            self.write(&mut text);
            Some(text.into())
        })
    }

    /// The text that was read, if it needs no change.
    fn source(self) -> Option<&'a str> {
        match self {
            Self::Verbatim(text) => Some(text),
            Self::Escaped(text) => text.is_canonical.then_some(text.quoted),
            Self::Array(array) => array.canonical,
            Self::Object(object) => object.canonical,
            _ => None,
        }
    }

    fn rough_length(self) -> usize {
        match (self.source(), self) {
            (Some(text), _) | (_, Self::Str(text)) => text.len() + 3,
            (_, Self::Escaped(text)) => text.quoted.len() + 1,
            _ => {
                let items = self.items().iter().map(|item| item.rough_length());
                let members = self.members().iter();
                let members = members.map(|(name, value)| name.len() + 3 + value.rough_length());
                8 + items.chain(members).sum::<usize>()
            }
        }
    }

    fn write(self, out: &mut String) {
        if let Some(text) = self.source() {
            return out.push_str(text);
        }
        match self {
            Self::Bool(value) => out.push_str(if value { "true" } else { "false" }),
            Self::Int(number) => out.push_str(itoa::Buffer::new().format(number)),
            // JSON has no such numbers, so they get the strings that OTLP gives them.
            Self::Float(number) if number.is_nan() => out.push_str("\"NaN\""),
            Self::Float(f64::INFINITY) => out.push_str("\"Infinity\""),
            Self::Float(f64::NEG_INFINITY) => out.push_str("\"-Infinity\""),
            Self::Float(number) => out.push_str(zmij::Buffer::new().format_finite(number)),
            Self::Array(array) => {
                out.push('[');
                for (index, item) in array.children.iter().enumerate() {
                    out.extend((index > 0).then_some(','));
                    item.write(out);
                }
                out.push(']');
            }
            Self::Object(object) => {
                out.push('{');
                for (index, (name, value)) in object.children.iter().enumerate() {
                    out.extend((index > 0).then_some(','));
                    write_string(name, out);
                    out.push(':');
                    value.write(out);
                }
                out.push('}');
            }
            _ => match self.as_str() {
                Some(text) => write_string(text, out),
                None => out.push_str("null"),
            },
        }
    }
}

fn write_string(text: &str, out: &mut String) {
    let needs_escape = |byte| matches!(byte, ..b' ' | b'"' | b'\\');
    if text
        .bytes()
        .fold(false, |found, byte| found | needs_escape(byte))
    {
        out.push_str(&json_escape_simd::escape(text));
    } else {
        out.push('"');
        out.push_str(text);
        out.push('"');
    }
}
