//! Messages and tools as the JSON that the GenAI conventions prescribe.

use std::borrow::Cow;

use crate::projection::attributes::Attributes;
use crate::projection::json::{Arena, Json};
use crate::projection::llm::{OPENAI_RESPONSES, Request, Response, tool_results};

/// Tools that are built into an API and have no name but their type.
const OPENAI_TOOLS: [&str; 9] = [
    "web_search",
    "web_search_preview",
    "file_search",
    "computer_use_preview",
    "code_interpreter",
    "image_generation",
    "local_shell",
    "shell",
    "apply_patch",
];
const GEMINI_TOOLS: [&str; 7] = [
    "codeExecution",
    "enterpriseWebSearch",
    "googleMaps",
    "googleSearch",
    "googleSearchRetrieval",
    "retrieval",
    "urlContext",
];

pub fn request<'a>(arena: &'a Arena, request: &Request<'a>, out: &mut Attributes) {
    let instructions = parts(arena, request.instructions);
    out.put("gen_ai.system_instructions", list(arena, instructions));
    let messages = request.messages.iter().map(|input| message(arena, *input));
    out.put("gen_ai.input.messages", list(arena, messages));
    let tools = request.tools.iter().flat_map(|tool| identities(*tool));
    let tools =
        tools.map(|(kind, name)| arena.object([("name", name.into()), ("type", kind.into())]));
    out.put("gen_ai.tool.definitions", list(arena, tools));
}

pub fn response<'a>(
    arena: &'a Arena,
    response: &Response<'a>,
    finish: Option<&'a str>,
    out: &mut Attributes,
) {
    let calls = response.calls.iter().map(|made| {
        let [id, name, arguments] = ["id", "name", "arguments"].map(|member| made.get(member));
        call(arena, id, name, arguments)
    });
    let parts = arena.array(parts(arena, response.message).chain(calls));
    let message = arena.object([
        ("finish_reason", finish.unwrap_or("unknown").into()),
        ("parts", parts),
        ("role", "assistant".into()),
    ]);
    let messages = parts.items().first().map(|_| message);
    out.put("gen_ai.output.messages", list(arena, messages));
}

/// An array as JSON text, unless it is empty.
fn list<'a>(arena: &'a Arena, items: impl IntoIterator<Item = Json<'a>>) -> Option<Cow<'a, str>> {
    let list = arena.array(items);
    list.items().first().and_then(|_| list.text())
}

fn message<'a>(arena: &'a Arena, message: Json<'a>) -> Json<'a> {
    let get = |name| message.get(name);
    let said = |role, parts, name: Json<'a>| {
        let role = Json::Str(role);
        arena.object([("name", name.non_null()), ("parts", parts), ("role", role)])
    };
    let only = |role, part| said(role, arena.array([part]), Json::Absent);
    match message.str("role").unwrap_or_default() {
        "tool" => only("tool", result(arena, get("tool_call_id"), get("content"))),
        "tool_result" => only("tool", result(arena, get("call_id"), get("output"))),
        "function" => {
            let result = result(arena, Json::Absent, get("content"));
            said("tool", arena.array([result]), get("name"))
        }
        "tool_call" => {
            let call = call(arena, get("call_id"), get("name"), get("arguments"));
            only("assistant", call)
        }
        unknown @ "provider_native" => {
            let role = get("value").str("role").unwrap_or(unknown);
            only(role, native(arena, message))
        }
        role => {
            let calls = get("tool_calls").items().iter().map(|made| {
                let function = made.get("function");
                let arguments = arena.unwrap_string(function.get("arguments"));
                call(arena, made.get("id"), function.get("name"), arguments)
            });
            let role = tool_results(message).map_or(role, |_| "tool");
            let parts = arena.array(parts(arena, get("content")).chain(calls));
            said(role, parts, get("name"))
        }
    }
}

fn parts<'a>(arena: &'a Arena, content: Json<'a>) -> impl Iterator<Item = Json<'a>> {
    let text = |text| arena.object([("content", text), ("type", "text".into())]);
    let parts = content
        .items()
        .iter()
        .map(move |&part| match part.str("type") {
            Some(kind @ ("text" | "refusal")) => text(part.get(kind)),
            Some("tool_use") => call(arena, part.get("id"), part.get("name"), part.get("input")),
            Some("tool_result") => result(arena, part.get("tool_use_id"), part.get("content")),
            Some("provider_native") => native(arena, part),
            _ => part,
        });
    content.string().map(text).into_iter().chain(parts)
}

fn call<'a>(arena: &'a Arena, id: Json<'a>, name: Json<'a>, arguments: Json<'a>) -> Json<'a> {
    let kind = "tool_call".into();
    arena.object([
        ("arguments", arguments),
        ("id", id),
        ("name", name),
        ("type", kind),
    ])
}

fn result<'a>(arena: &'a Arena, id: Json<'a>, response: Json<'a>) -> Json<'a> {
    let (response, kind) = (response.or(Json::Null), "tool_call_response".into());
    arena.object([("id", id), ("response", response), ("type", kind)])
}

fn native<'a>(arena: &'a Arena, native: Json<'a>) -> Json<'a> {
    let value = native.get("value");
    let object = value
        .object()
        .unwrap_or_else(|| arena.object([("content", value)]));
    arena.with(object, [("type", native.get("kind"))])
}

/// The type and name of each tool that a definition offers.
fn identities<'a>(tool: Json<'a>) -> Vec<(&'a str, &'a str)> {
    let value = tool.get("value");
    let (kind, name) = match (tool.str("type"), tool.str("provider")) {
        (Some("function"), _) => (tool.get("type"), tool.get("function").get("name")),
        _ if value.has("name") => {
            let kind = value.get("type").string().unwrap_or(tool.get("kind"));
            (kind, value.get("name"))
        }
        (_, Some("gemini")) => {
            let offered = GEMINI_TOOLS
                .into_iter()
                .filter(|name| value.get(name).is_object());
            return offered.map(|name| (name, name)).collect();
        }
        (_, Some(OPENAI_RESPONSES)) => {
            let kind = value.str("type").filter(|kind| OPENAI_TOOLS.contains(kind));
            (kind.into(), kind.into())
        }
        _ => return Vec::new(),
    };
    Vec::from_iter(kind.as_non_blank().zip(name.as_non_blank()))
}
