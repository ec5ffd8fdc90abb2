//! What a span stands for under the GenAI, OpenInference and Relay `full` conventions.

use super::ReadSpan;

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
