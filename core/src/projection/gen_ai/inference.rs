//! Calls to a model in the GenAI conventions.

use std::borrow::Cow;

use super::lookup::{self, Names, put_integer, put_text};
use super::messages;
use crate::projection::attributes::{Attributes, array};
use crate::projection::event::Event;
use crate::projection::json::Json;
use crate::projection::llm::{
    ANTHROPIC, Finish, GEMINI, OCI, OPENAI_CHAT, OPENAI_RESPONSES, Request,
};

const MODEL: Names = &["gen_ai.request.model", "model", "model_name"];
const PROVIDER: Names = &["gen_ai.provider.name", "provider_name", "provider"];
const OUTPUT_TYPE: Names = &["gen_ai.output.type"];
const REASONING_LEVEL: Names = &["gen_ai.request.reasoning.level"];
const REASONING_TOKENS: Names = &["gen_ai.usage.reasoning.output_tokens"];

/// The provider that a word in an event's name implies. The first match wins.
const PROVIDERS: [(&str, &str); 18] = [
    ("azure_ai_inference", "azure.ai.inference"),
    ("azure ai inference", "azure.ai.inference"),
    ("azure_openai", "azure.ai.openai"),
    ("azure openai", "azure.ai.openai"),
    ("azure_ai", "azure.ai.inference"),
    ("azure", "azure.ai.openai"),
    ("anthropic", "anthropic"),
    ("claude", "anthropic"),
    ("bedrock", "aws.bedrock"),
    ("cohere", "cohere"),
    ("deepseek", "deepseek"),
    ("gemini", "gcp.gemini"),
    ("vertex", "gcp.vertex_ai"),
    ("groq", "groq"),
    ("mistral", "mistral_ai"),
    ("openai", "openai"),
    ("gpt", "openai"),
    ("perplexity", "perplexity"),
];

pub fn operation(event_name: &str) -> &'static str {
    let name = event_name.to_ascii_lowercase();
    if name.contains("generate_content") || name.contains("generatecontent") {
        "generate_content"
    } else if name.contains("completion") && !name.contains("chat") {
        "text_completion"
    } else {
        "chat"
    }
}

fn provider<'a>(event: &Event<'a>) -> Option<Cow<'a, str>> {
    lookup::text(event, PROVIDER).or_else(|| {
        let name = event.name.to_ascii_lowercase();
        let provider = match PROVIDERS.iter().find(|(word, _)| name.contains(word)) {
            Some((_, provider)) => provider,
            None => match event.request()?.api {
                ANTHROPIC => "anthropic",
                OPENAI_CHAT | OPENAI_RESPONSES => "openai",
                OCI => "oci.genai",
                _ => return None,
            },
        };
        Some(provider.into())
    })
}

/// Adds who is called, and gives the model.
pub fn service<'a>(event: &Event<'a>, out: &mut Attributes) -> Option<Cow<'a, str>> {
    out.put(PROVIDER[0], provider(event));
    put_text(event, &["server.address", "server_address"], out);
    put_integer(event, &["server.port", "server_port"], out);
    let request = event.request();
    let named = request
        .and_then(|request| request.model)
        .or(event.profile.str("model_name"));
    let model = named.map(Cow::from).or_else(|| lookup::text(event, MODEL));
    if named.is_some() || request.is_none() || !event.is("llm") {
        out.put(MODEL[0], model.as_deref());
    }
    model
}

/// Adds the request, and gives the model.
pub fn start<'a>(event: &Event<'a>, out: &mut Attributes) -> Option<Cow<'a, str>> {
    let model = service(event, out);
    if let Some(request) = event.request() {
        parameters(request, out);
        let level = lookup::non_blank(event, REASONING_LEVEL);
        out.put(REASONING_LEVEL[0], level.or(reasoning_level(request)));
        let output = lookup::non_blank(event, OUTPUT_TYPE);
        out.put(OUTPUT_TYPE[0], output.or(output_type(request)));
        messages::request(event.arena, request, out);
    }
    model
}

fn parameters(request: &Request, out: &mut Attributes) {
    const PREFIX: &str = "gen_ai.request.";
    let (params, options) = (request.params, request.options);
    out.put_under(PREFIX, "temperature", params.temperature);
    out.put_under(PREFIX, "top_p", params.top_p);
    let max_tokens = request.max_output_tokens.or(params.max_tokens);
    out.put_under(PREFIX, "max_tokens", max_tokens.as_u64());
    let stop = params.stop.as_array();
    let stop = stop.map(|words| array(words.iter().copied()));
    out.put_under(PREFIX, "stop_sequences", stop);
    out.put_under(PREFIX, "stream", request.is_stream.then_some(true));
    let previous = request.previous_response_id.as_non_blank();
    out.put_under(PREFIX, "previous_response.id", previous);
    match request.api {
        ANTHROPIC => out.put_under(PREFIX, "top_k", options.get("top_k").as_u64()),
        OPENAI_CHAT => {
            for name in ["frequency_penalty", "presence_penalty"] {
                out.put_under(PREFIX, name, options.get(name).as_f64());
            }
            out.put_under(PREFIX, "seed", options.get("seed").as_i64());
            let choices = options.get("n").as_u64();
            out.put_under(PREFIX, "choice.count", choices.filter(|count| *count != 1));
        }
        _ => {}
    }
}

fn reasoning_level<'a>(request: &Request<'a>) -> Option<&'a str> {
    match request.api {
        OPENAI_CHAT => request.options.get("reasoning_effort").as_non_blank(),
        _ => request.reasoning.get("effort").as_non_blank(),
    }
}

fn output_type(request: &Request) -> Option<&'static str> {
    let options = request.options;
    let (format, modalities) = match request.api {
        OPENAI_CHAT => (options.get("response_format"), options.get("modalities")),
        OPENAI_RESPONSES => (options.get("text").get("format"), Json::Absent),
        _ => return None,
    };
    let sole = modalities.first().as_str();
    let sole = sole.filter(|_| modalities.items().len() == 1);
    match (format.str("type"), sole) {
        (Some("json_object" | "json_schema"), _) => Some("json"),
        (_, Some("text")) => Some("text"),
        (_, Some("audio")) => Some("speech"),
        _ => None,
    }
}

pub fn end(event: &Event, out: &mut Attributes) {
    let first_chunk = event.profile.get("time_to_first_chunk").as_f64();
    out.put("gen_ai.response.time_to_first_chunk", first_chunk);
    let Some(response) = event.response() else {
        return;
    };
    out.put("gen_ai.response.id", response.id);
    out.put("gen_ai.response.model", response.model);
    let finish = response.finish.map(|finish| match finish {
        Finish::Complete => "stop",
        Finish::ToolUse => "tool_call",
        other => other.name(),
    });
    let reasons = finish.map(|reason| array([reason]));
    out.put("gen_ai.response.finish_reasons", reasons);
    messages::response(event.arena, response, finish, out);

    let provider = provider(event).unwrap_or_default();
    let usage = response.usage.with_cache_counted(Some(response), &provider);
    let stated = lookup::integer(event, REASONING_TOKENS).and_then(|count| count.try_into().ok());
    let reasoning = stated.or(response.reasoning_tokens);
    let usage = usage.with_thoughts(reasoning.filter(|_| response.api == GEMINI));
    out.put("gen_ai.usage.input_tokens", usage.prompt);
    out.put("gen_ai.usage.output_tokens", usage.completion);
    out.put("gen_ai.usage.cache_read.input_tokens", usage.cache_read);
    out.put("gen_ai.usage.cache_write.input_tokens", usage.cache_write);
    out.put(REASONING_TOKENS[0], reasoning);
}
