//! The JSON types that an API gives its members. A payload that breaks them is not decoded.

use crate::projection::json::Json;

pub type Shapes = &'static [(&'static str, Shape)];

pub enum Shape {
    Text,
    Flag,
    /// A non-negative integer.
    Count,
    Integer,
    Number,
    Array,
    ArrayOf(&'static Shape),
    Object,
    ObjectOf(Shapes),
}

pub const TEXTS: Shape = Shape::ArrayOf(&Shape::Text);
pub const CACHED: Shape = Shape::ObjectOf(&[("cached_tokens", Shape::Count)]);

impl Shape {
    fn fits(&self, value: Json) -> bool {
        match self {
            Self::Text => value.is_str(),
            Self::Flag => matches!(value, Json::Bool(_)),
            Self::Count => value.as_u64().is_some(),
            Self::Integer => value.as_i64().is_some(),
            Self::Number => value.as_f64().is_some(),
            Self::Array => value.is_array(),
            Self::ArrayOf(shape) => {
                value.is_array() && value.items().iter().all(|item| shape.fits(*item))
            }
            Self::Object => value.is_object(),
            Self::ObjectOf(shapes) => check(value, shapes).is_some(),
        }
    }
}

/// Passes an object whose listed members are absent, null or of their shape.
pub fn check(object: Json, shapes: Shapes) -> Option<()> {
    check_unless(object, shapes, Json::is_nothing)
}

/// The same, except that null does not pass.
pub fn check_without_nulls(object: Json, shapes: Shapes) -> Option<()> {
    check_unless(object, shapes, |value| !value.exists())
}

fn check_unless<'a>(object: Json<'a>, shapes: Shapes, exempt: fn(Json<'a>) -> bool) -> Option<()> {
    let fits = |(name, shape): &(&str, Shape)| {
        let value = object.get(name);
        exempt(value) || shape.fits(value)
    };
    require(object.is_object() && shapes.iter().all(fits))
}

/// Lets `?` give up on a payload.
pub fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
