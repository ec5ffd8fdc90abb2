//! Seeded spans, as the Rust SDK hands them to a processor.

use std::time::{Duration, SystemTime};

use fastrand::Rng;
use opentelemetry::trace::{Event, Link, SpanContext, SpanKind, Status, TraceFlags, TraceState};
use opentelemetry::{Array, InstrumentationScope, KeyValue, Value};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::{SpanData, SpanEvents, SpanLinks};

pub const PROSE: &[&str] = &[
    "the ",
    "model ",
    "said ",
    "that ",
    "a ",
    "function ",
    "returns ",
    "results, ",
    "with ",
    "each ",
    "request ",
    "and ",
    "then ",
    "checks ",
    "its ",
    "answer. ",
    "Please ",
    "explain ",
    "why ",
    "this ",
    "happens ",
    "\"quoted\" ",
    "done.\n",
    "naïve ",
    "café ",
    "→ ",
];
const CJK: &[&str] = &[
    "模型",
    "は回答を",
    "確認します。",
    "요청을 ",
    "处理中，",
    "東京",
    "\n",
];
const ESCAPES: &[&str] = &[
    "{\"a\":",
    "\"b\\n\"",
    "\n",
    "\t",
    "\\\\",
    "\u{1b}[0m",
    "C:\\x",
    "}",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    /// 8 scalar attributes.
    Small,
    /// Those and two 4 KB texts, in which some characters need escaping or are not ASCII.
    Llm,
    /// Any of the others' traits, with arrays, links and errors.
    Mixed,
    MegabyteStrings,
    ManyAttributes,
    ManyEvents,
    ManyScopes,
    Cjk,
    EscapeHeavy,
}

impl Workload {
    pub const ALL: [Self; 9] = [
        Self::Small,
        Self::Llm,
        Self::Mixed,
        Self::MegabyteStrings,
        Self::ManyAttributes,
        Self::ManyEvents,
        Self::ManyScopes,
        Self::Cjk,
        Self::EscapeHeavy,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Small => "small",
            Self::Llm => "llm",
            Self::Mixed => "mixed",
            Self::MegabyteStrings => "1 MB strings",
            Self::ManyAttributes => "500 attributes",
            Self::ManyEvents => "100 events",
            Self::ManyScopes => "200 scopes",
            Self::Cjk => "CJK text",
            Self::EscapeHeavy => "escape-heavy text",
        }
    }

    /// Enough spans for some tens of megabytes.
    pub fn usual_count(self) -> usize {
        match self {
            Self::Small | Self::ManyScopes => 102_400,
            Self::Mixed => 20_480,
            Self::Llm | Self::Cjk | Self::EscapeHeavy => 10_240,
            Self::ManyAttributes | Self::ManyEvents => 3072,
            Self::MegabyteStrings => 96,
        }
    }

    /// The same spans at every call.
    pub fn spans(self, count: usize) -> Vec<SpanData> {
        let mut rng = Rng::with_seed(7);
        (0..count).map(|index| self.span(index, &mut rng)).collect()
    }

    fn span(self, index: usize, rng: &mut Rng) -> SpanData {
        let mut span = small(index, rng);
        match self {
            Self::Small => {}
            Self::Llm => add_texts(&mut span, PROSE, 4096, rng),
            Self::Cjk => add_texts(&mut span, CJK, 4096, rng),
            Self::EscapeHeavy => add_texts(&mut span, ESCAPES, 4096, rng),
            Self::MegabyteStrings => span
                .attributes
                .push(KeyValue::new("document", text(PROSE, 1_000_000, rng))),
            Self::ManyAttributes => add_attributes(&mut span, 492, rng),
            Self::ManyEvents => add_events(&mut span, 100, rng),
            Self::ManyScopes => span.instrumentation_scope = scope(200, rng),
            Self::Mixed => {
                span.instrumentation_scope = scope(5, rng);
                match rng.u8(..10) {
                    0 | 1 => add_texts(
                        &mut span,
                        [PROSE, CJK, ESCAPES][rng.usize(..3)],
                        rng.usize(..8000),
                        rng,
                    ),
                    2 => add_attributes(&mut span, rng.usize(..60), rng),
                    3 => add_events(&mut span, rng.usize(..12), rng),
                    4 => span.status = Status::error(text(PROSE, 200, rng)),
                    5 => span
                        .links
                        .links
                        .push(Link::with_context(context(rng.usize(..), rng))),
                    6 => {
                        let vector = Array::F64((0..64).map(|_| rng.f64()).collect());
                        span.attributes
                            .push(KeyValue::new("embedding", Value::Array(vector)));
                    }
                    _ => {}
                }
            }
        }
        span
    }
}

