//! Token counts.

use serde::Serialize;

use super::ReadSpan;
use super::convention::Role;
use crate::otlp::Value;
use crate::projection::{self, Arena};

/// Token counts. One that was not reported is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Usage {
    /// Prompt tokens, cached ones included.
    pub input_tokens: u64,
    /// Generated tokens, reasoning included.
    pub output_tokens: u64,
    /// As reported, and at least input plus output.
    pub total_tokens: u64,
    /// Prompt tokens that came from a cache.
    pub cache_read_tokens: u64,
    /// Prompt tokens that went into a cache.
    pub cache_write_tokens: u64,
}

/// Where each count of [`Usage`] is found, in the order of its fields.
const ATTRIBUTES: [&[&str]; 5] = [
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

/// Relay's `full` convention has no counts of its own, only the members of the provider's response.
const RESPONSE: &str = "nemo_relay.end.output.";
const MEMBERS_WITH_COUNTS: [&str; 4] = ["usage", "token_usage", "usageMetadata", "chatResponse"];

impl Usage {
    fn from_counts([input, output, total, cache_read, cache_write]: [u64; 5]) -> Self {
        Self {
            input_tokens: input,
            output_tokens: output,
            total_tokens: total.max(input.saturating_add(output)),
            cache_read_tokens: cache_read,
            cache_write_tokens: cache_write,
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
}

impl ReadSpan {
    /// The tokens that this span itself reports, which may be totals of the spans below it.
    pub fn usage(&self) -> Usage {
        let count = |key: &&str| match self.attribute(key)? {
            Value::IntValue(count) => (*count).try_into().ok(),
            Value::DoubleValue(count) if count.is_finite() => Some(*count as u64),
            Value::StringValue(count) => count.parse().ok(),
            _ => None,
        };
        let counts = ATTRIBUTES.map(|keys| keys.iter().find_map(count).unwrap_or(0));
        if counts == [0; 5] && matches!(self.role(), Role::Llm | Role::Embedding) {
            return self.usage_in_response();
        }
        Usage::from_counts(counts)
    }

    fn usage_in_response(&self) -> Usage {
        let arena = Arena::new();
        let member = |name| arena.parse_embedded(self.text(&[RESPONSE, name].concat())?);
        let body = arena.object(MEMBERS_WITH_COUNTS.map(|name| (name, member(name).into())));
        let usage = projection::Usage::of_any_body(body, &self.span.name);
        let counts = [
            usage.prompt,
            usage.completion,
            usage.total,
            usage.cache_read,
            usage.cache_write,
        ];
        Usage::from_counts(counts.map(Option::unwrap_or_default))
    }
}
