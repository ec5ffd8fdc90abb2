//! Oracle's OCI Generative AI chat API, in its generic and its two Cohere formats.

use super::normal::{self, type_of};
use super::shape::Shape::{Array, ArrayOf, Count, Number, Object};
use super::shape::{Shapes, TEXTS, check, check_without_nulls};
use super::{Finish, OCI, Params, Request, Response, Usage};
use crate::projection::json::{Arena, Json};

const REQUEST: Shapes = &[
    ("maxTokens", Count),
    ("temperature", Number),
    ("tools", Array),
    ("topP", Number),
];

/// The chat under `member` and the envelope around it, or else the body and no envelope.
pub fn open<'a>(body: Json<'a>, member: &str) -> (Json<'a>, Json<'a>) {
    let chat = body.get(member).object();
    chat.map_or((body, Json::Absent), |chat| (chat, body))
}

fn format(chat: Json) -> String {
    chat.str("apiFormat").unwrap_or_default().to_uppercase()
}

pub fn request<'a>(arena: &'a Arena, body: Json<'a>) -> Option<Request<'a>> {
    let (chat, envelope) = open(body, "chatRequest");
    check(chat, REQUEST)?;
    let format = format(chat);
    let stop = if format.starts_with("COHERE") {
        check(chat, &[("stopSequences", TEXTS)]).map(|()| chat.get("stopSequences"))?
    } else {
        check(chat, &[("stop", TEXTS)]).map(|()| chat.get("stop"))?
    };
    let messages = if format == "COHERE" {
        cohere_messages(arena, chat)?
    } else {
        let messages = chat.get("messages").or(arena.array([]));
        arena.map(messages, |item| message(arena, item))?
    };
    let tools = chat.get("tools").items().iter();
    let tools = tools.map(|&tool| normal::native(arena, OCI, type_of(tool), tool));
    let serving = envelope.get("servingMode");
    Some(Request {
        api: OCI,
        model: serving.first_of(&["modelId", "endpointId"]).as_str(),
        messages: messages.items(),
        tools: arena.array(tools).items(),
        params: Params::camel_case(chat, "maxTokens", stop),
        ..Request::default()
    })
}

fn cohere_messages<'a>(arena: &'a Arena, chat: Json<'a>) -> Option<Json<'a>> {
    check_without_nulls(chat, &[("chatHistory", ArrayOf(&Object))])?;
    let history = chat.get("chatHistory").items().iter().map(|&turn| {
        let role = turn.str("role").unwrap_or("USER").to_uppercase();
        match (&*role, turn.get("message").string()) {
            ("USER", Some(text)) => normal::message(arena, "user", text),
            ("CHATBOT", Some(text)) => normal::message(arena, "assistant", text),
            ("SYSTEM", Some(text)) => normal::message(arena, "system", text),
            _ => normal::native_message(arena, OCI, arena.str(&role), turn),
        }
    });
    let said = |role, text: Option<&'a str>| Some(normal::message(arena, role, text?.into()));
    let preamble = chat.str("preambleOverride").filter(|text| !text.is_empty());
    let (first, last) = (said("system", preamble), said("user", chat.str("message")));
    Some(arena.array(first.into_iter().chain(history).chain(last)))
}

fn message<'a>(arena: &'a Arena, message: Json<'a>) -> Option<Json<'a>> {
    check(message, &[("toolCalls", ArrayOf(&Object))])?;
    let role = arena.str(&message.str("role").unwrap_or("user").to_lowercase());
    let content = content(arena, message.get("content"))?;
    let plain = normal::message(arena, role, content);
    Some(match (role, content.exists(), message.str("toolCallId")) {
        ("system" | "user", true, _) => plain,
        ("tool", true, Some(id)) => arena.with(plain, [("tool_call_id", id.into())]),
        ("assistant", ..) => {
            let calls = message.get("toolCalls").items().iter().map(|&call| {
                let function = function(call);
                let arguments = function.get("arguments").existing().unwrap_or("".into());
                let call = normal::call(arena, call.get("id"), function.get("name"), arguments);
                normal::chat_call(arena, call)
            });
            arena.with(plain, [("tool_calls", arena.array(calls))])
        }
        _ => normal::native_message(arena, OCI, role, message),
    })
}

/// Cohere's second format nests a call's name and arguments.
fn function(call: Json) -> Json {
    call.get("function").object().unwrap_or(call)
}

/// A string if it is only text, else parts. Absent if it is empty, and nothing if it is malformed.
fn content<'a>(arena: &'a Arena, content: Json<'a>) -> Option<Json<'a>> {
    if content.is_nothing() || content.is_str() {
        return Some(content.non_null());
    }
    let parts = content.as_array()?;
    let is_text =
        |part: Json, text: Json| type_of(part) == "TEXT" && (text.is_str() || !text.exists());
    if parts.is_empty() {
        Some(Json::Absent)
    } else if parts
        .iter()
        .all(|&part| is_text(part, part.get("text").non_null()))
    {
        let text = String::from_iter(parts.iter().filter_map(|part| part.str("text")));
        Some(arena.str(&text).into())
    } else {
        arena.map(content, |part| match part.object()?.get("text") {
            text if is_text(part, text) => {
                Some(normal::part(arena, "text", text.or("".into()), part))
            }
            _ => Some(normal::native(arena, OCI, type_of(part), part)),
        })
    }
}

pub fn response<'a>(arena: &'a Arena, body: Json<'a>) -> Option<Response<'a>> {
    let (chat, envelope) = open(body, "chatResponse");
    let format = format(chat);
    let answer = match &*format {
        "COHERE" | "COHEREV2" => chat,
        _ => chat.get("choices").first(),
    };
    let (message, said) = match (&*format, answer.get("message")) {
        ("COHERE", _) => (chat, chat.get("text").string().into()),
        (_, message) => (message, content(arena, message.get("content"))?),
    };
    let calls = message.get("toolCalls").items().iter().enumerate();
    let calls = calls.filter_map(|(index, &call)| {
        let function = function(call);
        let name = function.get("name").string()?;
        let numbered = || arena.str(&format!("call_{index}"));
        let id = call.str("id").unwrap_or_else(numbered);
        let arguments = match function.get("arguments") {
            Json::Absent => function.get("parameters").or(Json::Null),
            arguments => arena.unwrap_string(arguments),
        };
        Some(normal::call(arena, id.into(), name, arguments))
    });
    let finish = answer.str("finishReason").map(|reason| match reason {
        "stop" | "COMPLETE" | "STOP_SEQUENCE" => Finish::Complete,
        "length" | "max_tokens" | "MAX_TOKENS" => Finish::Length,
        "tool_calls" | "TOOL_CALL" => Finish::ToolUse,
        "content_filter" => Finish::ContentFilter,
        other => Finish::Other(other),
    });
    Some(Response {
        api: OCI,
        id: chat.str("id").filter(|_| format == "COHEREV2"),
        model: envelope.str("modelId"),
        message: said,
        calls: arena.array(calls).items(),
        finish,
        usage: usage(chat.get("usage")),
        ..Response::default()
    })
}

pub fn usage(usage: Json) -> Usage {
    let names = ["promptTokens", "completionTokens", "totalTokens"];
    Usage::including_cache(usage, names, ["promptTokensDetails", "cachedTokens"])
}
