//! What a span stands for under the GenAI, OpenInference and Relay `full` conventions.

use serde_json::Value as Json;

use super::{ReadSpan, distinct, json_text};
use crate::otlp::{AnyValue, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Agent,
    Tool,
    Llm,
    Embedding,
    Other,
}

impl ReadSpan {
    pub(super) fn role(&self) -> Role {
        let keys = [
            "gen_ai.operation.name",
            "openinference.span.kind",
            "nemo_relay.scope_type",
            "llm.request.type",
        ];
        let mut declared = keys.into_iter().filter_map(|key| self.text(key)).peekable();
        let has = |key| self.attribute(key).is_some();
        // Relay can dress a mark up as a tool span, but nothing was called.
        if has("nemo_relay.mark.projection") {
            Role::Other
        } else if declared.peek().is_some() {
            declared.find_map(named_role).unwrap_or(Role::Other)
        } else if has("gen_ai.tool.name") {
            Role::Tool
        } else if has("gen_ai.request.model") {
            Role::Llm
        } else {
            Role::Other
        }
    }

    pub(super) fn first_text(&self, keys: &[&str]) -> Option<String> {
        keys.iter()
            .find_map(|key| self.text(key))
            .map(str::to_owned)
    }

    /// An attribute as JSON. The conventions keep structured values as JSON text, so that is parsed.
    pub(super) fn payload(&self, key: &str) -> Option<Json> {
        match self.attribute(key)? {
            Value::StringValue(text) => {
                Some(serde_json::from_str(text).unwrap_or_else(|_| text.as_str().into()))
            }
            other => Some(plain(&AnyValue {
                value: Some(other.clone()),
            })),
        }
    }

    /// OpenInference's `input` or `output`, whose type says whether it is JSON.
    pub(super) fn typed_payload(&self, side: &str) -> Option<Json> {
        let key = format!("{side}.value");
        match self.text(&format!("{side}.mime_type")) {
            Some("text/plain") => self.text(&key).map(Json::from),
            _ => self.payload(&key),
        }
    }

    /// A value that Relay spread over one attribute for each member.
    pub(super) fn flattened_payload(&self, key: &str) -> Option<Json> {
        let members = distinct(&self.span.attributes).filter_map(|attribute| {
            let name = attribute.key.strip_prefix(key)?.strip_prefix('.')?;
            let value = plain(attribute.value.as_ref()?);
            let nested = value
                .as_str()
                .filter(|text| text.starts_with(['{', '[']))
                .and_then(|text| serde_json::from_str(text).ok());
            Some((name.to_owned(), nested.unwrap_or(value)))
        });
        let members: serde_json::Map<_, _> = members.collect();
        if members.is_empty() {
            self.payload(key)
        } else {
            Some(members.into())
        }
    }
}

fn named_role(name: &str) -> Option<Role> {
    Some(match &*name.to_ascii_lowercase() {
        "agent" | "invoke_agent" => Role::Agent,
        "tool" | "execute_tool" => Role::Tool,
        "llm" | "chat" | "completion" | "text_completion" | "generate_content" => Role::Llm,
        "embedder" | "embedding" | "embeddings" => Role::Embedding,
        _ => return None,
    })
}

fn plain(value: &AnyValue) -> Json {
    let text = json_text(value);
    serde_json::from_str(&text).unwrap_or(Json::String(text))
}
