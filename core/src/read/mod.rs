//! Reads trace files back: a streaming [`Reader`], and above it a [`Run`] of traces.
//!
//! ```no_run
//! let run = spansink::read("traces")?;
//! assert!(run.complete(), "{:?}", run.problems);
//! for trace in &run.traces {
//!     for call in run.tool_calls(trace) {
//!         println!("{}", call.name);
//!     }
//! }
//! # Ok::<(), spansink::Error>(())
//! ```

mod block;
mod calls;
mod convention;
mod cutter;
mod flat;
mod frame;
mod gaps;
mod input;
mod layout;
mod payload;
mod pipeline;
mod pool;
mod problem;
mod reader;
mod record;
mod run;
mod silence;
mod span;
mod text;
mod tree;
mod usage;

use std::path::Path;

pub use calls::{LlmCall, ToolCall, TraceSummary};
pub use flat::FlatJson;
pub use problem::{Place, Problem, ProblemKind};
pub use reader::{Item, Reader, Skipped};
pub use record::Record;
pub use run::{Query, Run};
pub use span::{ReadSpan, hex};
pub use tree::{Node, Trace};
pub use usage::Usage;

pub use crate::format::decode::{Departure, Departures, foreign_encoding};
pub use crate::format::plain::{distinct, json_text};

/// Reads a trace file, a directory of them, or standard input for `-`.
pub fn read(path: impl AsRef<Path>) -> crate::Result<Run> {
    Run::collect(Reader::open([path])?)
}
