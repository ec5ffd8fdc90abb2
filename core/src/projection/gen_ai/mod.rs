//! The `gen_ai` projection: OpenTelemetry's conventions for generative AI.

mod inference;
mod lookup;
mod messages;
mod tool;

use std::borrow::Cow;

use lookup::{Names, put_integer, put_non_blank, put_text};
pub use tool::Defaults;

use super::attributes::{Attributes, array};
use super::event::Event;
use super::failure::OTHER;
use super::json::Json;
use crate::otlp::{SpanKind, Value};

const AGENT_NAME: Names = &["gen_ai.agent.name"];
const AGENT_DESCRIPTION: Names = &["gen_ai.agent.description", "agent_description"];
const CONVERSATION: Names = &[
    "gen_ai.conversation.id",
    "conversation_id",
    "session_id",
    "thread_id",
];
const DATA_SOURCE: Names = &[
    "gen_ai.data_source.id",
    "data_source_id",
    "index_name",
    "collection_name",
];
const DIMENSIONS: Names = &["gen_ai.embeddings.dimension.count", "dimensions"];
const ENCODINGS: Names = &[
    "gen_ai.request.encoding_formats",
    "encoding_formats",
    "encoding_format",
];
const INPUT_TOKENS: Names = &["gen_ai.usage.input_tokens", "input_tokens", "prompt_tokens"];
const RESPONSE_MODEL: Names = &["gen_ai.response.model", "response_model", "model"];

/// Gives the span's name and kind, and what the end must know.
pub fn start(event: &Event, out: &mut Attributes) -> (String, SpanKind, Defaults) {
    let mut defaults = Defaults::default();
    let is_turn = || event.metadata.str("nemo_relay_scope_role") == Some("turn");
    let (operation, subject) = match event.scope_type() {
        "agent" => ("invoke_agent", Some(agent(event, out))),
        "custom" if is_turn() => ("invoke_agent", turn(event, out)),
        "tool" => {
            put_text(event, CONVERSATION, out);
            defaults = tool::start(event, out);
            ("execute_tool", Some(tool::name(event).into()))
        }
        "llm" => {
            put_text(event, CONVERSATION, out);
            let model = inference::start(event, out);
            (inference::operation(event.name), model)
        }
        "embedder" => ("embeddings", embedder(event, out)),
        "retriever" => ("retrieval", retriever(event, out)),
        _ => return (event.name.into(), SpanKind::Internal, defaults),
    };
    out.put("gen_ai.operation.name", operation);
    let name = match subject.filter(|subject| !subject.is_empty()) {
        Some(subject) => [operation, " ", &subject].concat(),
        None => operation.into(),
    };
    let kind = match operation {
        "invoke_agent" | "execute_tool" => SpanKind::Internal,
        _ => SpanKind::Client,
    };
    (name, kind, defaults)
}

fn agent<'a>(event: &Event<'a>, out: &mut Attributes) -> Cow<'a, str> {
    let name = lookup::text(event, AGENT_NAME).unwrap_or(event.name.into());
    out.put(AGENT_NAME[0], &*name);
    put_text(event, CONVERSATION, out);
    put_text(event, AGENT_DESCRIPTION, out);
    put_non_blank(event, &["gen_ai.request.model"], out);
    name
}

fn turn<'a>(event: &Event<'a>, out: &mut Attributes) -> Option<Cow<'a, str>> {
    put_text(event, CONVERSATION, out);
    put_non_blank(event, AGENT_NAME, out);
    put_non_blank(event, &AGENT_DESCRIPTION[..1], out);
    lookup::non_blank(event, AGENT_NAME).map(Cow::from)
}

fn embedder<'a>(event: &Event<'a>, out: &mut Attributes) -> Option<Cow<'a, str>> {
    let dimensions = lookup::integer(event, DIMENSIONS);
    out.put(DIMENSIONS[0], dimensions.filter(|count| *count > 0));
    out.put(ENCODINGS[0], lookup::find(event, ENCODINGS, words));
    inference::service(event, out)
}

/// The strings of a string or an array of strings, without the blank ones.
fn words(value: Json) -> Option<Value> {
    let single = [value];
    let items = value.as_array().unwrap_or(&single);
    let words = || items.iter().filter_map(|item| item.as_non_blank());
    (items.iter().all(|item| item.is_str()) && words().next().is_some()).then(|| array(words()))
}

fn retriever<'a>(event: &Event<'a>, out: &mut Attributes) -> Option<Cow<'a, str>> {
    inference::service(event, out);
    put_text(event, DATA_SOURCE, out);
    put_integer(event, &["gen_ai.retrieval.top_k", "top_k"], out);
    lookup::text(event, DATA_SOURCE)
}

pub fn end(event: &Event, defaults: Defaults, out: &mut Attributes) {
    let status = event.metadata.str("otel.status_code").unwrap_or_default();
    let has_failed = status.eq_ignore_ascii_case("ERROR");
    // Only the exact spelling sets the status, and with it the error type of every projection.
    if has_failed && status != "ERROR" {
        let error_type = lookup::text(event, &["error.type", "error_type"]);
        out.put("error.type", error_type.unwrap_or(OTHER.into()));
    }
    match event.scope_type() {
        "tool" => tool::end(event, defaults, has_failed, out),
        "llm" => inference::end(event, out),
        "embedder" => {
            put_text(event, RESPONSE_MODEL, out);
            put_integer(event, INPUT_TOKENS, out);
        }
        _ => {}
    }
}
