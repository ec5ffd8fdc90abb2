//! Payloads that OpenClaw rebuilds after the fact, in place of a provider's own.

use super::display::Display;
use super::messages::{self, Inputs, OUTPUT};
use crate::projection::attributes::Attributes;
use crate::projection::json::Json;

pub fn is_request(data: Json) -> bool {
    let body = data.get("content");
    let source = body.str("source").unwrap_or_default();
    source.starts_with("openclaw.") || body.has("placeholderRequest")
}

pub fn is_response(data: Json) -> bool {
    data.get("openclaw").is_object()
}

pub fn request<'a>(display: Display<'a>, body: Json<'a>, out: &mut Attributes) {
    out.put("llm.provider", body.str("provider"));
    let mut inputs = Inputs::new(out);
    let mut push = |role: Option<&str>, content| {
        if let (Some(role), Some(text)) = (role, display.of(content)) {
            inputs.push(role, Some(text));
        }
        inputs.count
    };
    let before = push(Some("system"), body.get("systemPrompt"));
    let mut count = before;
    for message in body.get("messages").items() {
        count = push(message.str("role"), message.get("content"));
    }
    if count == before {
        push(Some("user"), body.get("prompt"));
    }
}

pub fn response<'a>(display: Display<'a>, data: Json<'a>, out: &mut Attributes) {
    if !data.first_of(&["role", "content", "tool_calls"]).exists() {
        return;
    }
    out.put_under(OUTPUT, "role", data.str("role").unwrap_or("assistant"));
    out.put_under(OUTPUT, "content", display.of(data.get("content")));
    for (index, call) in data.get("tool_calls").items().iter().enumerate() {
        let function = call.get("function");
        let id = call.first_of(&["id", "tool_call_id", "call_id"]).as_str();
        let name = ["name", "toolName", "tool_name"]
            .into_iter()
            .find_map(|name| call.str(name));
        let name = name.or(function.str("name")).or(call.str("function_name"));
        let arguments = function.get("arguments").existing();
        let arguments = arguments.unwrap_or(call.first_of(&["arguments", "args", "input"]));
        messages::call(OUTPUT, index, [id, name], arguments.str_or_text(), out);
    }
}
