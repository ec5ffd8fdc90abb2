//! A trace's tool calls, LLM calls and tokens.

use serde::Serialize;
use serde_json::Value as Json;

use super::convention::Role;
use super::{ReadSpan, Run, Trace, Usage, hex};

/// One call of a tool.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolCall {
    /// Its span, as an index into [`Run::spans`].
    pub span: usize,
    /// Its span's id in hex.
    pub span_id: String,
    /// The tool's name.
    pub name: String,
    /// The id that the model gave the call.
    pub call_id: Option<String>,
    /// What it was given. JSON text is parsed.
    pub arguments: Option<Json>,
    /// What it returned. JSON text is parsed.
    pub result: Option<Json>,
    /// Why it failed, if it did.
    pub error: Option<String>,
}

/// One call of a language model.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LlmCall {
    /// Its span, as an index into [`Run::spans`].
    pub span: usize,
    /// Its span's id in hex.
    pub span_id: String,
    /// The model that answered, else the one that was asked.
    pub model: Option<String>,
    /// Its tokens.
    pub usage: Usage,
    /// Why it failed, if it did.
    pub error: Option<String>,
}

/// What is known of one trace. Numbers in lists index [`Run::spans`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TraceSummary<'a> {
    /// Its id, spans and times.
    #[serde(flatten)]
    pub trace: &'a Trace,
    /// See [`Run::tool_calls`].
    pub tool_calls: Vec<ToolCall>,
    /// See [`Run::llm_calls`].
    pub llm_calls: Vec<LlmCall>,
    /// See [`Run::errors`].
    pub errors: Vec<usize>,
    /// See [`Run::usage`].
    pub usage: Usage,
}

/// What the spans under one span add up to.
#[derive(Default)]
struct Below {
    /// Tokens that an LLM span above would report again, being only a wrapper.
    wrapped: Usage,
    wrapped_calls: usize,
    /// The position of the last wrapped call among all calls.
    last_call: usize,
    /// Tokens spent within a tool or agent, which no LLM span above includes.
    delegated: Usage,
}

impl Run {
    /// A trace with its calls, errors and tokens.
    pub fn summary<'a>(&self, trace: &'a Trace) -> TraceSummary<'a> {
        let (llm_calls, usage) = self.tally(trace);
        TraceSummary {
            trace,
            tool_calls: self.tool_calls(trace),
            llm_calls,
            errors: self.errors(trace),
            usage,
        }
    }

    /// The trace's tool calls, in the order in which they began.
    pub fn tool_calls(&self, trace: &Trace) -> Vec<ToolCall> {
        let tools = trace
            .spans
            .iter()
            .copied()
            .filter(|index| self.spans[*index].role() == Role::Tool);
        self.by_start(tools)
            .into_iter()
            .map(|index| tool_call(index, &self.spans[index]))
            .collect()
    }

    /// The trace's LLM calls, in the order in which they began. Where several layers of
    /// instrumentation wrap one call, only the innermost counts.
    pub fn llm_calls(&self, trace: &Trace) -> Vec<LlmCall> {
        self.tally(trace).0
    }

    /// The trace's tokens. A span that reports the totals of spans below it adds nothing to them.
    pub fn usage(&self, trace: &Trace) -> Usage {
        self.tally(trace).1
    }

    /// Goes through the trace backwards, so that children come before their parent.
    fn tally(&self, trace: &Trace) -> (Vec<LlmCall>, Usage) {
        let mut calls: Vec<LlmCall> = Vec::new();
        let mut levels: Vec<Below> = Vec::new();
        for &index in trace
            .spans
            .iter()
            .rev()
            .filter(|index| !self.nodes[**index].is_copy)
        {
            let (read, depth) = (&self.spans[index], self.nodes[index].depth);
            levels.resize_with(depth + 2, Below::default);
            let mut below = levels.pop().unwrap_or_default();
            let own = read.usage();
            match read.role() {
                Role::Llm => {
                    below.wrapped = below.wrapped.at_least(own);
                    match below.wrapped_calls {
                        0 => {
                            (below.wrapped_calls, below.last_call) = (1, calls.len());
                            calls.push(llm_call(index, read, own));
                        }
                        1 => calls[below.last_call].usage = below.wrapped,
                        _ => {}
                    }
                }
                Role::Other if own == Usage::default() => {}
                _ => {
                    let delegated = below.wrapped.plus(below.delegated).at_least(own);
                    below = Below {
                        delegated,
                        ..Below::default()
                    };
                }
            }
            let level = &mut levels[depth];
            level.wrapped = level.wrapped.plus(below.wrapped);
            level.delegated = level.delegated.plus(below.delegated);
            level.wrapped_calls += below.wrapped_calls;
            level.last_call = level.last_call.max(below.last_call);
        }
        calls.reverse();
        calls.sort_by_key(|call| self.spans[call.span].span.start_time_unix_nano);
        let usage = levels.first().map(|top| top.wrapped.plus(top.delegated));
        (calls, usage.unwrap_or_default())
    }
}

fn tool_call(index: usize, read: &ReadSpan) -> ToolCall {
    let payload = |gen_ai, relay, open_inference, adk| {
        let payload = read
            .payload(gen_ai)
            .or_else(|| read.flattened_payload(relay));
        payload
            .or_else(|| read.typed_payload(open_inference))
            .or_else(|| read.payload(adk))
    };
    ToolCall {
        span: index,
        span_id: hex(&read.span.span_id),
        name: read
            .first_text(&["gen_ai.tool.name", "tool.name"])
            .unwrap_or_else(|| read.span.name.clone()),
        call_id: read.first_text(&[
            "gen_ai.tool.call.id",
            "tool_call.id",
            "tool.id",
            "nemo_relay.tool_call_id",
        ]),
        arguments: payload(
            "gen_ai.tool.call.arguments",
            "nemo_relay.start.input",
            "input",
            "gcp.vertex.agent.tool_call_args",
        ),
        result: payload(
            "gen_ai.tool.call.result",
            "nemo_relay.end.output",
            "output",
            "gcp.vertex.agent.tool_response",
        ),
        error: read.error().map(str::to_owned),
    }
}

fn llm_call(index: usize, read: &ReadSpan, usage: Usage) -> LlmCall {
    LlmCall {
        span: index,
        span_id: hex(&read.span.span_id),
        model: read.first_text(&[
            "gen_ai.response.model",
            "llm.response.model_name",
            "llm.model_name",
            "nemo_relay.model_name",
            "gen_ai.request.model",
            "llm.request.model_name",
        ]),
        usage,
        error: read.error().map(str::to_owned),
    }
}
