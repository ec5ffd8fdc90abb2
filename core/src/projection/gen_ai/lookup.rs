//! Finds a fact wherever an application may have put it.

use std::borrow::Cow;

use crate::projection::attributes::Attributes;
use crate::projection::event::Event;
use crate::projection::json::Json;

/// The key of an attribute, followed by its aliases.
pub type Names = &'static [&'static str];

/// The first value that `read` accepts: in the profile, then the metadata, then the data.
pub fn find<'a, T>(event: &Event<'a>, names: Names, read: fn(Json<'a>) -> Option<T>) -> Option<T> {
    let search = |object: Json<'a>, nested: [Json<'a>; 3]| {
        object.members().first()?;
        names.iter().find_map(|name| {
            let mut places = [object].into_iter().chain(nested);
            read(places.find_map(|place| place.get(name).existing())?)
        })
    };
    let search_within = |object: Json<'a>| {
        search(
            object,
            ["usage", "request", "response"].map(|name| object.get(name)),
        )
    };
    search(event.profile, Default::default())
        .or_else(|| search_within(event.metadata))
        .or_else(|| search_within(event.data))
}

/// A string, or a number or boolean as text.
pub fn text<'a>(event: &Event<'a>, names: Names) -> Option<Cow<'a, str>> {
    find(event, names, |value| match value {
        Json::Null | Json::Array(_) | Json::Object(_) => None,
        _ => value.str_or_text(),
    })
}

pub fn non_blank<'a>(event: &Event<'a>, names: Names) -> Option<&'a str> {
    find(event, names, Json::as_non_blank)
}

pub fn integer(event: &Event, names: Names) -> Option<i64> {
    find(event, names, Json::as_i64)
}

pub fn put_text(event: &Event, names: Names, out: &mut Attributes) {
    out.put(names[0], text(event, names));
}

pub fn put_non_blank(event: &Event, names: Names, out: &mut Attributes) {
    out.put(names[0], non_blank(event, names));
}

pub fn put_integer(event: &Event, names: Names, out: &mut Attributes) {
    out.put(names[0], integer(event, names));
}
