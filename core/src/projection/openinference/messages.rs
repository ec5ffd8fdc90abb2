//! Requests and responses as OpenInference's numbered messages, calls and tools.

use std::borrow::Cow;

use super::display::{Display, Text};
use crate::projection::attributes::Attributes;
use crate::projection::json::{Arena, Json};
use crate::projection::llm::{Finish, Params, Request, Response, tool_results};

pub const OUTPUT: &str = "llm.output_messages.0.message.";

/// The members that Relay writes first in a tool or part, in its order.
const ORDERS: [(&str, &[&str]); 3] = [
    ("tool_use", &["type", "id", "name", "input"]),
    (
        "tool_result",
        &["type", "tool_use_id", "content", "is_error"],
    ),
    ("provider_native", &["type", "provider", "kind", "value"]),
];
const INNER_ORDERS: [(&str, &[&str]); 2] = [
    ("function", &["name", "description", "parameters", "strict"]),
    ("image_url", &["url", "detail"]),
];

/// Numbers the input messages.
pub struct Inputs<'o> {
    out: &'o mut Attributes,
    pub count: usize,
}

impl<'o> Inputs<'o> {
    pub fn new(out: &'o mut Attributes) -> Self {
        Self { out, count: 0 }
    }

    /// Adds a message, and gives the prefix of its attributes.
    pub fn push(&mut self, role: &str, content: Text) -> String {
        let prefix = format!("llm.input_messages.{}.message.", self.count);
        self.count += 1;
        self.out.put_under(&prefix, "role", role);
        self.out.put_under(&prefix, "content", content);
        prefix
    }

    fn push_result(&mut self, id: Option<&str>, content: Json) {
        let prefix = self.push("tool", content.str_or_text());
        self.out.put_under(&prefix, "tool_call_id", id);
    }

    fn push_message<'a>(&mut self, arena: &'a Arena, message: Json<'a>) {
        let (display, content) = (Display::new(arena), message.get("content"));
        if let Some(results) = tool_results(message) {
            for result in results {
                self.push_result(result.str("tool_use_id"), result.get("content"));
            }
            return;
        }
        match message.str("role").unwrap_or_default() {
            "tool" => {
                let parts = arena.map(content, |part| Some(in_order(arena, part)));
                self.push_result(message.str("tool_call_id"), parts.unwrap_or(content));
            }
            "tool_result" => self.push_result(message.str("call_id"), message.get("output")),
            "tool_call" => {
                let prefix = self.push("assistant", None);
                let identity = [message.str("call_id"), message.str("name")];
                let arguments = message.get("arguments").text();
                call(&prefix, 0, identity, arguments, self.out);
            }
            native @ "provider_native" => {
                let value = message.get("value");
                let role = value.str("role").unwrap_or(native);
                self.push(role, display.of(value.get("content")));
            }
            role => drop(self.push(role, display.content(content))),
        }
    }
}

pub fn request<'a>(arena: &'a Arena, request: &Request<'a>, out: &mut Attributes) {
    let parameters = parameters(arena, request.params);
    out.put("llm.invocation_parameters", parameters);
    let mut inputs = Inputs::new(out);
    if let Some(instructions) = Display::new(arena).content(request.instructions) {
        inputs.push("system", Some(instructions));
    }
    for message in request.messages {
        inputs.push_message(arena, *message);
    }
    for (index, tool) in request.tools.iter().enumerate() {
        let key = format!("llm.tools.{index}.tool.json_schema");
        out.put(&key, in_order(arena, *tool).text());
    }
}

fn parameters<'a>(arena: &'a Arena, params: Params<'a>) -> Option<Cow<'a, str>> {
    let members = [
        ("temperature", params.temperature.into()),
        ("max_tokens", params.max_tokens),
        ("top_p", params.top_p.into()),
        ("stop", params.stop),
    ];
    let params = arena.ordered(arena.object(members), &members.map(|(name, _)| name));
    params.members().first().and_then(|_| params.text())
}

/// A tool or part with `type` first, then its defined members, then the rest.
fn in_order<'a>(arena: &'a Arena, mut value: Json<'a>) -> Json<'a> {
    let kind = value.str("type").unwrap_or_default();
    let order_in = |orders: &[(&str, &'static [&'static str])]| {
        let order = orders.iter().find(|(name, _)| *name == kind);
        order.map(|(_, order)| *order)
    };
    if let Some(order) = order_in(&INNER_ORDERS) {
        value = arena.with(value, [(kind, arena.ordered(value.get(kind), order))]);
    }
    arena.ordered(value, order_in(&ORDERS).unwrap_or(&["type", kind]))
}

pub fn response<'a>(display: Display<'a>, response: &Response<'a>, out: &mut Attributes) {
    out.put("llm.finish_reason", response.finish.map(Finish::name));
    if response.message.exists() || !response.calls.is_empty() {
        out.put_under(OUTPUT, "role", "assistant");
    }
    out.put_under(OUTPUT, "content", display.content(response.message));
    for (index, made) in response.calls.iter().enumerate() {
        let arguments = made.get("arguments").text();
        let identity = [made.str("id"), made.str("name")];
        call(OUTPUT, index, identity, arguments, out);
    }
}

/// Adds one of a message's tool calls, given its id and name.
pub fn call(
    message: &str,
    index: usize,
    [id, name]: [Option<&str>; 2],
    arguments: Option<Cow<str>>,
    out: &mut Attributes,
) {
    let prefix = format!("{message}tool_calls.{index}.tool_call.");
    out.put_under(&prefix, "id", id);
    out.put_under(&prefix, "function.name", name);
    out.put_under(&prefix, "function.arguments", arguments);
}
