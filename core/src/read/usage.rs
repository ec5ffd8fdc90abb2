//! Token counts.

use serde::Serialize;
use serde_json::Value as Json;

use super::ReadSpan;
use super::convention::Role;
use crate::otlp::Value;

/// Token counts. One that was not reported is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Usage {
    /// Prompt tokens, cached ones included.
    pub input_tokens: u64,
    /// Generated tokens.
    pub output_tokens: u64,
    /// As reported, and at least input plus output.
    pub total_tokens: u64,
    /// Prompt tokens that came from a cache.
    pub cache_read_tokens: u64,
    /// Prompt tokens that went into a cache.
    pub cache_write_tokens: u64,
}

/// Where each count of [`Usage`] is found, in the order of its fields.
type Names = [&'static [&'static str]; 5];

const ATTRIBUTES: Names = [
    &[
        "gen_ai.usage.input_tokens",
        "gen_ai.usage.prompt_tokens",
        "llm.token_count.prompt",
    ],
    &[
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "llm.token_count.completion",
    ],
    &[
        "gen_ai.usage.total_tokens",
        "llm.usage.total_tokens",
        "llm.token_count.total",
    ],
    &[
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "llm.token_count.prompt_details.cache_read",
    ],
    &[
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
        "llm.token_count.prompt_details.cache_write",
    ],
];

/// Relay's `full` convention has no counts of its own, only the provider's response.
const RESPONSE_USAGE: [&str; 3] = [
    "nemo_relay.end.output.usage",
    "nemo_relay.end.output.token_usage",
    "nemo_relay.end.output.usageMetadata",
];

const RESPONSE_MEMBERS: Names = [
    &[
        "/prompt_tokens",
        "/input_tokens",
        "/inputTokens",
        "/input",
        "/promptTokenCount",
    ],
    &[
        "/completion_tokens",
        "/output_tokens",
        "/completionTokens",
        "/outputTokens",
        "/output",
        "/candidatesTokenCount",
    ],
    &[
        "/total_tokens",
        "/totalTokens",
        "/total",
        "/totalTokenCount",
    ],
    &[
        "/cached_tokens",
        "/cachedTokens",
        "/prompt_tokens_details/cached_tokens",
        "/input_tokens_details/cached_tokens",
        "/cache_read_tokens",
        "/cache_read_input_tokens",
        "/cacheReadTokens",
        "/cacheReadInputTokens",
        "/cacheRead",
        "/cachedContentTokenCount",
    ],
    &[
        "/cache_write_tokens",
        "/cache_creation_input_tokens",
        "/cacheWriteTokens",
        "/cacheCreationInputTokens",
        "/cacheWrite",
    ],
];

impl Usage {
    fn from_counts(
        [
            input_tokens,
            output_tokens,
            total,
            cache_read_tokens,
            cache_write_tokens,
        ]: [u64; 5],
    ) -> Self {
        let total_tokens = total.max(input_tokens.saturating_add(output_tokens));
        Self {
            input_tokens,
            output_tokens,
            total_tokens,
            cache_read_tokens,
            cache_write_tokens,
        }
    }

    fn counts(self) -> [u64; 5] {
        [
            self.input_tokens,
            self.output_tokens,
            self.total_tokens,
            self.cache_read_tokens,
            self.cache_write_tokens,
        ]
    }

    fn look_up(names: &Names, count: impl Fn(&str) -> Option<u64>) -> [u64; 5] {
        names.map(|names| names.iter().find_map(|name| count(name)).unwrap_or(0))
    }

    fn combine(self, other: Self, count: fn(u64, u64) -> u64) -> Self {
        Self::from_counts(std::array::from_fn(|at| {
            count(self.counts()[at], other.counts()[at])
        }))
    }

    pub(super) fn plus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add)
    }

    pub(super) fn at_least(self, other: Self) -> Self {
        self.combine(other, u64::max)
    }

    fn of_response(usage: &Json, span_name: &str) -> Self {
        let mut counts = Self::look_up(&RESPONSE_MEMBERS, |name| usage.pointer(name)?.as_u64());
        // Anthropic alone leaves cached tokens out of its input count.
        let has = |name| usage.get(name).is_some();
        let has_its_members = !has("prompt_tokens")
            && (has("cache_read_input_tokens") || has("cache_creation_input_tokens"));
        let span_name = span_name.to_ascii_lowercase();
        if has_its_members || span_name.starts_with("anthropic") || span_name.starts_with("claude")
        {
            let [input, _, _, read, written] = &mut counts;
            *input = input.saturating_add(*read).saturating_add(*written);
        }
        Self::from_counts(counts)
    }
}

impl ReadSpan {
    /// The tokens that this span itself reports, which may be totals of the spans below it.
    pub fn usage(&self) -> Usage {
        let usage = Usage::from_counts(Usage::look_up(&ATTRIBUTES, |key| {
            match self.attribute(key)? {
                Value::IntValue(count) => (*count).try_into().ok(),
                Value::DoubleValue(count) if count.is_finite() => Some(*count as u64),
                Value::StringValue(count) => count.parse().ok(),
                _ => None,
            }
        }));
        if usage != Usage::default() || !matches!(self.role(), Role::Llm | Role::Embedding) {
            return usage;
        }
        let response = RESPONSE_USAGE.iter().find_map(|key| self.payload(key));
        response
            .as_ref()
            .map(|usage| Usage::of_response(usage, &self.span.name))
            .unwrap_or_default()
    }
}
