//! A trace in one serialisable value.

use serde::Serialize;

use super::{LlmCall, Run, ToolCall, Trace, Usage};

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

impl Run {
    /// A trace with its calls, errors and tokens.
    pub fn summary<'a>(&self, trace: &'a Trace) -> TraceSummary<'a> {
        TraceSummary {
            trace,
            tool_calls: self.tool_calls(trace),
            llm_calls: self.llm_calls(trace),
            errors: self.errors(trace),
            usage: self.usage(trace),
        }
    }
}
