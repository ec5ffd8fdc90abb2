//! What the Rust benchmark suites share: workloads, interleaved timing, counting and rows.

mod count;
mod row;
mod timing;
mod workload;

pub use count::{count_request, count_spans};
pub use row::Row;
pub use timing::{
    Scratch, interleave, is_selected, peak_memory_mib, plain_write, timed, timed_through,
};
pub use workload::{PROSE, Workload, resource, text};
