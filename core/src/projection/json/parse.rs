//! Builds values from jiter's tokens, noting which parts of the text can be written out unchanged.

use std::cell::OnceCell;
use std::ops::Range;

use jiter::{Jiter, JiterError, JiterErrorType, JiterResult, JsonErrorType, Peek};

use super::numerals::quote_enormous;
use super::{Arena, Escaped, Json, Member};
use crate::format::decode::mend;

/// Deeper values stay text, so that no walk over a value can exhaust the stack.
const MAX_DEPTH: usize = 128;

impl Arena {
    /// Reads JSON as programs write it: with NaN, lone surrogates or invalid UTF-8.
    pub fn parse<'a>(&'a self, bytes: &'a [u8]) -> JiterResult<Json<'a>> {
        let parse = |text| Parser::new(self, text, true).document();
        if let Ok(Ok(value)) = simdutf8::basic::from_utf8(bytes).map(parse) {
            return Ok(value);
        }
        let mut mended = bytes.to_vec();
        if let Some(value) = mend::json(bytes) {
            mended.splice(..value.original_length(value.text.len()), value.text);
        }
        parse(self.str(&quote_enormous(&String::from_utf8_lossy(&mended))))
    }

    /// The value that a string spells, if it is strictly JSON.
    pub fn parse_embedded<'a>(&'a self, text: &'a str) -> Option<Json<'a>> {
        Parser::new(self, text, false).document().ok()
    }

    /// The value that a string spells, else the value itself.
    pub fn unwrap_string<'a>(&'a self, value: Json<'a>) -> Json<'a> {
        let parsed = value.as_str().and_then(|text| self.parse_embedded(text));
        parsed.unwrap_or(value)
    }
}

pub(super) fn unescape<'a>(escaped: &Escaped<'a>) -> &'a str {
    let (quoted, memory) = (escaped.quoted, &escaped.arena.0);
    if !escaped.is_canonical {
        let mut tokens = Jiter::with_tape(quoted.as_bytes(), Vec::with_capacity(quoted.len()));
        return memory.alloc_str(tokens.next_str().expect("the parser checked this string"));
    }
    // Only two-character escapes are left. jiter would spend longer checking the UTF-8 again.
    let mut text = bumpalo::collections::String::with_capacity_in(quoted.len(), memory);
    let mut rest = &quoted[1..quoted.len() - 1];
    while let Some(at) = memchr::memchr(b'\\', rest.as_bytes()) {
        text.push_str(&rest[..at]);
        text.push(match rest.as_bytes()[at + 1] {
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            itself => itself.into(),
        });
        rest = &rest[at + 2..];
    }
    text.push_str(rest);
    text.into_bump_str()
}

/// Whether every escape is the one that we would write. In doubt, no.
fn has_canonical_escapes(quoted: &str) -> bool {
    let bytes = quoted.as_bytes();
    // Without an early exit, the loop is vectorised.
    let is_odd = |(first, second): (&u8, &u8)| (*first == b'\\') & matches!(second, b'u' | b'/');
    let pairs = bytes.iter().zip(&bytes[1..]);
    !pairs.fold(false, |found, pair| found | is_odd(pair))
}

struct Parser<'a> {
    arena: &'a Arena,
    text: &'a str,
    tokens: Jiter<'a>,
    allows_non_finite: bool,
    /// The children of the arrays and objects that are still being read.
    pending: Vec<Member<'a>>,
    /// How many of the bytes read so far we would write the same. A value is canonical if all of
    /// its bytes were counted, so whitespace needs no test of its own.
    canonical_bytes: usize,
    /// No backslash lies between the last string and this index.
    next_backslash: usize,
}

impl<'a> Parser<'a> {
    fn new(arena: &'a Arena, text: &'a str, allows_non_finite: bool) -> Self {
        Self {
            arena,
            text,
            tokens: Jiter::new(text.as_bytes()).with_allow_inf_nan(),
            allows_non_finite,
            pending: Vec::new(),
            canonical_bytes: 0,
            next_backslash: 0,
        }
    }

