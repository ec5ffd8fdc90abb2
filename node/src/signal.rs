//! Shuts the sinks down before a signal ends the process.
//!
//! A listener in JavaScript could not do it: with one, no signal would stop a busy event loop.
//! Only a signal that the program leaves fatal is taken, and it is then raised again.

#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::sync::{Arc, Mutex, OnceLock, Weak, mpsc};
use std::time::Duration;
use std::{mem, process, ptr, thread};

use napi_derive::napi;
use nix::errno::Errno;
use nix::libc;
use spansink::Flush;

use crate::notice::warn;

const SIGNALS: [c_int; 3] = [libc::SIGTERM, libc::SIGINT, libc::SIGHUP];
const LONGEST_WAIT: Duration = Duration::from_secs(2);

static STATE: Mutex<State> = Mutex::new(State {
    duties: Vec::new(),
    replaced: BTreeMap::new(),
});
/// From the handler, which may do next to nothing, to a thread.
static CAUGHT: OnceLock<PipeWriter> = OnceLock::new();

struct State {
    duties: Vec<Weak<dyn LastDuty>>,
    replaced: BTreeMap<c_int, libc::sigaction>,
}

/// What to do if a signal ends the process while its owner is still alive.
pub trait LastDuty: Send + Sync {
    fn start(&self) -> Option<Flush>;
}

/// Duties start from the newest, so a sink comes after all that was made for it.
pub fn before_death<T: LastDuty + 'static>(duty: T) -> Arc<T> {
    let duty = Arc::new(duty);
    let duties = &mut STATE.lock().unwrap().duties;
    duties.retain(|earlier| earlier.strong_count() > 0);
    duties.push(Arc::<T>::downgrade(&duty));
    duty
}

/// Takes each signal that is fatal now. A listener that the program adds later replaces us.
#[napi(catch_unwind)]
pub fn catch_fatal_signals() -> napi::Result<()> {
    // The first process of a container outlives the signals that it does not handle.
    if process::id() == 1 {
        return Ok(());
    }
    let mut state = STATE.lock().unwrap();
    if CAUGHT.get().is_none() {
        let (reader, writer) = io::pipe()?;
        let thread = thread::Builder::new().name("spansink-signal".into());
        thread.spawn(|| die_on_signal(reader))?;
        CAUGHT.get_or_init(|| writer);
    }
    for signal in SIGNALS {
        // SAFETY: zeros are a valid action, and the handler is async-signal-safe.
        unsafe {
            let [mut current, mut ours] = mem::zeroed::<[libc::sigaction; 2]>();
            libc::sigaction(signal, ptr::null(), &mut current);
            // Node's own handler runs once, to reset the terminal and raise the signal again.
            if current.sa_sigaction == libc::SIG_DFL || current.sa_flags & libc::SA_RESETHAND != 0 {
                ours.sa_sigaction = handler as extern "C" fn(c_int) as usize;
                ours.sa_flags = libc::SA_RESTART;
                libc::sigaction(signal, &ours, ptr::null_mut());
                state.replaced.insert(signal, current);
            }
        }
    }
    Ok(())
}

/// Keeps the interrupted thread still, but not to the end: it may hold a lock that a sink needs.
extern "C" fn handler(signal: c_int) {
    let errno = Errno::last_raw();
    if let Some(mut caught) = CAUGHT.get() {
        let _ = caught.write(&[signal as u8]);
    }
    thread::sleep(LONGEST_WAIT / 2);
    Errno::set_raw(errno);
}

fn die_on_signal(mut caught: PipeReader) {
    let mut signal = [0];
    if caught.read_exact(&mut signal).is_err() {
        return;
    }
    let signal = c_int::from(signal[0]);
    let state = STATE.lock().unwrap();
    let (duties, fatal) = (state.duties.clone(), state.replaced[&signal]);
    // On a thread of their own, since even starting one can wait for a stalled disk.
    let (done, is_done) = mpsc::channel();
    let _ = thread::Builder::new().spawn(move || {
        let duties = duties.iter().rev().filter_map(Weak::upgrade);
        let flushes: Vec<_> = duties.filter_map(|duty| duty.start()).collect();
        // The core has written any loss to standard error.
        flushes.into_iter().for_each(|flush| drop(flush.wait()));
        done.send(())
    });
    if is_done.recv_timeout(LONGEST_WAIT).is_err() {
        warn("a signal ended the process before every span was delivered");
    }
    // SAFETY: this action was in place before ours.
    unsafe {
        libc::sigaction(signal, &fatal, ptr::null_mut());
        libc::raise(signal);
    }
}
