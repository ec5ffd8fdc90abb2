//! JSON records: one per line, pretty-printed, back to back, or in arrays.

use memchr::{memchr_iter, memchr2_iter, memmem, memrchr_iter};

use super::block::Entries;
use super::{Departure, Place};
use crate::format::decode::{BOM, Decoded, Fault, json_document, past_limit};
use crate::format::{MAX_INPUT_BYTES, MAX_RECORD_BYTES};

/// How a compact record begins. With its bare quotes, it cannot stand inside a string.
const OPENING: &[u8] = br#"{"resourceSpans""#;
/// How many bytes it takes to recognise a boundary.
pub const LOOKAHEAD: usize = OPENING.len();
/// Up to here, waiting for a line break is cheaper than searching the line for records.
const USUAL_LINE_BYTES: usize = 2 * MAX_RECORD_BYTES;

/// The last offset past `from` where a top-level value begins.
///
/// No tokenising is needed: only at the top level can a value follow another with no punctuation
/// between them, and no string holds a line break.
pub fn last_boundary(text: &[u8], from: usize) -> Option<usize> {
    let is_boundary = |at: &usize| {
        text.get(*at)
            .is_some_and(|next| !next.is_ascii_whitespace() && !b",:]}".contains(next))
            && text[..*at]
                .trim_ascii_end()
                .last()
                .is_some_and(|previous| !b",:[{".contains(previous))
    };
    let mut lines = memrchr_iter(b'\n', &text[from..]).map(|at| from + at + 1);
    let opening = || {
        let from = if from <= USUAL_LINE_BYTES { 0 } else { from };
        let openings = memmem::find_iter(&text[from..], OPENING).map(|at| from + at);
        openings.filter(is_boundary).last()
    };
    let is_long = text.len() > USUAL_LINE_BYTES;
    (lines.find(is_boundary)).or_else(|| is_long.then(opening)?)
}

/// The place that lies `passed` further on.
pub fn advanced(place: &Place, passed: &[u8]) -> Place {
    Place {
        path: place.path.clone(),
        line: place
            .line
            .map(|line| line + memchr_iter(b'\n', passed).count() as u64),
        offset: place.offset + passed.len() as u64,
    }
}

/// Where a record may begin after the damaged one that `text` begins with.
fn next_start(text: &[u8]) -> usize {
    let is_start =
        |at: &usize| *at > 0 && (text[at - 1] == b'\n' || text[*at..].starts_with(OPENING));
    memchr2_iter(b'{', b'[', text)
        .find(is_start)
        .unwrap_or(text.len())
}

pub fn decode<T>(text: &[u8], place: Place, is_last: bool, entries: &mut Entries<T>) {
    let mut values = Values {
        rest: text,
        place,
        is_last,
        in_array: false,
        gathered: None,
        unclosed: None,
        has_bom: false,
        doubted: 0,
    };
    while !values.rest.is_empty() {
        let length = values.step(entries);
        let (passed, rest) = values.rest.split_at(length);
        values.place = advanced(&values.place, passed);
        values.rest = rest;
    }
    values.deliver(entries);
    if let Some(place) = values.unclosed {
        let length = values.place.offset - place.offset;
        if is_last {
            entries.torn(place, length as usize);
        } else {
            entries.fault(Fault::Cut, place);
        }
    }
}

struct Values<'a> {
    rest: &'a [u8],
    place: Place,
    /// Whether the file ends where `rest` does.
    is_last: bool,
    in_array: bool,
    /// The requests of the open array, which is one record.
    gathered: Option<(Decoded, Place)>,
    /// Where an array began that has neither ended nor been reported as damaged.
    unclosed: Option<Place>,
    has_bom: bool,
    /// A failed record was read up to this offset. Records before it get only their own line, so
    /// that many open brackets cannot have the same text read again and again.
    doubted: u64,
}

impl Values<'_> {
    /// Takes white space, punctuation or a value, and returns its length.
    fn step<T>(&mut self, entries: &mut Entries<T>) -> usize {
        let opens_array =
            |rest: &[u8]| matches!(rest.trim_ascii_start().first(), Some(b'{' | b']') | None);
        match self.rest {
            [first, ..] if first.is_ascii_whitespace() => {
                return self.rest.len() - self.rest.trim_ascii_start().len();
            }
            rest if rest.starts_with(BOM) => {
                self.has_bom = true;
                return BOM.len();
            }
            [b'[', rest @ ..] if opens_array(rest) => {
                self.deliver(entries);
                self.in_array = true;
                if let Some(earlier) = self.unclosed.replace(self.place.clone()) {
                    entries.fault(Fault::Cut, earlier);
                }
                entries.empty();
            }
            [b',', ..] if self.in_array => {}
            [b']', ..] if self.in_array => {
                self.deliver(entries);
                (self.in_array, self.unclosed) = (false, None);
            }
            _ => return self.value(entries),
        }
        1
    }

    fn deliver<T>(&mut self, entries: &mut Entries<T>) {
        if let Some((decoded, place)) = self.gathered.take() {
            entries.record(decoded, place);
        }
    }

    fn value<T>(&mut self, entries: &mut Entries<T>) -> usize {
        let place = self.place.clone();
        let end = if place.offset < self.doubted {
            next_start(self.rest)
        } else {
            self.rest.len()
        };
        let (outcome, length) = json_document(&self.rest[..end]);
        match outcome {
            _ if length > MAX_INPUT_BYTES => {
                entries.fault(Fault::Foreign(past_limit("the record")), place)
            }
            Ok(_) if !self.rest[..length].contains(&b'"') => entries.empty(),
            Ok(mut decoded) => {
                if self.in_array {
                    decoded.departures.insert(Departure::Wrapper);
                }
                if std::mem::take(&mut self.has_bom) {
                    decoded.departures.insert(Departure::ByteOrderMark);
                }
                match &mut self.gathered {
                    Some((earlier, _)) => earlier.append(decoded),
                    none => *none = Some((decoded, place)),
                }
                if !self.in_array {
                    self.deliver(entries);
                }
            }
            Err(fault @ (Fault::OtherSignal(_) | Fault::Unrelated(_))) => {
                entries.fault(fault, place)
            }
            Err(fault) => {
                self.doubted = self.doubted.max(place.offset + length as u64);
                self.unclosed = None;
                self.deliver(entries);
                let length = next_start(self.rest);
                let ends_file = self.is_last && length == self.rest.len();
                let is_zeroed = self.rest.ends_with(&[0])
                    && !matches!(fault, Fault::Foreign(_) if place.offset == 0);
                if ends_file && (matches!(fault, Fault::Cut) || is_zeroed) {
                    entries.torn(place, length);
                } else {
                    entries.fault(fault, place);
                }
                return length;
            }
        }
        length
    }
}
