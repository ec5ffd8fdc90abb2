//! The ways in which readable input departs from the OTLP specification.

use serde::Serialize;

/// Something that spansink reads but an OTLP writer should not write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "`description` documents each")]
pub enum Departure {
    ByteOrderMark,
    Wrapper,
    MemberName,
    IdSpelling,
    EnumName,
    BareInteger,
    NonFiniteDouble,
    MistypedValue,
    InvalidText,
    InvalidId,
    UnknownEnum,
    RepeatedKey,
    StringIndex,
    EndsBeforeStart,
}

impl Departure {
    const ALL: [Self; 14] = [
        Self::ByteOrderMark,
        Self::Wrapper,
        Self::MemberName,
        Self::IdSpelling,
        Self::EnumName,
        Self::BareInteger,
        Self::NonFiniteDouble,
        Self::MistypedValue,
        Self::InvalidText,
        Self::InvalidId,
        Self::UnknownEnum,
        Self::RepeatedKey,
        Self::StringIndex,
        Self::EndsBeforeStart,
    ];

    /// What was found, and what the specification asks for.
    pub fn description(self) -> &'static str {
        match self {
            Self::ByteOrderMark => "the text begins with a byte order mark",
            Self::Wrapper => "the top-level value is not an object with `resourceSpans`",
            Self::MemberName => "a member's name is snake_case or outdated",
            Self::IdSpelling => "an id is not hex of its full length",
            Self::EnumName => "an enum is written as a string, not an integer",
            Self::BareInteger => "a 64-bit integer is written as a number, not a string",
            Self::NonFiniteDouble => "a double is null, or a misspelt or unquoted NaN or Infinity",
            Self::MistypedValue => "an attribute's value does not fit its type",
            Self::InvalidText => "a string has invalid UTF-8 or a lone surrogate",
            Self::InvalidId => "an id is empty, all zeros or of the wrong length",
            Self::UnknownEnum => "a span kind or status code is not a defined one",
            Self::RepeatedKey => "an attribute key is repeated",
            Self::StringIndex => "an attribute uses a string index, which only profiles have",
            Self::EndsBeforeStart => "a span ends before it starts",
        }
    }
}

/// A set of [`Departure`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Departures(u16);

impl Departures {
    pub(crate) fn insert(&mut self, departure: Departure) {
        self.0 |= 1 << departure as u16;
    }

    /// The members of the set.
    pub fn iter(self) -> impl Iterator<Item = Departure> {
        Departure::ALL
            .into_iter()
            .filter(move |departure| self.0 & (1 << *departure as u16) != 0)
    }
}
