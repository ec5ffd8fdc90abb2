//! Keeps daemon threads from crashing an interpreter that exits.
//!
//! Before 3.14, such a thread ends by `pthread_exit` when it next asks for the GIL. PyO3 prevents
//! that where Rust asks. Where Python code that Rust has called asks, the unwinding passes through
//! Rust's frames and aborts the process. So no thread may be there when the interpreter finalizes.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use pyo3::prelude::*;

/// Bounds both waits: a call may never return, and exit handlers can be run without an exit.
const PATIENCE: Duration = Duration::from_secs(1);

// Changed only under the GIL, which orders them.
static CALLS: AtomicUsize = AtomicUsize::new(0);
static IS_FINALIZING: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_FINALIZER: Cell<bool> = const { Cell::new(false) };
}

/// Held while Python code may run on Rust's behalf.
pub struct CallingPython(());

impl CallingPython {
    pub fn begin(py: Python<'_>) -> Self {
        if IS_FINALIZING.load(Ordering::Relaxed) && !IS_FINALIZER.get() {
            // If the interpreter does finalize, this never returns.
            py.detach(|| sleep(PATIENCE));
            IS_FINALIZING.store(false, Ordering::Relaxed);
        }
        CALLS.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for CallingPython {
    fn drop(&mut self) {
        CALLS.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Unlike `threading`, this also works while `atexit` handlers run.
#[pyfunction]
pub fn call_in_thread(work: Py<PyAny>) -> PyResult<()> {
    let call = move |py: Python<'_>| {
        let _calling = CallingPython::begin(py);
        if let Err(error) = work.call0(py) {
            error.write_unraisable(py, None);
        }
    };
    std::thread::Builder::new().spawn(|| Python::try_attach(call))?;
    Ok(())
}

/// An `atexit` handler that acts when it is dropped, which is after every handler has run. Until
/// then other threads have work to do, such as a batch processor's last export.
#[pyclass]
#[derive(Default)]
struct AfterExitHandlers {
    has_run: bool,
}

#[pymethods]
impl AfterExitHandlers {
    fn __call__(&mut self) {
        self.has_run = true;
    }
}

impl Drop for AfterExitHandlers {
    fn drop(&mut self) {
        // `multiprocessing` drops the handlers that a child inherits.
        if !self.has_run {
            return;
        }
        IS_FINALIZER.set(true);
        IS_FINALIZING.store(true, Ordering::Relaxed);
        let began = Instant::now();
        while CALLS.load(Ordering::Relaxed) > 0 && began.elapsed() < PATIENCE {
            Python::try_attach(|py| py.detach(|| sleep(Duration::from_millis(1))));
        }
    }
}

pub fn install(py: Python<'_>) -> PyResult<()> {
    let handler = AfterExitHandlers::default();
    py.import("atexit")?.call_method1("register", (handler,))?;
    Ok(())
}
