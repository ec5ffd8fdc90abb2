//! Pieces of the normalised form that several decoders build.

use super::shape::Shape::{Flag, Text};
use super::shape::check;
use crate::projection::json::{Arena, Json};

/// Converts one part or tool of an API. Gives nothing if it is malformed.
pub type Decoder<'a> = fn(&'a Arena, Json<'a>) -> Option<Json<'a>>;

/// A string, or an array of parts.
pub fn content<'a>(arena: &'a Arena, content: Json<'a>, part: Decoder<'a>) -> Option<Json<'a>> {
    let parts = || arena.map(content, |item| part(arena, item.object()?));
    content.string().or_else(parts)
}

pub fn tools<'a>(arena: &'a Arena, body: Json<'a>, tool: Decoder<'a>) -> Option<&'a [Json<'a>]> {
    let Some(tools) = body.get("tools").existing() else {
        return Some(&[]);
    };
    Some(
        arena
            .map(tools, |item| tool(arena, item.object()?))?
            .items(),
    )
}

pub fn message<'a>(arena: &'a Arena, role: &'a str, content: Json<'a>) -> Json<'a> {
    arena.object([("content", content), ("role", role.into())])
}

/// A part or tool that has no normalised form.
pub fn native<'a>(arena: &'a Arena, provider: &'a str, kind: &'a str, value: Json<'a>) -> Json<'a> {
    arena.object([
        ("kind", kind.into()),
        ("provider", provider.into()),
        ("type", "provider_native".into()),
        ("value", value),
    ])
}

pub fn native_message<'a>(arena: &'a Arena, api: &'a str, kind: &'a str, of: Json<'a>) -> Json<'a> {
    let role = ("role", "provider_native".into());
    arena.with(native(arena, api, kind, of), [role])
}

pub fn type_of<'a>(value: Json<'a>) -> &'a str {
    value.str("type").unwrap_or("unknown")
}

/// A part whose `kind` member holds `value`. The members of `extras` stay beside it.
pub fn part<'a>(arena: &'a Arena, kind: &'a str, value: Json<'a>, extras: Json<'a>) -> Json<'a> {
    arena.with(extras, [(kind, value), ("type", kind.into())])
}

pub fn function_tool<'a>(
    arena: &'a Arena,
    function: Json<'a>,
    extras: Json<'a>,
) -> Option<Json<'a>> {
    function.get("name").string()?;
    check(function, &[("description", Text), ("strict", Flag)])?;
    let optional = ["description", "strict"].map(|name| (name, function.get(name).non_null()));
    let function = arena.with(function, optional);
    Some(part(arena, "function", function, extras))
}

/// A call in a response. A missing id or name is empty.
pub fn call<'a>(arena: &'a Arena, id: Json<'a>, name: Json<'a>, arguments: Json<'a>) -> Json<'a> {
    let text = |value: Json<'a>| value.string().unwrap_or("".into());
    arena.object([
        ("arguments", arguments),
        ("id", text(id)),
        ("name", text(name)),
    ])
}

/// A call in the form that an assistant's message holds.
pub fn chat_call<'a>(arena: &'a Arena, call: Json<'a>) -> Json<'a> {
    let function = arena.only(call, &["name", "arguments"]);
    arena.object([("function", function), ("id", call.get("id"))])
}

/// Arguments that OpenAI sends as a string.
pub fn arguments<'a>(arena: &'a Arena, arguments: Json<'a>) -> Json<'a> {
    let parsed = arguments.string().map(|text| arena.unwrap_string(text));
    parsed.unwrap_or_else(|| arena.object([]))
}

/// Strings joined by a newline; absent if there are none.
pub fn lines<'a>(arena: &'a Arena, lines: impl IntoIterator<Item = Json<'a>>) -> Json<'a> {
    let lines = arena.array(lines.into_iter().filter(|line| line.is_str()));
    match lines.items() {
        [] => Json::Absent,
        [line] => *line,
        lines => {
            let lines: Vec<_> = lines.iter().filter_map(|line| line.as_str()).collect();
            arena.str(&lines.join("\n")).into()
        }
    }
}

/// The parts of a user's message that holds tool results and nothing else.
pub fn tool_results<'a>(message: Json<'a>) -> Option<&'a [Json<'a>]> {
    let parts = message.get("content").items();
    let are_results = parts.iter().all(|part| type_of(*part) == "tool_result");
    (message.str("role") == Some("user") && !parts.is_empty() && are_results).then_some(parts)
}
