//! OpenAI's Responses API.

use super::normal::{self, type_of};
use super::shape::Shape::{Array, Count, Flag, Number, Object, ObjectOf, Text};
use super::shape::{CACHED, Shapes, check};
use super::{Finish, OPENAI_RESPONSES, Params, Request, Response, Usage};
use crate::projection::json::{Arena, Json};

const REQUEST: Shapes = &[
    ("background", Flag),
    ("context_management", Array),
    ("include", Array),
    ("instructions", Text),
    ("max_output_tokens", Count),
    ("max_tool_calls", Count),
    ("metadata", Object),
    ("model", Text),
    ("moderation", Object),
    ("parallel_tool_calls", Flag),
    ("previous_response_id", Text),
    ("prompt", Object),
    ("prompt_cache_key", Text),
    ("prompt_cache_options", Object),
    ("prompt_cache_retention", Text),
    ("reasoning", Object),
    ("safety_identifier", Text),
    ("service_tier", Text),
    ("store", Flag),
    ("stream", Flag),
    ("stream_options", Object),
    ("temperature", Number),
    ("text", Object),
    ("top_logprobs", Count),
    ("top_p", Number),
    ("user", Text),
];

const RESPONSE: Shapes = &[
    ("id", Text),
    ("model", Text),
    ("output", Array),
    ("previous_response_id", Text),
    ("service_tier", Text),
    ("status", Text),
    ("store", Flag),
    ("usage", ObjectOf(USAGE)),
];
const USAGE: Shapes = &[
    ("cost_usd", Number),
    ("input_tokens", Count),
    ("input_tokens_details", CACHED),
    ("output_tokens", Count),
    ("output_tokens_details", ObjectOf(REASONING)),
    ("total_tokens", Count),
];
const REASONING: Shapes = &[("reasoning_tokens", Count)];

pub fn request<'a>(arena: &'a Arena, body: Json<'a>) -> Option<Request<'a>> {
    check(body, REQUEST)?;
    let is_codex = is_named(body.get("client_metadata"), "x-codex-installation-id");
    let messages = match body.get("input") {
        text if text.is_str() => arena.array([normal::message(arena, "user", text)]),
        items => arena.map(items, |item| message(arena, item.object()?, is_codex))?,
    };
    Some(Request {
        instructions: body.get("instructions"),
        messages: messages.items(),
        tools: normal::tools(arena, body, tool)?,
        params: Params::new(body, body.get("max_output_tokens"), Json::Absent),
        previous_response_id: body.get("previous_response_id"),
        reasoning: body.get("reasoning"),
        ..Request::of_body(OPENAI_RESPONSES, body)
    })
}

fn is_named(object: Json, member: &str) -> bool {
    object.str(member).is_some_and(|name| !name.is_empty())
}

fn message<'a>(arena: &'a Arena, item: Json<'a>, is_codex: bool) -> Option<Json<'a>> {
    let native = |kind| normal::native_message(arena, OPENAI_RESPONSES, kind, item);
    if let Some(role) = item.str("role") {
        if item.has_only(&["type", "role", "content"]) {
            let content = normal::content(arena, item.get("content"), part)?;
            if matches!(role, "system" | "developer" | "user" | "assistant") {
                return Some(normal::message(arena, role, content));
            }
        }
        return Some(native("message"));
    }
    // Codex names the tool of some results in place of a call.
    let is_codex_result = is_codex
        && item.get("call_id").is_nothing()
        && (is_named(item, "name") && is_named(item, "namespace") && item.has("output"));
    let changes = match type_of(item) {
        "function_call" => {
            item.get("name").string()?;
            let arguments = arena.unwrap_string(item.get("arguments").string()?);
            [("role", "tool_call".into()), ("arguments", arguments)]
        }
        "function_call_output" if !is_codex_result => {
            let output = item.get("output").existing()?;
            [("role", "tool_result".into()), ("output", output)]
        }
        kind => return Some(custom_tool(arena, native(kind))),
    };
    item.get("call_id").string()?;
    check(item, &[("id", Text)])?;
    Some(arena.with(item, changes))
}

