//! JSON values that borrow from the text they were read from.
//!
//! Projections mostly copy parts of an event out as JSON text, so a value remembers its source when
//! that is already in the form to be written, and a string is unescaped only if someone reads it.

mod arena;
mod numerals;
mod parse;
#[cfg(test)]
mod tests;
mod write;

use std::borrow::Cow;
use std::cell::OnceCell;

pub use arena::Arena;

/// One name and value of an object.
pub type Member<'a> = (&'a str, Json<'a>);

/// A JSON value, or the lack of one. Asking for what is not there gives [`Json::Absent`].
#[derive(Clone, Copy, Default)]
pub enum Json<'a> {
    #[default]
    Absent,
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// An integer beyond `i64`, or a value nested too deeply to take apart.
    Verbatim(&'a str),
    Str(&'a str),
    Escaped(&'a Escaped<'a>),
    Array(&'a Compound<'a, Json<'a>>),
    /// Sorted by name, without repeats.
    Object(&'a Compound<'a, Member<'a>>),
}

/// A string whose source holds escapes.
pub struct Escaped<'a> {
    quoted: &'a str,
    is_canonical: bool,
    decoded: OnceCell<&'a str>,
    arena: &'a Arena,
}

/// The inside of an array or object.
pub struct Compound<'a, T> {
    children: &'a [T],
    canonical: Option<&'a str>,
}

impl<'a> Json<'a> {
    #[inline]
    pub fn get(self, name: &str) -> Self {
        let members = self.members();
        // Short lists are quicker to scan, because most names differ in length.
        let index = if members.len() <= 16 {
            members.iter().position(|(key, _)| *key == name)
        } else {
            search(members, name)
        };
        index.map_or(Self::Absent, |index| members[index].1)
    }

    /// Whether the member exists, even as null.
    pub fn has(self, name: &str) -> bool {
        self.get(name).exists()
    }

    pub fn has_only(self, names: &[&str]) -> bool {
        self.members().iter().all(|(key, _)| names.contains(key))
    }

    /// The first of these members that exists.
    pub fn first_of(self, names: &[&str]) -> Self {
        let found = names.iter().find_map(|name| self.get(name).existing());
        found.unwrap_or_default()
    }

    /// The member, if it is a string.
    pub fn str(self, name: &str) -> Option<&'a str> {
        self.get(name).as_str()
    }

    #[inline]
    pub fn members(self) -> &'a [Member<'a>] {
        match self {
            Self::Object(object) => object.children,
            _ => &[],
        }
    }

    pub fn items(self) -> &'a [Self] {
        self.as_array().unwrap_or_default()
    }

    pub fn first(self) -> Self {
        self.items().first().copied().unwrap_or_default()
    }

    pub fn exists(self) -> bool {
        !matches!(self, Self::Absent)
    }

    pub fn existing(self) -> Option<Self> {
        self.exists().then_some(self)
    }

    /// Whether it is null or absent.
    pub fn is_nothing(self) -> bool {
        matches!(self, Self::Absent | Self::Null)
    }

    /// Itself, unless it is null or absent.
    pub fn or(self, other: Self) -> Self {
        if self.is_nothing() { other } else { self }
    }

    /// Itself, with null turned into absent.
    pub fn non_null(self) -> Self {
        self.or(Self::Absent)
    }

    pub fn is_true(self) -> bool {
        matches!(self, Self::Bool(true))
    }

    pub fn is_str(self) -> bool {
        matches!(self, Self::Str(_) | Self::Escaped(_))
    }

    pub fn is_array(self) -> bool {
        matches!(self, Self::Array(_))
    }

    pub fn is_object(self) -> bool {
        matches!(self, Self::Object(_))
    }

    /// Itself if it is a string, which stays escaped.
    pub fn string(self) -> Option<Self> {
        self.is_str().then_some(self)
    }

    pub fn object(self) -> Option<Self> {
        self.is_object().then_some(self)
    }

    pub fn as_array(self) -> Option<&'a [Self]> {
        match self {
            Self::Array(array) => Some(array.children),
            _ => None,
        }
    }

    pub fn as_str(self) -> Option<&'a str> {
        match self {
            Self::Str(text) => Some(text),
            Self::Escaped(text) => {
                let decode = || parse::unescape(text);
                Some(text.decoded.get_or_init(decode))
            }
            _ => None,
        }
    }

    /// A string with more than whitespace in it.
    pub fn as_non_blank(self) -> Option<&'a str> {
        self.as_str().filter(|text| !text.trim().is_empty())
    }

    pub fn as_i64(self) -> Option<i64> {
        match self {
            Self::Int(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_u64(self) -> Option<u64> {
        match self {
            Self::Int(number) => number.try_into().ok(),
            Self::Verbatim(digits) => digits.parse().ok(),
            _ => None,
        }
    }

    pub fn as_f64(self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            Self::Verbatim(digits) => digits.parse().ok(),
            _ => None,
        }
    }

    /// A string as it is, and any other value as JSON text.
    pub fn str_or_text(self) -> Option<Cow<'a, str>> {
        self.as_str().map(Cow::from).or_else(|| self.text())
    }
}

#[cold]
fn search(members: &[Member], name: &str) -> Option<usize> {
    members.binary_search_by_key(&name, |(key, _)| key).ok()
}

impl<'a> From<&'a str> for Json<'a> {
    fn from(text: &'a str) -> Self {
        Self::Str(text)
    }
}

impl From<f64> for Json<'_> {
    fn from(number: f64) -> Self {
        Self::Float(number)
    }
}

impl<'a, T: Into<Json<'a>>> From<Option<T>> for Json<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Absent, Into::into)
    }
}
