//! NeMo Relay's ATOF events as spans.
//!
//! An `Event` is parsed once. A `Tracker` finds its place in a trace, and each `Target` describes it
//! in one convention: `full`, `gen_ai` or `openinference`.

mod attributes;
mod counts;
mod environment;
mod event;
mod failure;
mod full;
mod gen_ai;
mod json;
mod lineage;
mod llm;
mod native;
mod openinference;
mod packed;
mod projector;
mod promotion;
mod target;
mod tracker;

pub use self::counts::EventCounts;
pub use self::event::check_event;
pub(crate) use self::json::{Arena, Json};
pub(crate) use self::llm::Usage;
pub(crate) use self::packed::{PackedSpan, Unpacker};
pub(crate) use self::projector::{Projected, Projector};
