//! Token counts and cost.

use super::{ANTHROPIC, Response, anthropic, gemini, oci};
use crate::projection::json::Json;

const PROMPT: &[&str] = &["prompt_tokens", "input_tokens", "inputTokens", "input"];
const COMPLETION: &[&str] = &[
    "completion_tokens",
    "output_tokens",
    "completionTokens",
    "outputTokens",
    "output",
];
const TOTAL: &[&str] = &["total_tokens", "totalTokens", "total"];
const CACHED: &[&str] = &["cached_tokens", "cachedTokens"];
const CACHE_READ: &[&str] = &[
    "cache_read_tokens",
    "cache_read_input_tokens",
    "cacheReadTokens",
    "cacheReadInputTokens",
    "cacheRead",
];
const CACHE_WRITE: &[&str] = &[
    "cache_write_tokens",
    "cache_creation_input_tokens",
    "cacheWriteTokens",
    "cacheCreationInputTokens",
    "cacheWrite",
];
const UNCACHED: &[&str] = &["uncached_input_tokens", "uncachedInputTokens"];

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub prompt: Option<u64>,
    pub completion: Option<u64>,
    pub total: Option<u64>,
    pub cache_read: Option<u64>,
    pub cache_write: Option<u64>,
    pub uncached: Option<u64>,
}

/// Where a payload of no known API keeps its usage, in order.
fn loose_places(data: Json) -> [Json; 2] {
    [data.get("usage"), data.get("token_usage")]
}

impl Usage {
    pub(super) fn annotated(usage: Json) -> Self {
        let count = |name| usage.get(name).as_u64();
        Self {
            prompt: count("prompt_tokens"),
            completion: count("completion_tokens"),
            total: count("total_tokens"),
            cache_read: count("cache_read_tokens"),
            cache_write: count("cache_write_tokens"),
            uncached: count("uncached_input_tokens"),
        }
    }

    /// Reads the prompt, completion and total counts, and the cached one from its group.
    pub(super) fn including_cache(usage: Json, names: [&str; 3], cached: [&str; 2]) -> Self {
        let counts = names.map(|name| usage.get(name).as_u64());
        Self::of_counts(counts, cached.into_iter().fold(usage, Json::get).as_u64())
    }

    /// For an API whose prompt count includes what was read from the cache.
    pub(super) fn of_counts(counts: [Option<u64>; 3], cache_read: Option<u64>) -> Self {
        let [prompt, completion, total] = counts;
        Self {
            prompt,
            completion,
            total,
            cache_read,
            cache_write: None,
            uncached: prompt.and_then(|prompt| prompt.checked_sub(cache_read?)),
        }
    }

    /// Counts under any of their usual names, whatever the shape of the payload.
    pub fn loose(data: Json) -> Self {
        let places = loose_places(data);
        let find = |places: [Json; 2], names: &[&str]| {
            let in_place = |place: Json| names.iter().find_map(|name| place.get(name).as_u64());
            places.into_iter().find_map(in_place)
        };
        let detail = |group| find(places.map(|place| place.get(group)), &["cached_tokens"]);
        let (prompt, completion) = (find(places, PROMPT), find(places, COMPLETION));
        let least = prompt.unwrap_or(0).saturating_add(completion.unwrap_or(0));
        Self {
            prompt,
            completion,
            total: find(places, TOTAL).filter(|total| *total >= least),
            cache_read: find(places, CACHED)
                .or_else(|| detail("prompt_tokens_details"))
                .or_else(|| detail("input_tokens_details"))
                .or_else(|| find(places, CACHE_READ)),
            cache_write: find(places, CACHE_WRITE),
            uncached: find(places, UNCACHED),
        }
    }

    /// Counts in a body of any API, however odd the rest of it is. As in the GenAI conventions,
    /// the prompt includes cached tokens and the completion includes thoughts.
    pub fn of_any_body(body: Json, route: &str) -> Self {
        let usage = body.get("usage");
        let marks = [
            "cache_read_input_tokens",
            "cache_creation_input_tokens",
            "iterations",
        ];
        if usage.first_of(&marks).exists() && !usage.has("prompt_tokens") {
            let usage = anthropic::usage(usage).or(Self::loose(body));
            return usage.with_cache_counted(None, ANTHROPIC);
        }
        let (gemini, thoughts) = gemini::usage(body.get("usageMetadata")).unwrap_or_default();
        let oci = oci::usage(oci::open(body, "chatResponse").0.get("usage"));
        let usage = Self::loose(body).or(gemini.with_thoughts(thoughts)).or(oci);
        usage.with_cache_counted(None, route)
    }

