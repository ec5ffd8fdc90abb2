//! OpenAI's Chat Completions API.

use super::normal::{self, type_of};
use super::shape::Shape::{Array, ArrayOf, Count, Flag, Integer, Number, Object, ObjectOf, Text};
use super::shape::{CACHED, Shapes, TEXTS, check};
use super::{Finish, OPENAI_CHAT, Params, Request, Response, Usage};
use crate::projection::json::{Arena, Json};

const REQUEST: Shapes = &[
    ("audio", Object),
    ("frequency_penalty", Number),
    ("functions", Array),
    ("logit_bias", Object),
    ("logprobs", Flag),
    ("max_completion_tokens", Count),
    ("max_tokens", Count),
    ("metadata", Object),
    ("modalities", TEXTS),
    ("model", Text),
    ("moderation", Object),
    ("n", Count),
    ("parallel_tool_calls", Flag),
    ("prediction", Object),
    ("presence_penalty", Number),
    ("prompt_cache_key", Text),
    ("prompt_cache_options", Object),
    ("prompt_cache_retention", Text),
    ("reasoning_effort", Text),
    ("response_format", Object),
    ("safety_identifier", Text),
    ("seed", Integer),
    ("service_tier", Text),
    ("store", Flag),
    ("stream", Flag),
    ("stream_options", Object),
    ("temperature", Number),
    ("top_logprobs", Count),
    ("top_p", Number),
    ("user", Text),
    ("verbosity", Text),
    ("web_search_options", Object),
];

const RESPONSE: Shapes = &[
    ("choices", ArrayOf(&ObjectOf(CHOICE))),
    ("id", Text),
    ("model", Text),
    ("service_tier", Text),
    ("system_fingerprint", Text),
    ("usage", ObjectOf(USAGE)),
];
const CHOICE: Shapes = &[("finish_reason", Text), ("message", ObjectOf(MESSAGE))];
const MESSAGE: Shapes = &[("content", Text), ("tool_calls", ArrayOf(&ObjectOf(CALL)))];
const CALL: Shapes = &[("function", ObjectOf(FUNCTION)), ("id", Text)];
const FUNCTION: Shapes = &[("arguments", Text), ("name", Text)];
const USAGE: Shapes = &[
    ("completion_tokens", Count),
    ("cost_usd", Number),
    ("prompt_tokens", Count),
    ("prompt_tokens_details", CACHED),
    ("total_tokens", Count),
];

pub fn request<'a>(arena: &'a Arena, body: Json<'a>) -> Option<Request<'a>> {
    check(body, REQUEST)?;
    let stop = match body.get("stop") {
        word if word.is_str() => arena.array([word]),
        words => check(body, &[("stop", TEXTS)]).map(|()| words)?,
    };
    let max_tokens = body.get("max_completion_tokens").or(body.get("max_tokens"));
    let messages = arena.map(body.get("messages"), |item| message(arena, item))?;
    Some(Request {
        messages: messages.items(),
        tools: normal::tools(arena, body, tool)?,
        params: Params::new(body, max_tokens, stop),
        ..Request::of_body(OPENAI_CHAT, body)
    })
}

fn message<'a>(arena: &'a Arena, message: Json<'a>) -> Option<Json<'a>> {
    let role = message.str("role")?;
    let native = || Some(normal::native_message(arena, OPENAI_CHAT, role, message));
    let members: &[_] = match role {
        "system" | "developer" | "user" | "function" => &["role", "content", "name"],
        "assistant" => &["role", "content", "name", "tool_calls"],
        "tool" => &["role", "content", "tool_call_id"],
        _ => return native(),
    };
    if !message.has_only(members) {
        return native();
    }
    let content = match message.get("content") {
        content if content.is_nothing() && matches!(role, "assistant" | "function") => content,
        content if role == "function" => content.string()?,
        content => normal::content(arena, content, part)?,
    };
    let mut is_plain = true;
    for call in message.get("tool_calls").items() {
        is_plain &= is_plain_call(*call)?;
    }
    if !is_plain {
        return native();
    }
    check(message, &[("name", Text), ("tool_calls", Array)])?;
    match role {
        "tool" => message.get("tool_call_id").string()?,
        "function" => message.get("name").string()?,
        _ => message,
    };
    if content.is_array() {
        return Some(arena.with(message, [("content", content)]));
    }
    Some(message)
}

/// Whether a call is a function's, with no member beyond the usual. Nothing if it is malformed.
fn is_plain_call(call: Json) -> Option<bool> {
    if type_of(call.object()?) != "function" || !call.has_only(&["id", "type", "function"]) {
        return Some(false);
    }
    let function = call.get("function").object()?;
    if !function.has_only(&["name", "arguments"]) {
        return Some(false);
    }
    let required = [
        call.get("id"),
        function.get("name"),
        function.get("arguments"),
    ];
    required.into_iter().all(Json::is_str).then_some(true)
}

fn part<'a>(arena: &'a Arena, part: Json<'a>) -> Option<Json<'a>> {
    match type_of(part) {
        kind @ ("text" | "refusal") => part.get(kind).is_str().then_some(part),
        "file" => part.has("file").then_some(part),
        "image_url" => {
            let image = part.get("image_url");
            check(image, &[("detail", Text)])?;
            let (url, detail) = (image.get("url").string()?, image.get("detail").non_null());
            let image = arena.object([("detail", detail), ("url", url)]);
            Some(normal::part(arena, "image_url", image, part))
        }
        "input_audio" => {
            let audio = part.get("input_audio").existing()?;
            let extras = arena.without(part, &["input_audio"]);
            Some(normal::part(arena, "audio", audio, extras))
        }
        kind => Some(normal::native(arena, OPENAI_CHAT, kind, part)),
    }
}

fn tool<'a>(arena: &'a Arena, tool: Json<'a>) -> Option<Json<'a>> {
    match type_of(tool) {
        "function" => normal::function_tool(arena, tool.get("function"), tool),
        kind => Some(normal::native(arena, OPENAI_CHAT, kind, tool)),
    }
}

pub fn response<'a>(arena: &'a Arena, body: Json<'a>) -> Option<Response<'a>> {
    check(body, RESPONSE)?;
    let (choice, usage) = (body.get("choices").first(), body.get("usage"));
    let message = choice.get("message");
    let calls = message.get("tool_calls").items().iter().filter_map(|call| {
        let function = call.get("function");
        let name = function.get("name").string()?;
        let arguments = normal::arguments(arena, function.get("arguments"));
        Some(normal::call(arena, call.get("id"), name, arguments))
    });
    let finish = choice.str("finish_reason").map(|reason| match reason {
        "stop" => Finish::Complete,
        "length" => Finish::Length,
        "tool_calls" | "function_call" => Finish::ToolUse,
        "content_filter" => Finish::ContentFilter,
        other => Finish::Other(other),
    });
    Some(Response {
        message: message.get("content").non_null(),
        calls: arena.array(calls).items(),
        finish,
        usage: Usage::including_cache(
            usage,
            ["prompt_tokens", "completion_tokens", "total_tokens"],
            ["prompt_tokens_details", "cached_tokens"],
        ),
        ..Response::of_body(OPENAI_CHAT, body)
    })
}
