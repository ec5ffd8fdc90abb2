//! LLM requests and responses in one form, whichever API they belong to.
//!
//! Messages, parts and tools stay JSON, laid out as Relay's annotations lay them out, so an
//! annotation needs no decoding and each provider's decoder rewrites only what differs.

mod anthropic;
mod gemini;
mod normal;
mod oci;
mod openai_chat;
mod openai_responses;
mod shape;
mod usage;

pub use normal::tool_results;
pub use usage::{Cost, Usage};

use super::json::{Arena, Json};

pub const ANTHROPIC: &str = "anthropic_messages";
pub const GEMINI: &str = "gemini_generate_content";
pub const OCI: &str = "oci_genai";
pub const OPENAI_CHAT: &str = "openai_chat";
pub const OPENAI_RESPONSES: &str = "openai_responses";

#[derive(Default)]
pub struct Request<'a> {
    pub api: &'a str,
    /// Holds that API's own options.
    pub options: Json<'a>,
    pub model: Option<&'a str>,
    pub instructions: Json<'a>,
    pub messages: &'a [Json<'a>],
    pub tools: &'a [Json<'a>],
    pub params: Params<'a>,
    pub max_output_tokens: Json<'a>,
    pub is_stream: bool,
    pub previous_response_id: Json<'a>,
    pub reasoning: Json<'a>,
}

#[derive(Clone, Copy, Default)]
pub struct Params<'a> {
    pub temperature: Option<f64>,
    pub max_tokens: Json<'a>,
    pub top_p: Option<f64>,
    pub stop: Json<'a>,
}

impl<'a> Params<'a> {
    fn new(object: Json<'a>, max_tokens: Json<'a>, stop: Json<'a>) -> Self {
        Self {
            temperature: object.get("temperature").as_f64(),
            max_tokens: max_tokens.non_null(),
            top_p: object.get("top_p").as_f64(),
            stop: stop.non_null(),
        }
    }

    fn camel_case(object: Json<'a>, max_tokens: &str, stop: Json<'a>) -> Self {
        Self {
            top_p: object.get("topP").as_f64(),
            ..Self::new(object, object.get(max_tokens), stop)
        }
    }
}

impl<'a> Request<'a> {
    pub fn annotated(arena: &'a Arena, request: Json<'a>) -> Self {
        let (options, params) = (request.get("api_specific"), request.get("params"));
        let messages = request.get("messages").items().iter();
        let messages = messages.map(|message| openai_responses::custom_tool(arena, *message));
        Self {
            api: options.str("api").unwrap_or_default(),
            options,
            model: request.str("model"),
            instructions: request.get("instructions"),
            messages: arena.array(messages).items(),
            tools: request.get("tools").items(),
            params: Params::new(params, params.get("max_tokens"), params.get("stop")),
            max_output_tokens: request.get("max_output_tokens"),
            is_stream: request.get("stream").is_true(),
            previous_response_id: request.get("previous_response_id"),
            reasoning: request.get("reasoning"),
        }
    }

    /// Decodes the data of a start. `route` is the event's name, which tells look-alikes apart.
    pub fn decode(arena: &'a Arena, route: &str, data: Json<'a>) -> Option<Self> {
        data.get("headers").object()?;
        let body = data.get("content");
        let is_routed_to_anthropic = matches!(route, "anthropic" | "anthropic.messages");
        let is_oci = body.has("servingMode")
            || body.has("compartmentId")
            || matches!(route, "oci" | "oci.genai");
        if body.has("input") || body.has("instructions") {
            openai_responses::request(arena, body)
        } else if body.has("system") || (is_routed_to_anthropic && body.has("messages")) {
            anthropic::request(arena, body)
        } else if body.has("apiFormat") || (is_oci && body.get("chatRequest").is_object()) {
            oci::request(arena, body)
        } else if body.has("messages") {
            openai_chat::request(arena, body)
        } else {
            gemini::request(arena, body)
        }
    }

