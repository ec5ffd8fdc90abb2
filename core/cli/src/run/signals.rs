//! Passing signals on, so that the command gets each exactly once.
//!
//! The command is in our process group. It already has any signal sent to the group, as Ctrl-C
//! is, and a second one would interrupt its last flush. No system call tells how a signal was
//! addressed, so an idle shell in the group is our witness: it ends if the group was signalled.

use std::future::poll_fn;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Command, ExitStatus, Stdio};
use std::task::Poll;
use std::time::Duration;

use rustix::process::{Pid, Signal, getpgid, getpgrp, kill_process};
use tokio::signal::unix;
use tokio::time::timeout;

const FORWARDED: [Signal; 7] = [
    Signal::HUP,
    Signal::INT,
    Signal::QUIT,
    Signal::TERM,
    Signal::USR1,
    Signal::USR2,
    Signal::ALARM,
];

pub struct Forwarder {
    listeners: Vec<(Signal, unix::Signal)>,
    witness: Option<Witness>,
    was_interrupted: bool,
}

impl Forwarder {
    /// An ignored signal, as under `nohup`, stays ignored for us and so for the command.
    pub fn listen() -> io::Result<Self> {
        let heeded = FORWARDED.into_iter().filter(|&signal| !is_ignored(signal));
        let listeners = heeded.map(|signal| Ok((signal, unix::signal(signal.as_raw().into())?)));
        Ok(Self {
            listeners: listeners.collect::<io::Result<_>>()?,
            witness: None,
            was_interrupted: false,
        })
    }

    /// Where there is no shell, every signal is forwarded.
    pub fn post_witness(&mut self) {
        self.witness = Witness::start().ok();
    }

    pub async fn next(&mut self) -> Signal {
        let signal = poll_fn(|context| {
            let mut listeners = self.listeners.iter_mut();
            listeners
                .find_map(|(signal, listener)| {
                    listener.poll_recv(context).is_ready().then_some(*signal)
                })
                .map_or(Poll::Pending, Poll::Ready)
        })
        .await;
        self.was_interrupted |= signal == Signal::INT;
        signal
    }

    pub fn forward(&mut self, signal: Signal, child: Pid) {
        // The next one comes first, so that no signal goes unwitnessed.
        let witness = self.witness.take();
        self.post_witness();
        let group_signal = witness.and_then(Witness::dismiss);
        if group_signal != Some(signal.as_raw()) || getpgid(Some(child)) != Ok(getpgrp()) {
            let _ = kill_process(child, signal);
        }
    }

    /// Takes note of a child process that the caller has reaped.
    pub fn notice_exit(&mut self, id: Pid, status: ExitStatus) {
        match &mut self.witness {
            Some(witness) if Pid::from_child(&witness.shell) == id => witness.reaped = Some(status),
            _ => {}
        }
    }

    /// Stops forwarding, and says whether we were interrupted along the way.
    pub async fn retire(&mut self) -> bool {
        self.witness.take().map(Witness::dismiss);
        // The signal that ended the command may not have come through to us yet.
        while timeout(Duration::ZERO, self.next()).await.is_ok() {}
        self.was_interrupted
    }
}

struct Witness {
    shell: process::Child,
    reaped: Option<ExitStatus>,
}

impl Witness {
    fn start() -> io::Result<Self> {
        // Traps, because the default action for SIGQUIT leaves a core file.
        let trap = |signal: Signal| format!("trap 'exit {0}' {0}; ", signal.as_raw());
        let script = FORWARDED.map(trap).concat() + "read line; exit 0";
        let shell = Command::new("/bin/sh")
            .args(["-c", &script, "spansink-witness"])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self {
            shell,
            reaped: None,
        })
    }

    /// Ends the shell by closing its input. Gives the signal that it got, or 0.
    fn dismiss(mut self) -> Option<i32> {
        let status = self.reaped.or_else(|| {
            let _ = kill_process(Pid::from_child(&self.shell), Signal::CONT);
            self.shell.wait().ok()
        })?;
        status.code().or(status.signal())
    }
}

/// Makes `SIGKILL`, which cannot be forwarded, reach the command as well (on Linux).
#[allow(unsafe_code)]
pub fn die_with_us(command: &mut Command) {
    let in_child = || {
        #[cfg(target_os = "linux")]
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        Ok(())
    };
    // SAFETY: between fork and exec the closure only makes a system call.
    unsafe { command.pre_exec(in_child) };
}

#[allow(unsafe_code)]
pub fn die_of_interrupt() {
    // SAFETY: only the C library sets dispositions, and the default runs none of our code.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
    let _ = kill_process(rustix::process::getpid(), Signal::INT);
}

#[allow(unsafe_code)]
fn is_ignored(signal: Signal) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal.as_raw(), std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}
