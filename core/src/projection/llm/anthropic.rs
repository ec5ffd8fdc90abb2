//! Anthropic's Messages API.

use super::normal::{self, type_of};
use super::shape::Shape::{ArrayOf, Count, Flag, Number, Object, ObjectOf, Text};
use super::shape::{Shapes, TEXTS, check, require};
use super::{ANTHROPIC, Finish, Params, Request, Response, Usage};
use crate::projection::json::{Arena, Json};

const REQUEST: Shapes = &[
    ("anthropic-user-profile-id", Text),
    ("cache_control", Object),
    ("container", Text),
    ("inference_geo", Text),
    ("max_tokens", Count),
    ("metadata", Object),
    ("model", Text),
    ("output_config", Object),
    ("service_tier", Text),
    ("stop_sequences", TEXTS),
    ("stream", Flag),
    ("temperature", Number),
    ("thinking", Object),
    ("top_k", Count),
    ("top_p", Number),
];

const RESPONSE: Shapes = &[
    ("id", Text),
    ("model", Text),
    ("role", Text),
    ("service_tier", Text),
    ("stop_reason", Text),
    ("stop_sequence", Text),
    ("usage", ObjectOf(COUNTS)),
    ("usage", ObjectOf(USAGE)),
];
const USAGE: Shapes = &[
    ("cost_usd", Number),
    ("iterations", ArrayOf(&ObjectOf(COUNTS))),
    ("iterations", ArrayOf(&ObjectOf(&[("model", Text)]))),
];
const COUNTS: Shapes = &[
    ("cache_creation_input_tokens", Count),
    ("cache_read_input_tokens", Count),
    ("input_tokens", Count),
    ("output_tokens", Count),
];

pub fn request<'a>(arena: &'a Arena, body: Json<'a>) -> Option<Request<'a>> {
    check(body, REQUEST)?;
    let instructions = match body.get("system") {
        Json::Absent => Json::Absent,
        system => normal::content(arena, system, part)?,
    };
    let messages = arena.map(body.get("messages"), |item| message(arena, item))?;
    Some(Request {
        instructions,
        messages: messages.items(),
        tools: normal::tools(arena, body, tool)?,
        params: Params::new(body, body.get("max_tokens"), body.get("stop_sequences")),
        ..Request::of_body(ANTHROPIC, body)
    })
}

fn message<'a>(arena: &'a Arena, message: Json<'a>) -> Option<Json<'a>> {
    let (role, content) = (message.str("role")?, message.get("content").existing()?);
    if message.has_only(&["role", "content"]) {
        let content = normal::content(arena, content, part)?;
        if matches!(role, "user" | "assistant" | "system") {
            return Some(normal::message(arena, role, content));
        }
    }
    Some(normal::native_message(arena, ANTHROPIC, role, message))
}

fn part<'a>(arena: &'a Arena, part: Json<'a>) -> Option<Json<'a>> {
    let wrap = |kind| normal::part(arena, kind, arena.without(part, &["type"]), Json::Absent);
    let has_text = |name| part.get(name).is_str();
    match type_of(part) {
        "text" => has_text("text").then_some(part),
        "image" => Some(wrap("image")),
        "document" => Some(wrap("file")),
        "tool_use" => (has_text("id") && has_text("name") && part.has("input")).then_some(part),
        "tool_result" => {
            require(has_text("tool_use_id") && part.has("content"))?;
            check(part, &[("is_error", Flag)]).map(|()| part)
        }
        kind => Some(normal::native(arena, ANTHROPIC, kind, part)),
    }
}

fn tool<'a>(arena: &'a Arena, tool: Json<'a>) -> Option<Json<'a>> {
    if tool.has("type") || !tool.has("name") || !tool.has("input_schema") {
        return Some(normal::native(arena, ANTHROPIC, type_of(tool), tool));
    }
    let function = arena.only(tool, &["name", "description", "strict"]);
    let function = arena.with(function, [("parameters", tool.get("input_schema"))]);
    let extras = arena.without(tool, &["name", "description", "strict", "input_schema"]);
    normal::function_tool(arena, function, extras)
}

pub fn response<'a>(arena: &'a Arena, body: Json<'a>) -> Option<Response<'a>> {
    check(body, RESPONSE)?;
    let blocks = body.get("content").items();
    let blocks = |kind| blocks.iter().filter(move |block| type_of(**block) == kind);
    let calls = blocks("tool_use").filter_map(|block| {
        let (id, name) = (block.get("id").string()?, block.get("name").string()?);
        let input = block.get("input").existing()?;
        Some(normal::call(arena, id, name, input))
    });
    let finish = body.str("stop_reason").map(|reason| match reason {
        "end_turn" => Finish::Complete,
        "max_tokens" => Finish::Length,
        "tool_use" => Finish::ToolUse,
        "refusal" => Finish::ContentFilter,
        other => Finish::Other(other),
    });
    Some(Response {
        message: normal::lines(arena, blocks("text").map(|block| block.get("text"))),
        calls: arena.array(calls).items(),
        finish,
        usage: usage(body.get("usage")),
        ..Response::of_body(ANTHROPIC, body)
    })
}

pub fn usage(usage: Json) -> Usage {
    let count = |name| {
        let iterations = usage.get("iterations").items().iter();
        let counts = iterations.filter_map(|iteration| iteration.get(name).as_u64());
        counts
            .reduce(u64::saturating_add)
            .or(usage.get(name).as_u64())
    };
    let (prompt, completion) = (count("input_tokens"), count("output_tokens"));
    Usage {
        prompt,
        completion,
        total: prompt.and_then(|prompt| prompt.checked_add(completion?)),
        cache_read: count("cache_read_input_tokens"),
        cache_write: count("cache_creation_input_tokens"),
        uncached: prompt,
    }
}
