//! Living inside someone else's process: forks, exit, signals and standard error.
//!
//! The core uses the standard library's locks throughout, because they keep no global table
//! that a fork could leave locked.

use std::fmt::Display;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::thread::{self, JoinHandle};

use nix::sys::signal::{SigSet, Signal};
use once_cell::race::OnceBox;

use crate::error::{Error, ErrorKind, Result};

/// How many forks lie between the first process and this one.
static GENERATION: AtomicUsize = AtomicUsize::new(0);
static EXITING: OnceBox<PerProcess<Mutex<ExitList>>> = OnceBox::new();

type ExitList = Vec<Weak<dyn AtExit>>;

/// A value that each forked child makes anew. A child never touches or drops its parent's,
/// whose threads it lacks and whose locks may be held.
pub(crate) struct PerProcess<T> {
    generation: usize,
    value: ManuallyDrop<OnceLock<T>>,
    child: OnceBox<Self>,
}

impl<T> PerProcess<T> {
    pub(crate) fn new(value: T) -> Self {
        Self::holding(OnceLock::from(value))
    }

    fn holding(value: OnceLock<T>) -> Self {
        install_hooks();
        Self {
            generation: GENERATION.load(Ordering::Relaxed),
            value: ManuallyDrop::new(value),
            child: OnceBox::new(),
        }
    }

    /// This process's value, unless it is a child that has made none.
    pub(crate) fn get(&self) -> Option<&T> {
        self.slot().get()
    }

    pub(crate) fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.slot().get_or_init(make)
    }

    fn slot(&self) -> &OnceLock<T> {
        if self.is_ours() {
            return &self.value;
        }
        self.child
            .get_or_init(|| Box::new(Self::holding(OnceLock::new())))
            .slot()
    }

    fn is_ours(&self) -> bool {
        self.generation == GENERATION.load(Ordering::Relaxed)
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        if self.is_ours() {
            self.value.take();
        }
    }
}

/// Work to do if the process exits while its owner is still alive.
pub(crate) trait AtExit: Send + Sync {
    fn at_exit(&self);
}

pub(crate) fn run_at_exit(work: Weak<dyn AtExit>) {
    let exiting = EXITING.get_or_init(|| Box::new(PerProcess::new(Mutex::default())));
    let mut list = lock(exiting.get_or_init(Mutex::default));
    list.retain(|earlier| earlier.strong_count() > 0);
    list.push(work);
}

#[allow(unsafe_code)]
fn install_hooks() {
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Ordering::Relaxed);
    }
    extern "C" fn at_exit() {
        let _ = catch_unwind(|| {
            let list = EXITING
                .get()
                .and_then(PerProcess::get)
                .map(|list| lock(list).clone());
            list.iter()
                .flatten()
                .filter_map(Weak::upgrade)
                .for_each(|work| work.at_exit());
        });
    }
    // Not a `Once`, which a fork could leave waiting. Installing twice does no harm.
    static INSTALLED: AtomicBool = AtomicBool::new(false);
    if !INSTALLED.load(Ordering::Acquire) {
        // SAFETY: only the C library knows of forks and exit. Both callbacks are plain functions
        // that cannot unwind, and the one that runs in a child is async-signal-safe.
        unsafe {
            libc::pthread_atfork(None, None, Some(in_child));
            libc::atexit(at_exit);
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
