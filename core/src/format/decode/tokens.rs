//! ProtoJSON's scalars, lists and objects, over a JSON tokeniser.
//!
//! Only broken JSON is an error. A member of the wrong type is noted as a flaw and skipped, so
//! that it costs neither its span nor its record.

use base64::Engine;
use base64::alphabet::{STANDARD, URL_SAFE};
use base64::engine::general_purpose::{GeneralPurpose, PAD_INDIFFERENT};
use jiter::{Jiter, JiterError, Peek};

use super::member::Member;
use super::{Departure, Departures, long_string, number};
use crate::otlp::Value;

pub enum Stop {
    Syntax(Box<JiterError>),
    TooDeep,
}

impl From<JiterError> for Stop {
    #[cold]
    fn from(error: JiterError) -> Self {
        Self::Syntax(Box::new(error))
    }
}

pub type Step<T = ()> = Result<T, Stop>;

pub struct Tokens<'a> {
    text: &'a [u8],
    /// Where in `text` the tokeniser's own input begins.
    pub start: usize,
    pub json: Jiter<'a>,
    pub departures: Departures,
    pub flaw: Option<String>,
    /// The member being read, to name in a flaw.
    member: Member,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self {
            text,
            start: 0,
            json: Jiter::new(text).with_allow_inf_nan(),
            departures: Departures::default(),
            flaw: None,
            member: Member::Unknown,
        }
    }

    #[cold]
    fn note_flaw(&mut self, expected: &str) {
        let (name, index) = (self.member.name(), self.position());
        self.flaw.get_or_insert_with(|| {
            format!("`{name}` does not hold {expected}, {index} bytes into the record")
        });
    }

    /// Whether the next value is of the wanted type. If not it is skipped; `null` means unset.
    #[inline]
    fn is(&mut self, wanted: Peek, expected: &str) -> Step<bool> {
        let found = self.json.peek()?;
        if found != wanted {
            self.skip_mistyped(found, expected)?;
        }
        Ok(found == wanted)
    }

    #[cold]
    fn skip_mistyped(&mut self, found: Peek, expected: &str) -> Step {
        if found != Peek::Null {
            self.note_flaw(expected);
        }
        self.skip()
    }

    pub fn skip(&mut self) -> Step {
        Ok(self.json.next_skip()?)
    }

    /// Reads an object into a `T`, calling `read` to consume each member's value.
    #[inline]
    pub fn object<T: Default>(
        &mut self,
        read: impl FnMut(&mut Self, &mut T, Member) -> Step,
    ) -> Step<Option<T>> {
        self.object_of([], read)
    }

    /// Like [`Self::object`], but faster for the `usual` members when they are written compactly.
    #[inline(always)]
    pub fn object_of<T: Default, const N: usize>(
        &mut self,
        usual: [Member; N],
        mut read: impl FnMut(&mut Self, &mut T, Member) -> Step,
    ) -> Step<Option<T>> {
        if !self.is(Peek::Object, "an object")? {
            return Ok(None);
        }
        let (mut object, mut punctuation) = (T::default(), b'{');
        while let Some(member) = self.next_member(punctuation, usual)? {
            (self.member, punctuation) = (member, b',');
            if self.json.peek()? != Peek::Null {
                read(self, &mut object, member)?;
                continue;
            }
            // `null` is as if the member were not there. serde_json also writes it for NaN.
            self.json.known_null()?;
            if member == Member::DoubleValue {
                self.departures.insert(Departure::NonFiniteDouble);
            }
        }
        Ok(Some(object))
    }

    /// Consumes `punctuation` and the name after it, or else the end of the object.
    #[inline(always)]
    fn next_member<const N: usize>(
        &mut self,
        punctuation: u8,
        usual: [Member; N],
    ) -> Step<Option<Member>> {
        if let Some(rest) = self.text[self.position()..].strip_prefix(&[punctuation]) {
            for member in usual {
                if rest.starts_with(member.compact().as_bytes()) {
                    self.pass(1 + member.compact().len());
                    return Ok(Some(member));
                }
            }
        }
        let name = if punctuation == b'{' {
            self.json.known_object()?
        } else {
            self.json.next_key()?
        };
        Ok(name.map(|name| recognise(name, &mut self.departures)))
    }

    /// How many bytes have been consumed.
    #[inline]
    pub fn position(&self) -> usize {
        self.start + self.json.current_index()
    }

    /// Moves the tokeniser past bytes that were read without it. It has no other state.
    #[inline]
    fn pass(&mut self, length: usize) {
        self.start = self.position() + length;
        let tape = std::mem::replace(&mut self.json, Jiter::new(&[])).into_tape();
        self.json = Jiter::with_tape(&self.text[self.start..], tape).with_allow_inf_nan();
    }

    /// Sets which member is being read, for one whose name the caller consumed.
    pub fn enter(&mut self, member: Member) {
        self.member = member;
    }

    #[inline]
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Step<Option<T>>) -> Step<Vec<T>> {
        let mut items = Vec::new();
        let member = self.member;
        if self.is(Peek::Array, "an array")? {
            let mut next = self.json.known_array()?;
            while let Some(found) = next {
                self.member = member;
                match read(self)? {
                    Some(item) => items.push(item),
                    None if found == Peek::Null => self.note_flaw("objects only"),
                    None => {}
                }
                next = self.json.array_step()?;
            }
        }
        Ok(items)
    }

    /// Reads a list that holds spans. An empty one is as if it were not there, since writers of
    /// OTLP 0.15 put one under the outdated name. Of two others the later wins, but not in silence.
    pub fn list_into<T: PartialEq>(
        &mut self,
        items: &mut Vec<T>,
        read: impl FnMut(&mut Self) -> Step<Option<T>>,
    ) -> Step {
        let (name, later) = (self.member.name(), self.list(read)?);
        if !later.is_empty() {
            if !items.is_empty() && *items != later {
                let flaw = || format!("`{name}` is repeated, and only the later one counts");
                self.flaw.get_or_insert_with(flaw);
            }
            *items = later;
        }
        Ok(())
    }

    #[inline]
    pub fn string(&mut self) -> Step<String> {
        if !self.is(Peek::String, "a string")? {
            return Ok(String::new());
        }
        Ok(self.json.known_str()?.to_owned())
    }

    /// Passes a string's content, or any other value's JSON text, to `convert`. `null` is `None`.
    #[inline]
    fn spelled<T>(
        &mut self,
        convert: impl FnOnce(&str, Peek, &mut Departures) -> T,
    ) -> Step<Option<T>> {
        let found = self.json.peek()?;
        if found == Peek::String {
            let text = self.json.known_str()?;
            return Ok(Some(convert(text, found, &mut self.departures)));
        }
        let start = self.json.current_index();
        self.json.known_skip(found)?;
        let text = self.json.slice_to_current(start);
        let text = str::from_utf8(text).map_or_else(|_| String::from_utf8_lossy(text), Into::into);
        Ok((found != Peek::Null).then(|| convert(&text, found, &mut self.departures)))
    }

    #[inline]
    fn field<T: Default>(
        &mut self,
        expected: &str,
        convert: impl FnOnce(&str, Peek, &mut Departures) -> Option<T>,
    ) -> Step<T> {
        let value = self.spelled(convert)?;
        if matches!(value, Some(None)) {
            self.note_flaw(expected);
        }
        Ok(value.flatten().unwrap_or_default())
    }

    pub fn count(&mut self) -> Step<u32> {
        self.field("an unsigned 32-bit integer", |text, _, _| {
            number::integer(text)
        })
    }

    pub fn time(&mut self) -> Step<u64> {
        self.field("whole nanoseconds since 1970", wide_integer)
    }

    pub fn enumeration(&mut self, named: fn(&str) -> Option<i32>) -> Step<i32> {
        self.field("an enum's number or name", |text, found, departures| {
            if found == Peek::String {
                departures.insert(Departure::EnumName);
            }
            number::integer(text).or_else(|| named(text))
        })
    }

    pub fn id<const BYTES: usize>(&mut self) -> Step<Vec<u8>> {
        self.field("a string", |text, found, departures| {
            (found == Peek::String).then(|| match const_hex::decode_to_array::<_, BYTES>(text) {
                Ok(id) if text.len() == 2 * BYTES => id.to_vec(),
                _ if text.is_empty() => Vec::new(),
                _ => {
                    departures.insert(Departure::IdSpelling);
                    nonstandard_id(text, BYTES)
                }
            })
        })
    }

    /// Reads the scalar that `member` announces. One that does not fit is kept as its text.
    #[inline]
    pub fn scalar(&mut self, member: Member) -> Step<Option<Value>> {
        if member == Member::StringValue && self.json.peek()? == Peek::String {
            let Some((text, length)) = long_string::read(&self.text[self.position()..]) else {
                return Ok(Some(Value::StringValue(self.json.known_str()?.to_owned())));
            };
            self.pass(length);
            return Ok(Some(Value::StringValue(text)));
        }
        self.spelled(|text, found, departures| {
            let is_quoted = found == Peek::String;
            let value = match member {
                Member::BoolValue => text.parse().ok().map(Value::BoolValue),
                Member::IntValue => wide_integer(text, found, departures).map(Value::IntValue),
                Member::DoubleValue => double(text, is_quoted, departures).map(Value::DoubleValue),
                Member::BytesValue if is_quoted => base64(text).map(Value::BytesValue),
                _ => None,
            };
            if value.is_none() || (member == Member::BoolValue && is_quoted) {
                departures.insert(Departure::MistypedValue);
            }
            value.unwrap_or_else(|| Value::StringValue(text.to_owned()))
        })
    }
}