    fn document(mut self) -> JiterResult<Json<'a>> {
        let first = self.tokens.peek()?;
        if matches!(first, Peek::Object | Peek::Array) {
            self.pending.reserve(24);
        }
        let value = self.value(first, 0)?;
        self.tokens.finish()?;
        Ok(value)
    }

    fn value(&mut self, next: Peek, depth: usize) -> JiterResult<Json<'a>> {
        let start = self.tokens.current_index();
        let literal = match next {
            Peek::String => {
                self.tokens.known_bytes()?;
                return Ok(self.string(start..self.tokens.current_index()));
            }
            Peek::Array | Peek::Object if depth == MAX_DEPTH => {
                self.skip(next)?;
                return Ok(Json::Verbatim(self.text_from(start)));
            }
            Peek::Array => return self.array(depth + 1),
            Peek::Object => return self.object(depth + 1),
            Peek::Null => self.tokens.known_null().map(|()| Json::Null)?,
            Peek::True | Peek::False => Json::Bool(self.tokens.known_bool(next)?),
            _ => return self.number(next),
        };
        self.canonical_bytes += self.tokens.current_index() - start;
        Ok(literal)
    }

    fn string(&mut self, range: Range<usize>) -> Json<'a> {
        if self.next_backslash <= range.start {
            let rest = &self.text.as_bytes()[range.start..];
            self.next_backslash = range.start + memchr::memchr(b'\\', rest).unwrap_or(rest.len());
        }
        if self.next_backslash >= range.end {
            self.canonical_bytes += range.len();
            return Json::Str(&self.text[range.start + 1..range.end - 1]);
        }
        let quoted = &self.text[range];
        let is_canonical = has_canonical_escapes(quoted);
        if is_canonical {
            self.canonical_bytes += quoted.len();
        }
        Json::Escaped(self.arena.0.alloc(Escaped {
            quoted,
            is_canonical,
            decoded: OnceCell::new(),
            arena: self.arena,
        }))
    }

    fn number(&mut self, next: Peek) -> JiterResult<Json<'a>> {
        let index = self.tokens.current_index();
        self.tokens.known_number_bytes(next)?;
        let text = self.text_from(index);
        // No integer holds a negative zero.
        if text != "-0" && text.bytes().all(|byte| matches!(byte, b'-' | b'0'..=b'9')) {
            self.canonical_bytes += text.len();
            return Ok(text.parse().map_or(Json::Verbatim(text), Json::Int));
        }
        let number = text.parse().ok();
        let number = number.filter(|number: &f64| number.is_finite() || self.allows_non_finite);
        let error_type = JiterErrorType::JsonError(JsonErrorType::InvalidNumber);
        let number = number.ok_or(JiterError { error_type, index })?;
        if number.is_finite() && zmij::Buffer::new().format_finite(number) == text {
            self.canonical_bytes += text.len();
        }
        Ok(Json::Float(number))
    }

    fn array(&mut self, depth: usize) -> JiterResult<Json<'a>> {
        let (start, counted) = (self.tokens.current_index(), self.canonical_bytes);
        let first = self.pending.len();
        let mut next = self.tokens.known_array()?;
        while let Some(item) = next {
            let item = self.value(item, depth)?;
            self.pending.push(("", item));
            next = self.tokens.array_step()?;
        }
        let items = self.pending.drain(first..).map(|(_, item)| item);
        let items = self.arena.0.alloc_slice_fill_iter(items);
        self.canonical_bytes += 1 + items.len().max(1);
        let canonical = self.canonical_from(start, counted);
        Ok(Json::Array(self.arena.compound(items, canonical)))
    }

    fn object(&mut self, depth: usize) -> JiterResult<Json<'a>> {
        let (start, counted) = (self.tokens.current_index(), self.canonical_bytes);
        let first = self.pending.len();
        let origin = self.text.as_ptr().addr();
        let with_quotes = |name: &[u8]| {
            let start = name.as_ptr().addr() - origin;
            start - 1..start + name.len() + 1
        };
        let mut next = self.tokens.next_object_bytes()?.map(with_quotes);
        while let Some(name) = next {
            let name = self.string(name).as_str().unwrap_or_default();
            let value = self.tokens.peek()?;
            let value = self.value(value, depth)?;
            self.pending.push((name, value));
            next = self.tokens.next_key_bytes()?.map(with_quotes);
        }
        let members = &self.pending[first..];
        if !members.is_sorted_by(|earlier, later| earlier.0 < later.0) {
            return Ok(self.arena.object(self.pending.drain(first..)));
        }
        let members = self.arena.0.alloc_slice_copy(members);
        self.pending.truncate(first);
        self.canonical_bytes += 1 + (2 * members.len()).max(1);
        let canonical = self.canonical_from(start, counted);
        Ok(Json::Object(self.arena.compound(members, canonical)))
    }

    /// Checks and passes over a value of any depth. jiter's own way has a limit.
    fn skip(&mut self, mut next: Peek) -> JiterResult<()> {
        let tokens = &mut self.tokens;
        let mut open = Vec::new();
        loop {
            let mut has_child = match next {
                Peek::Array => tokens.known_array()?.is_some(),
                Peek::Object => tokens.next_object_bytes()?.is_some(),
                _ => tokens.known_skip(next).map(|()| false)?,
            };
            if has_child {
                open.push(next);
            }
            while !has_child {
                has_child = match open.last() {
                    Some(&Peek::Array) => tokens.array_step()?.is_some(),
                    Some(_) => tokens.next_key_bytes()?.is_some(),
                    None => return Ok(()),
                };
                if !has_child {
                    open.pop();
                }
            }
            next = tokens.peek()?;
        }
    }

    fn text_from(&self, start: usize) -> &'a str {
        &self.text[start..self.tokens.current_index()]
    }

    fn canonical_from(&self, start: usize, counted: usize) -> Option<&'a str> {
        Some(self.text_from(start)).filter(|text| text.len() == self.canonical_bytes - counted)
    }
}
