//! Living inside someone else's process: forks, exit, signals and standard error.
//!
//! The core uses the standard library's locks throughout, because they keep no global table
//! that a fork could leave locked.

mod exit;
mod fork;

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use nix::sys::signal::{SigSet, Signal};

pub(crate) use self::exit::{AtExit, run_at_exit};
pub(crate) use self::fork::{PerProcess, Uninherited};
use crate::error::{Error, ErrorKind, Result};

#[allow(unsafe_code)]
fn install_hooks() {
    // Not a `Once`, which a fork could leave waiting. Installing twice does no harm.
    static INSTALLED: AtomicBool = AtomicBool::new(false);
    if !INSTALLED.load(Ordering::Acquire) {
        // SAFETY: only the C library knows of forks and exit. Both callbacks are plain functions
        // that cannot unwind, and the one that runs in a child is async-signal-safe.
        unsafe {
            libc::pthread_atfork(None, None, Some(fork::in_child));
            libc::atexit(exit::at_exit);
        }
        INSTALLED.store(true, Ordering::Release);
    }
}

/// Starts a thread that takes none of the host's signals. That also turns a file size limit
/// into a failed write, where `SIGXFSZ` would end the process.
pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let (started, has_started) = oneshot::channel();
    let thread = thread::Builder::new().name(name.into()).spawn(move || {
        let mut signals = SigSet::all();
        for fault in [
            Signal::SIGSEGV,
            Signal::SIGBUS,
            Signal::SIGILL,
            Signal::SIGFPE,
        ] {
            signals.remove(fault);
        }
        let _ = signals.thread_block();
        let _ = started.send(());
        work();
    });
    // A starting thread briefly holds locks that a fork must not inherit.
    let _ = has_started.recv();
    thread.map_err(|cause| Error::new(ErrorKind::Io, format!("cannot start a thread: {cause}")))
}

/// Runs `work`, turning a panic into an error.
pub(crate) fn contain_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Error::new(
            ErrorKind::Io,
            "internal error: spansink panicked",
        ))
    })
}

/// Locks a mutex whose data stays valid even if a holder panicked.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Says what no caller may be left to hear. It avoids `eprintln!`, whose lock a fork can inherit.
pub(crate) fn warn(message: impl Display) {
    let line = format!("spansink: {message}\n");
    let _ = rustix::io::write(rustix::stdio::stderr(), line.as_bytes());
}
