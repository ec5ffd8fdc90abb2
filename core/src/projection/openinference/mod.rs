//! The `openinference` projection.

mod display;
mod messages;
mod replay;

use std::borrow::Cow;

use display::Display;

use super::attributes::Attributes;
use super::event::Event;
use super::json::Json;
use super::llm::{Cost, Usage};
use super::native;

const SPAN_KIND: &str = "openinference.span.kind";

pub fn start(event: &Event, out: &mut Attributes) {
    match event.scope_type() {
        "embedder" => out.put(SPAN_KIND, "EMBEDDING"),
        "function" | "custom" | "unknown" => out.put(SPAN_KIND, "CHAIN"),
        other => out.put(SPAN_KIND, Cow::from(other.to_ascii_uppercase())),
    }
    native::identity(event, out);
    out.put("tool_call.id", event.profile.str("tool_call_id"));
    if event.is("llm") {
        return llm_start(event, out);
    }
    native::input(event, out);
    metadata(event, out);
    if event.is("tool") {
        tool_name(event, out);
        out.put("tool.parameters", event.data.text());
        out.put("tool_call.function.arguments", event.data.text());
    }
    value("input.", None, event.data, out);
}

fn llm_start(event: &Event, out: &mut Attributes) {
    let (display, data) = (Display::new(event.arena), event.data);
    let body = data.get("content").existing().unwrap_or(data);
    let transcript = display.transcript(body.get("messages"));
    let without_headers = data
        .object()
        .map(|data| event.arena.without(data, &["headers"]));
    let text = transcript.or_else(|| display.of(body));
    value("input.", text, without_headers.unwrap_or(data), out);

    if event.request_annotation().is_none() && replay::is_request(data) {
        replay::request(display, body, out);
    } else if let Some(request) = event.request() {
        messages::request(event.arena, request, out);
    }
}

pub fn end(event: &Event, out: &mut Attributes) {
    native::output(event, out);
    metadata(event, out);
    let display = Display::new(event.arena);
    value("output.", display.of(event.data), event.data, out);
    if !event.is("llm") {
        return;
    }
    usage(event, out);
    if event.response_annotation().is_none() && replay::is_response(event.data) {
        replay::response(display, event.data, out);
    } else if let Some(response) = event.response() {
        messages::response(display, response, out);
    }
}

pub fn orphan_mark(out: &mut Attributes) {
    out.put(SPAN_KIND, "CHAIN");
}

pub fn tool_mark(event: &Event, out: &mut Attributes) {
    out.put(SPAN_KIND, "TOOL");
    tool_name(event, out);
    value("output.", None, event.data, out);
    out.put("metadata", event.metadata.text());
}

fn tool_name(event: &Event, out: &mut Attributes) {
    out.put("tool.name", event.name);
    out.put("tool_call.function.name", event.name);
}

fn metadata(event: &Event, out: &mut Attributes) {
    out.put("metadata", event.metadata.text());
    out.flatten("openinference.metadata.", event.metadata);
}

/// An input or output: `text` if there is any, else `data` as JSON.
fn value<'a>(prefix: &str, text: Option<Cow<'a, str>>, data: Json<'a>, out: &mut Attributes) {
    let text = text.map(|text| (text, "text/plain"));
    if let Some((text, mime_type)) = text.or_else(|| Some((data.text()?, "application/json"))) {
        out.put_under(prefix, "value", text);
        out.put_under(prefix, "mime_type", mime_type);
    }
}

fn usage(event: &Event, out: &mut Attributes) {
    const PREFIX: &str = "llm.token_count.";
    let response = event.response();
    let reported = response.map(|response| response.usage).unwrap_or_default();
    let usage = reported.or(Usage::loose(event.data));
    let usage = usage.with_cache_counted(response, event.name);
    out.put_under(PREFIX, "prompt", usage.prompt);
    out.put_under(PREFIX, "completion", usage.completion);
    out.put_under(PREFIX, "total", usage.total);
    out.put_under(PREFIX, "prompt_details.cache_read", usage.cache_read);
    out.put_under(PREFIX, "prompt_details.cache_write", usage.cache_write);

    let mut costs = Cost::candidates(response, event.data);
    let cost = costs.find(|cost| cost.currency.eq_ignore_ascii_case("USD"));
    out.put("llm.cost.total", cost.map(|cost| cost.amount));
}