    /// What the bodies of Anthropic and OpenAI spell alike.
    fn of_body(api: &'a str, body: Json<'a>) -> Self {
        Self {
            api,
            options: body,
            model: body.str("model"),
            is_stream: body.get("stream").is_true(),
            ..Self::default()
        }
    }
}

#[derive(Default)]
pub struct Response<'a> {
    pub api: &'a str,
    pub id: Option<&'a str>,
    pub model: Option<&'a str>,
    pub message: Json<'a>,
    /// Each has `id`, `name` and `arguments`.
    pub calls: &'a [Json<'a>],
    pub finish: Option<Finish<'a>>,
    pub usage: Usage,
    pub reasoning_tokens: Option<u64>,
    pub cost: Option<Cost<'a>>,
}

#[derive(Clone, Copy)]
pub enum Finish<'a> {
    Complete,
    Length,
    ToolUse,
    ContentFilter,
    Other(&'a str),
}

impl<'a> Finish<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Self::Complete => "complete",
            Self::Length => "length",
            Self::ToolUse => "tool_use",
            Self::ContentFilter => "content_filter",
            Self::Other(name) => name,
        }
    }

    fn annotated(reason: Json<'a>) -> Option<Self> {
        let name = reason.as_str();
        let known = [
            Self::Complete,
            Self::Length,
            Self::ToolUse,
            Self::ContentFilter,
        ];
        let known = known.into_iter().find(|known| Some(known.name()) == name);
        known.or(name.or(reason.str("unknown")).map(Self::Other))
    }
}

impl<'a> Response<'a> {
    pub fn annotated(arena: &'a Arena, response: Json<'a>, body: Json<'a>) -> Self {
        let (details, usage) = (response.get("api_specific"), response.get("usage"));
        let api = details.str("api").unwrap_or_default();
        let reasoning_tokens = match api {
            OPENAI_RESPONSES => details.get("output_tokens_details").get("reasoning_tokens"),
            GEMINI => details.get("thoughts_tokens"),
            _ => Json::Absent,
        };
        let message = match response.get("message") {
            // In an event, the other members of OCI's message, such as its reasoning, take this place.
            Json::Object(_) if api == OCI => oci::response(arena, body).unwrap_or_default().message,
            message => message.non_null(),
        };
        Self {
            api,
            id: response.str("id"),
            model: response.str("model"),
            message,
            calls: response.get("tool_calls").items(),
            finish: Finish::annotated(response.get("finish_reason")),
            usage: Usage::annotated(usage),
            reasoning_tokens: reasoning_tokens.as_u64(),
            cost: Cost::annotated(usage.get("cost")),
        }
    }

    /// Decodes the data of an end, if it looks like the response of exactly one API.
    pub fn decode(arena: &'a Arena, body: Json<'a>) -> Option<Self> {
        let feedback = body.get("promptFeedback");
        let is_blocked = feedback.has("blockReason") || feedback.has("safetyRatings");
        let looks_like = [
            body.get("output").is_array() || body.get("output_text").is_str(),
            body.str("type") == Some("message") && body.get("content").is_array(),
            body.get("choices").is_array(),
            body.get("candidates").is_array() || is_blocked,
            oci::open(body, "chatResponse").0.has("apiFormat"),
        ];
        match looks_like {
            [true, false, false, false, false] => openai_responses::response(arena, body),
            [false, true, false, false, false] => anthropic::response(arena, body),
            [false, false, true, false, false] => openai_chat::response(arena, body),
            [false, false, false, true, false] => gemini::response(arena, body),
            [false, false, false, false, true] => oci::response(arena, body),
            _ => None,
        }
    }

    /// What the bodies of Anthropic and OpenAI spell alike.
    fn of_body(api: &'a str, body: Json<'a>) -> Self {
        Self {
            api,
            id: body.str("id"),
            model: body.str("model"),
            cost: Cost::reported(body.get("usage")),
            ..Self::default()
        }
    }
}