pub fn resource() -> Resource {
    Resource::builder().with_service_name("bench").build()
}

fn small(index: usize, rng: &mut Rng) -> SpanData {
    let start_time = SystemTime::UNIX_EPOCH
        + Duration::new(1_800_000_000 + index as u64, rng.u32(..1_000_000_000));
    SpanData {
        span_context: context(index / 20, rng),
        parent_span_id: rng.u64(1..).into(),
        parent_span_is_remote: false,
        span_kind: SpanKind::Client,
        name: "chat demo-model".into(),
        start_time,
        end_time: start_time + Duration::from_micros(rng.u64(..900_000)),
        attributes: vec![
            KeyValue::new("gen_ai.operation.name", "chat"),
            KeyValue::new("gen_ai.request.model", "demo-model"),
            KeyValue::new(
                "gen_ai.response.id",
                format!("response-{:012x}", rng.u32(..)),
            ),
            KeyValue::new("gen_ai.usage.input_tokens", rng.i64(1..9000)),
            KeyValue::new("gen_ai.usage.output_tokens", rng.i64(1..900)),
            KeyValue::new("gen_ai.request.temperature", rng.f64()),
            KeyValue::new("gen_ai.request.stream", rng.bool()),
            KeyValue::new("step", index as i64),
        ],
        dropped_attributes_count: 0,
        events: SpanEvents::default(),
        links: SpanLinks::default(),
        status: Status::Ok,
        instrumentation_scope: InstrumentationScope::builder("bench")
            .with_version("1.0")
            .build(),
    }
}

fn context(trace: usize, rng: &mut Rng) -> SpanContext {
    let trace_id = Rng::with_seed(trace as u64).u128(1..);
    SpanContext::new(
        trace_id.into(),
        rng.u64(1..).into(),
        TraceFlags::SAMPLED,
        false,
        TraceState::NONE,
    )
}

fn scope(among: usize, rng: &mut Rng) -> InstrumentationScope {
    InstrumentationScope::builder(format!("library-{}", rng.usize(..among)))
        .with_version("1.0")
        .build()
}

pub fn text(words: &[&str], bytes: usize, rng: &mut Rng) -> String {
    let mut text = String::with_capacity(bytes + 16);
    while text.len() < bytes {
        text.push_str(words[rng.usize(..words.len())]);
    }
    text
}

fn add_texts(span: &mut SpanData, words: &[&str], bytes_each: usize, rng: &mut Rng) {
    for key in ["gen_ai.input.messages", "gen_ai.output.messages"] {
        span.attributes
            .push(KeyValue::new(key, text(words, bytes_each, rng)));
    }
}

fn add_attributes(span: &mut SpanData, count: usize, rng: &mut Rng) {
    span.attributes
        .extend((0..count).map(|index| match index % 2 {
            0 => KeyValue::new(
                format!("llm.input_messages.{index}.content"),
                text(PROSE, 20, rng),
            ),
            _ => KeyValue::new(
                format!("llm.input_messages.{index}.tokens"),
                rng.i64(..1000),
            ),
        }));
}

fn add_events(span: &mut SpanData, count: usize, rng: &mut Rng) {
    span.events.events.extend((0..count).map(|index| {
        let attributes = vec![
            KeyValue::new("index", index as i64),
            KeyValue::new("delta", text(PROSE, 12, rng)),
        ];
        Event::new("llm.chunk", span.start_time, attributes, 0)
    }));
}
