//! The memory of one event's values, and the ways to make new ones.

use bumpalo::Bump;
use bumpalo::collections::{CollectIn, Vec};

use super::{Compound, Json, Member};

/// Holds every value made while one event is projected. All are freed together.
pub struct Arena(pub(super) Bump);

impl Arena {
    pub fn new() -> Self {
        Self(Bump::with_capacity(8 << 10))
    }

    pub fn str(&self, text: &str) -> &str {
        self.0.alloc_str(text)
    }

    pub fn array<'a>(&'a self, items: impl IntoIterator<Item = Json<'a>>) -> Json<'a> {
        let items = Vec::from_iter_in(items, &self.0);
        Json::Array(self.compound(items.into_bump_slice(), None))
    }

    /// Converts each item of an array. Gives nothing if it is no array or any item fails.
    pub fn map<'a>(
        &'a self,
        array: Json<'a>,
        convert: impl FnMut(Json<'a>) -> Option<Json<'a>>,
    ) -> Option<Json<'a>> {
        let items = array.as_array()?.iter().copied().map(convert);
        let items = items.collect_in::<Option<Vec<_>>>(&self.0)?;
        Some(Json::Array(self.compound(items.into_bump_slice(), None)))
    }

    /// Absent values are left out. Of two members with one name, the later stays.
    pub fn object<'a>(&'a self, members: impl IntoIterator<Item = Member<'a>>) -> Json<'a> {
        let mut members = Vec::from_iter_in(members, &self.0);
        members.sort_by_key(|(name, _)| *name);
        members.dedup_by(|later, earlier| {
            let is_repeat = later.0 == earlier.0;
            if is_repeat {
                *earlier = *later;
            }
            is_repeat
        });
        members.retain(|(_, value)| value.exists());
        Json::Object(self.compound(members.into_bump_slice(), None))
    }

    /// A copy of an object with these members replaced, or removed where they are absent.
    pub fn with<'a>(
        &'a self,
        object: Json<'a>,
        changes: impl IntoIterator<Item = Member<'a>>,
    ) -> Json<'a> {
        self.object(object.members().iter().copied().chain(changes))
    }

    pub fn without<'a>(&'a self, object: Json<'a>, names: &[&'a str]) -> Json<'a> {
        self.with(object, names.iter().map(|name| (*name, Json::Absent)))
    }

    pub fn only<'a>(&'a self, object: Json<'a>, names: &[&'a str]) -> Json<'a> {
        self.object(names.iter().map(|name| (*name, object.get(name))))
    }

    /// An object that is written with these members first. It serves only to be written.
    pub fn ordered<'a>(&'a self, object: Json<'a>, first: &[&str]) -> Json<'a> {
        let members = self.0.alloc_slice_copy(object.members());
        let rank = |name| first.iter().position(|first| *first == name);
        members.sort_by_key(|(name, _)| rank(*name).unwrap_or(first.len()));
        Json::Object(self.compound(members, None))
    }

    pub(super) fn compound<'a, T>(
        &'a self,
        children: &'a [T],
        canonical: Option<&'a str>,
    ) -> &'a Compound<'a, T> {
        self.0.alloc(Compound {
            children,
            canonical,
        })
    }
}
