//! Prompts and replies are most of an agent's trace, and the tokeniser spends most of its time on
//! them checking UTF-8 byte by byte. So serde_json unescapes them unchecked, and simdutf8 checks.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, Visitor};

/// A shorter string is not worth the detour.
const SHORT_BYTES: usize = 96;
/// Nor is one with a backslash in every few bytes of this many: the tokeniser unescapes faster.
const SAMPLE_BYTES: usize = 512;
const MOST_BACKSLASHES: usize = SAMPLE_BYTES / 8;

/// The string that `json` begins with and the length of its JSON, if it is long prose and flawless.
#[inline]
pub fn read(json: &[u8]) -> Option<(String, usize)> {
    let head = json.strip_prefix(b"\"")?.get(..SHORT_BYTES)?;
    if memchr::memchr2(b'"', b'\\', head).is_some_and(|at| head[at] == b'"') {
        return None;
    }
    let sample = &json[..json.len().min(SAMPLE_BYTES)];
    if memchr::memchr_iter(b'\\', sample).count() > MOST_BACKSLASHES {
        return None;
    }
    let mut values = serde_json::Deserializer::from_slice(json).into_iter();
    let Checked(text) = values.next()?.ok()?;
    let length = values.byte_offset();
    // A control character means a cut line or zeroed bytes. With no early exit, this vectorises.
    let lowest = json[..length].iter().copied().fold(u8::MAX, u8::min);
    (lowest >= b' ').then_some((text, length))
}

struct Checked(String);

impl<'de> Deserialize<'de> for Checked {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Checker)
    }
}

struct Checker;

impl Visitor<'_> for Checker {
    type Value = Checked;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Checked, E> {
        let text = simdutf8::basic::from_utf8(bytes).map_err(E::custom)?;
        Ok(Checked(text.to_owned()))
    }
}