#[inline]
pub fn recognise(name: &str, departures: &mut Departures) -> Member {
    let nonstandard =
        || Member::nonstandard(name).inspect(|_| departures.insert(Departure::MemberName));
    Member::standard(name)
        .or_else(nonstandard)
        .unwrap_or(Member::Unknown)
}

fn wide_integer<T>(text: &str, found: Peek, departures: &mut Departures) -> Option<T>
where
    T: TryFrom<i128> + std::str::FromStr,
{
    if found.is_num() {
        departures.insert(Departure::BareInteger);
    }
    number::integer(text)
}

fn double(text: &str, is_quoted: bool, departures: &mut Departures) -> Option<f64> {
    let number: f64 = text.parse().ok()?;
    if number.is_finite() || (is_quoted && matches!(text, "NaN" | "Infinity" | "-Infinity")) {
        return Some(number);
    }
    // Digits that overflow do not mean infinity.
    let is_word = !text.contains(|letter: char| letter.is_ascii_digit());
    is_word.then(|| departures.insert(Departure::NonFiniteDouble))?;
    Some(number)
}

fn base64(text: &str) -> Option<Vec<u8>> {
    static ENGINES: [GeneralPurpose; 2] = [
        GeneralPurpose::new(&STANDARD, PAD_INDIFFERENT),
        GeneralPurpose::new(&URL_SAFE, PAD_INDIFFERENT),
    ];
    ENGINES.iter().find_map(|engine| engine.decode(text).ok())
}

/// Hex without its leading zeros or with a prefix or dashes; base64; else the text's own bytes,
/// which still tell one span from another.
fn nonstandard_id(text: &str, bytes: usize) -> Vec<u8> {
    let digits = text.trim_start_matches("0x").replace('-', "");
    let hex = || const_hex::decode(format!("{digits:0>width$}", width = 2 * bytes)).ok();
    let base64 = || base64(text).filter(|id| id.len() == bytes);
    hex().or_else(base64).unwrap_or_else(|| text.into())
}