/// Turns a native message about a custom tool into a call or a result. Others stay as they are.
pub fn custom_tool<'a>(arena: &'a Arena, message: Json<'a>) -> Json<'a> {
    let item = message.get("value");
    let has = |name| item.get(name).as_non_blank().is_some();
    if message.str("provider") != Some(OPENAI_RESPONSES) || !has("call_id") {
        return message;
    }
    let input = item.get("input");
    match message.str("kind") {
        Some("custom_tool_call") if has("name") && input.is_str() => {
            arena.with(item, [("role", "tool_call".into()), ("arguments", input)])
        }
        Some("custom_tool_call_output") if item.has("output") => {
            arena.with(item, [("role", "tool_result".into())])
        }
        _ => message,
    }
}

fn part<'a>(arena: &'a Arena, part: Json<'a>) -> Option<Json<'a>> {
    let gather = |kind, names| {
        let (value, extras) = (arena.only(part, names), arena.without(part, names));
        normal::part(arena, kind, value, extras)
    };
    Some(match type_of(part) {
        "input_text" | "output_text" => {
            normal::part(arena, "text", part.get("text").string()?, part)
        }
        "refusal" => part.get("refusal").is_str().then_some(part)?,
        "input_image" => gather("image", &["image_url", "file_id", "detail"]),
        "input_file" => gather("file", &["file_data", "file_id", "file_url", "filename"]),
        kind => normal::native(arena, OPENAI_RESPONSES, kind, part),
    })
}

fn tool<'a>(arena: &'a Arena, tool: Json<'a>) -> Option<Json<'a>> {
    let kind = type_of(tool);
    if kind != "function" {
        return Some(normal::native(arena, OPENAI_RESPONSES, kind, tool));
    }
    let (function, extras) = match tool.get("function").object() {
        Some(function) => (function, tool),
        None => (tool, Json::Absent),
    };
    let function = arena.without(function, &["type", "function"]);
    normal::function_tool(arena, function, extras)
}

pub fn response<'a>(arena: &'a Arena, body: Json<'a>) -> Option<Response<'a>> {
    check(body, RESPONSE)?;
    let (output, usage) = (body.get("output").items(), body.get("usage"));
    let blocks = output.iter().flat_map(|item| match type_of(*item) {
        "message" => item.get("content").items(),
        _ => std::slice::from_ref(item),
    });
    let blocks = blocks.filter(|block| type_of(**block) == "output_text");
    let text = normal::lines(arena, blocks.map(|block| block.get("text")));
    let summary = is_named(body, "output_text").then(|| body.get("output_text"));
    let calls = output.iter().filter_map(|item| {
        let arguments = match type_of(*item) {
            "function_call" => normal::arguments(arena, item.get("arguments")),
            "custom_tool_call" => {
                item.get("call_id").as_non_blank()?;
                item.get("name").as_non_blank()?;
                item.get("input").string()?
            }
            _ => return None,
        };
        let (id, name) = (item.get("call_id"), item.get("name"));
        Some(normal::call(arena, id, name, arguments))
    });
    let reason = body.get("incomplete_details").str("reason");
    let finish = body.str("status").map(|status| match (status, reason) {
        ("completed", _) => Finish::Complete,
        ("incomplete", Some("max_output_tokens")) => Finish::Length,
        ("incomplete", Some("content_filter")) => Finish::ContentFilter,
        ("incomplete", Some(other)) | (other, _) => Finish::Other(other),
    });
    let reasoning = usage.get("output_tokens_details").get("reasoning_tokens");
    Some(Response {
        message: text.or(summary.into()),
        calls: arena.array(calls).items(),
        finish,
        usage: Usage::including_cache(
            usage,
            ["input_tokens", "output_tokens", "total_tokens"],
            ["input_tokens_details", "cached_tokens"],
        ),
        reasoning_tokens: reasoning.as_u64(),
        ..Response::of_body(OPENAI_RESPONSES, body)
    })
}