    /// Gemini alone counts thoughts apart from the completion.
    pub fn with_thoughts(self, thoughts: Option<u64>) -> Self {
        let counts = self.completion.into_iter().chain(thoughts);
        let completion = counts.reduce(u64::saturating_add);
        Self { completion, ..self }
    }

    /// Fills gaps from `other`. Prompt counts that are already split by cache stay together.
    pub fn or(self, other: Self) -> Self {
        let split = [self, other]
            .into_iter()
            .find(|usage| usage.uncached.is_some());
        let input = split.unwrap_or(Self {
            prompt: self.prompt.or(other.prompt),
            cache_read: self.cache_read.or(other.cache_read),
            cache_write: self.cache_write.or(other.cache_write),
            ..self
        });
        Self {
            completion: self.completion.or(other.completion),
            total: self.total.or(other.total),
            ..input
        }
    }

    /// Anthropic counts cached tokens apart from the prompt; both conventions count them in.
    pub fn with_cache_counted(self, response: Option<&Response>, provider: &str) -> Self {
        let is_anthropic = match response.map_or("", |response| response.api) {
            "" | "custom" => {
                let provider = provider.to_ascii_lowercase();
                provider.starts_with("anthropic") || provider.starts_with("claude")
            }
            api => api == ANTHROPIC,
        };
        if !is_anthropic {
            return self;
        }
        let cached = [self.cache_read, self.cache_write].into_iter().flatten();
        let prompt = self
            .prompt
            .map(|prompt| cached.fold(prompt, u64::saturating_add));
        let total = prompt.and_then(|prompt| prompt.checked_add(self.completion?));
        let total = total.or(self.total);
        Self {
            prompt,
            total,
            ..self
        }
    }
}

#[derive(Clone, Copy)]
pub struct Cost<'a> {
    pub amount: Option<f64>,
    pub currency: &'a str,
}

impl<'a> Cost<'a> {
    pub fn annotated(cost: Json<'a>) -> Option<Self> {
        // A catalogue leaves the total out when it lacks a rate, so its parts do not add up.
        let is_summed = cost.str("source") != Some("model_pricing");
        Some(Self::of_object(cost.object()?, is_summed))
    }

    /// The cost in the usage of a known API.
    pub(super) fn reported(usage: Json<'a>) -> Option<Self> {
        let amount = usage.get("cost_usd").or(usage.get("cost"));
        Self::dollars(amount).or_else(|| Self::loose(usage))
    }

    /// What an end event says that it cost, best first.
    pub fn candidates(
        response: Option<&Response<'a>>,
        data: Json<'a>,
    ) -> impl Iterator<Item = Self> {
        let costs = match response.and_then(|response| response.cost) {
            Some(cost) => [Some(cost), None],
            None => loose_places(data).map(Self::loose),
        };
        costs
            .into_iter()
            .flatten()
            .filter(|cost| cost.amount.is_some())
    }

    fn loose(usage: Json<'a>) -> Option<Self> {
        let itemised = Some(Self::of_object(usage.get("cost"), true));
        Self::dollars(usage.get("cost_usd")).or(itemised.filter(|cost| cost.amount.is_some()))
    }

    fn dollars(amount: Json) -> Option<Self> {
        Some(Self {
            amount: Some(amount.as_f64()?),
            currency: "USD",
        })
    }

    fn of_object(cost: Json<'a>, is_summed: bool) -> Self {
        let parts = ["input", "output", "cache_read", "cache_write"].into_iter();
        let sum = parts
            .filter_map(|name| cost.get(name).as_f64())
            .reduce(|sum, part| sum + part);
        Self {
            amount: cost.get("total").as_f64().or(sum.filter(|_| is_summed)),
            currency: cost.str("currency").unwrap_or("USD"),
        }
    }
}
