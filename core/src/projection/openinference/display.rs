//! The text that a person would want to read of a payload.

use std::borrow::Cow;

use crate::projection::json::{Arena, Json};

/// Trimmed, and never empty.
pub type Text<'a> = Option<Cow<'a, str>>;

/// How often JSON inside a string inside JSON is opened. It bounds the stack.
const MAX_UNWRAPPINGS: u8 = 8;

#[derive(Clone, Copy)]
pub struct Display<'a> {
    arena: &'a Arena,
    unwrappings: u8,
}

impl<'a> Display<'a> {
    pub fn new(arena: &'a Arena) -> Self {
        let unwrappings = 0;
        Self { arena, unwrappings }
    }

    pub fn of(self, value: Json<'a>) -> Text<'a> {
        match value {
            Json::Array(_) => blocks(value),
            Json::Object(_) => ["content", "summary", "message", "text", "prompt"]
                .into_iter()
                .find_map(|name| self.of(value.get(name)))
                .or_else(|| output(value.get("output").items()))
                .or_else(|| self.choices(value.get("choices").items()))
                .or_else(|| tool_line(value.get("tool_calls"))),
            _ => self.string(value.as_str()?.trim()),
        }
    }

    fn string(mut self, text: &'a str) -> Text<'a> {
        self.unwrappings += 1;
        let may_be_json = text.starts_with(['{', '[', '"']) && self.unwrappings <= MAX_UNWRAPPINGS;
        let inside = may_be_json.then(|| self.of(self.arena.parse_embedded(text)?));
        inside.flatten().or_else(|| trimmed(text.into()))
    }

    fn choices(self, choices: &[Json<'a>]) -> Text<'a> {
        choices.iter().find_map(|choice| {
            let message = choice.get("message");
            let content = self.of(message.get("content"));
            let lines = content
                .into_iter()
                .chain(tool_line(message.get("tool_calls")));
            lines.reduce(|text, calls| text + "\n" + calls)
        })
    }

    pub fn transcript(self, messages: Json<'a>) -> Text<'a> {
        let mut transcript = String::new();
        for message in messages.items() {
            let role = message.str("role").unwrap_or("message");
            let said = match role {
                "tool" => Some("Tool result omitted".into()),
                _ => self.of(message.get("content")),
            };
            if let Some(said) = said.or_else(|| tool_line(message.get("tool_calls"))) {
                transcript.reserve(role.len() + said.len() + 4);
                transcript.extend([role, ": ", &said, "\n\n"]);
            }
        }
        trimmed(transcript.into())
    }

    /// The text of a normalised message's content.
    pub fn content(self, content: Json<'a>) -> Text<'a> {
        let Some(parts) = content.as_array() else {
            return self.of(content.string()?);
        };
        let texts = parts.iter().filter_map(|part| match part.str("type")? {
            kind @ ("text" | "refusal") => part.str(kind),
            "provider_native" => {
                let value = part.get("value");
                value.str("text").or(value.str("refusal"))
            }
            _ => None,
        });
        joined(texts.map(Cow::from), "\n")
    }
}

fn blocks<'a>(blocks: Json<'a>) -> Text<'a> {
    let texts = blocks.items().iter().filter_map(|block| {
        let is_hidden = matches!(
            block.str("type"),
            Some("thinking" | "reasoning" | "toolResult" | "tool_result")
        );
        let is_shown = !is_hidden && !block.get("stripped").is_true();
        is_shown.then(|| block.string().unwrap_or(block.get("text")).as_non_blank())?
    });
    joined(texts.map(Cow::from).chain(tool_line(blocks)), "\n")
}

/// The output items of OpenAI's Responses API.
fn output<'a>(items: &'a [Json<'a>]) -> Text<'a> {
    let of_type = |kind| {
        items
            .iter()
            .filter(move |item| item.str("type") == Some(kind))
    };
    let messages = of_type("message").filter_map(|message| {
        let parts = message.get("content").items().iter();
        let parts = parts.filter(|part| matches!(part.str("type"), Some("output_text" | "text")));
        joined(
            parts.filter_map(|part| part.str("text")).map(Cow::from),
            "\n\n",
        )
    });
    let names = of_type("function_call").filter_map(|call| call.str("name"));
    joined(messages.chain(requested(names)), "\n")
}

fn tool_line<'a>(calls: Json<'a>) -> Option<Cow<'a, str>> {
    requested(calls.items().iter().filter_map(|call| {
        let name = call.str("name").or(call.str("toolName"));
        name.or(call.get("function").str("name"))
    }))
}

fn requested<'a>(names: impl Iterator<Item = &'a str>) -> Option<Cow<'a, str>> {
    let names: Vec<_> = names.collect();
    (!names.is_empty()).then(|| format!("Requested tools: {}", names.join(", ")).into())
}

fn joined<'a>(texts: impl Iterator<Item = Cow<'a, str>>, separator: &'a str) -> Text<'a> {
    trimmed(texts.reduce(|joined, text| joined + separator + text)?)
}

fn trimmed(text: Cow<str>) -> Text {
    let text = match text {
        Cow::Borrowed(text) => Cow::from(text.trim()),
        Cow::Owned(mut text) => {
            text.truncate(text.trim_end().len());
            text.drain(..text.len() - text.trim_start().len());
            text.into()
        }
    };
    (!text.is_empty()).then_some(text)
}
