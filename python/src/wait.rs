//! Waiting for a flush without the GIL, and with an ear for Ctrl-C.

use std::time::{Duration, Instant};

use pyo3::exceptions::PyTimeoutError;
use pyo3::prelude::*;
use spansink::Flush;

use crate::error::raise;

/// How long a wait may keep Python from handling a signal.
pub const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

pub fn wait(py: Python<'_>, mut flush: Flush, timeout_millis: Option<f64>) -> PyResult<()> {
    let started = Instant::now();
    let timeout = timeout_millis
        .and_then(|millis| Duration::try_from_secs_f64(millis.max(0.0) / 1000.0).ok())
        .unwrap_or(Duration::MAX);
    loop {
        let turn = timeout
            .saturating_sub(started.elapsed())
            .min(SIGNAL_INTERVAL);
        let waiting = &mut flush;
        if let Some(outcome) = py.detach(move || waiting.wait_timeout(turn)) {
            return outcome.map_err(raise);
        }
        py.check_signals()?;
        if started.elapsed() >= timeout {
            let message = format!("spans are still on their way after {timeout:?}");
            return Err(PyTimeoutError::new_err(message));
        }
    }
}
