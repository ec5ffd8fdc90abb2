//! Lets spans reach the disk before a `SIGTERM` that the program does not handle ends it.
//!
//! The handler is not Python's, which would wait for the main thread to run bytecode. So
//! `signal.getsignal` still gives `SIG_DFL`, and a handler that the program sets replaces this one.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::process;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::{OnceLock, mpsc};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::libc;
use nix::sys::signal::Signal::SIGTERM;
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, SigmaskHow, raise, sigaction};
use pyo3::prelude::*;

use super::interpreter::call_unraisably;
use super::{GRACE, open_sinks, warn_of_loss};

/// The interrupted thread should go no further, but it may hold a lock that a flush needs.
const PAUSE: Duration = Duration::from_millis(250);

/// Null or leaked. A forked child finds its parent's.
static WATCH: AtomicPtr<Watch> = AtomicPtr::new(ptr::null_mut());
/// Unset, the GIL is never asked for, since the program may never give it up.
static DRAIN: OnceLock<Py<PyAny>> = OnceLock::new();

struct Watch {
    process: u32,
    thread: Thread,
    is_signalled: AtomicBool,
}

/// Starts to watch in this process. `drain` hands over what only Python can reach.
#[pyfunction]
pub fn watch_sigterm(drain: Option<Py<PyAny>>) -> PyResult<()> {
    if let Some(drain) = drain {
        let _ = DRAIN.set(drain);
    }
    // By default, the first process of a container ignores the signal.
    if process::id() == 1 || ![libc::SIG_DFL, our_handler()].contains(&current_handler()) {
        return Ok(());
    }
    if watch().is_none() {
        start_watch()?;
    }
    set_handler(SigHandler::Handler(on_signal));
    Ok(())
}

/// Keeps a program that has run on from ending in another way than by the signal.
pub extern "C" fn let_it_finish() {
    if is_signalled() {
        thread::sleep(2 * GRACE);
    }
}

fn start_watch() -> std::io::Result<()> {
    // The thread inherits the mask, and so takes none of the program's signals.
    let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    let (started, has_started) = mpsc::channel::<()>();
    let builder = thread::Builder::new().name("spansink-term".into());
    let spawned = builder.spawn(move || {
        drop(started);
        while !is_signalled() {
            thread::park();
        }
        settle_within_grace();
        end_by_signal();
    });
    // A starting thread briefly holds locks that a fork must not inherit.
    let _ = has_started.recv();
    mask.thread_set_mask()?;
    let watch = Box::new(Watch {
        process: process::id(),
        thread: spawned?.thread().clone(),
        is_signalled: AtomicBool::new(false),
    });
    WATCH.store(Box::into_raw(watch), Ordering::Release);
    // SAFETY: the callback is a plain function that cannot unwind.
    unsafe { libc::atexit(let_it_finish) };
    Ok(())
}

fn settle_within_grace() {
    let deadline = Instant::now() + GRACE;
    let (drained, has_drained) = mpsc::channel::<()>();
    if let Some(drain) = DRAIN.get() {
        let _ = thread::Builder::new().spawn(move || {
            call_unraisably(drain);
            drop(drained);
        });
    } else {
        drop(drained);
    }
    // The rest of the time is for the spans that did arrive.
    let is_drained =
        has_drained.recv_timeout(GRACE * 4 / 5) != Err(mpsc::RecvTimeoutError::Timeout);
    // Never dropped, since a last handle would wait past the deadline.
    let sinks = open_sinks::all().leak();
    if !(open_sinks::settle(sinks, true, deadline) && is_drained) {
        warn_of_loss();
    }
}

extern "C" fn on_signal(_: libc::c_int) {
    // A library that has taken the signal over may call its predecessor as a courtesy.
    if current_handler() != our_handler() {
        return;
    }
    let Some(watch) = watch() else {
        return end_by_signal();
    };
    let errno = Errno::last_raw();
    watch.is_signalled.store(true, Ordering::Release);
    // One atomic swap and one system call.
    watch.thread.unpark();
    thread::sleep(PAUSE);
    Errno::set_raw(errno);
}

fn end_by_signal() {
    set_handler(SigHandler::SigDfl);
    let _ = SigSet::from(SIGTERM).thread_unblock();
    let _ = raise(SIGTERM);
}

fn watch() -> Option<&'static Watch> {
    // SAFETY: a `Watch` is complete before it is stored, and never freed.
    let watch = unsafe { WATCH.load(Ordering::Acquire).as_ref() };
    watch.filter(|watch| watch.process == process::id())
}

fn is_signalled() -> bool {
    watch().is_some_and(|watch| watch.is_signalled.load(Ordering::Acquire))
}

fn our_handler() -> libc::sighandler_t {
    on_signal as *const () as libc::sighandler_t
}

fn current_handler() -> libc::sighandler_t {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with no new action, the call only fills in the old one, for which zeroes are valid too.
    unsafe {
        libc::sigaction(libc::SIGTERM, ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction
    }
}

fn set_handler(handler: SigHandler) {
    // Go's runtime, if a library has brought it, needs every handler on the alternate stack.
    let flags = SaFlags::SA_RESTART | SaFlags::SA_ONSTACK;
    // SAFETY: `on_signal` takes no lock and allocates nothing.
    let _ = unsafe { sigaction(SIGTERM, &SigAction::new(handler, flags, SigSet::empty())) };
}
