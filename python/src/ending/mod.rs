//! The ways in which a Python process ends.

pub mod interpreter;
pub mod open_sinks;
pub mod sigterm;

use std::time::{Duration, Instant};

use pyo3::prelude::*;

/// How long spans may hold up a process that is to end at once.
pub const GRACE: Duration = Duration::from_secs(5);

/// For an ending that runs no exit handlers. Unless it `is_certain`, every sink stays usable.
#[pyfunction]
pub fn settle_open_sinks(py: Python<'_>, is_certain: bool) {
    let sinks = open_sinks::all();
    py.detach(move || {
        if !open_sinks::settle(&sinks, is_certain, Instant::now() + GRACE) {
            warn_of_loss();
        }
        sigterm::let_it_finish();
    });
}

fn warn_of_loss() {
    // Not `eprintln!`, whose lock a fork can inherit.
    let line = b"spansink: the process ends with spans still on their way\n";
    let _ = nix::unistd::write(std::io::stderr(), line);
}
