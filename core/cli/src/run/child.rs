//! The command: starting it, and waiting for it and for the processes that it leaves behind.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use anyhow::Context;
use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions, WaitOptions, kill_process};
use tokio::signal::unix::{self, SignalKind};

use super::environment::Variables;
use super::program::cannot_start;
use super::signals::{self, Forwarder};
use crate::status::Status;

/// It shares our streams, terminal and process group, as if we were not there.
pub struct Child {
    id: Pid,
    status: Option<ExitStatus>,
    /// Whether every child of this process is the command's or ours, so that all may be reaped.
    owns_all_children: bool,
    exits: unix::Signal,
    signals: Forwarder,
}

/// How the command ended.
pub struct Ending {
    pub status: Status,
    /// The signal that killed it.
    pub signal: Option<i32>,
    /// Whether processes that it started outlasted the grace period.
    pub left_processes: bool,
    was_interrupted: bool,
}

impl Child {
    pub fn start(words: &[OsString], variables: Variables) -> anyhow::Result<Self> {
        let exits = unix::signal(SignalKind::child())?;
        let mut signals = Forwarder::listen()?;
        let owns_all_children = !has_children();
        adopt_orphans(owns_all_children);
        // Before the command: if that stopped the group during this spawn, the spawn would hang.
        signals.post_witness();

        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        for (name, value) in variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        signals::die_with_us(&mut command);
        // In a group of its own it could not read the terminal, so it stays in ours.
        let child = command.spawn();
        let id = Pid::from_child(&child.with_context(|| cannot_start(&words[0]))?);
        Ok(Self {
            id,
            status: None,
            owns_all_children,
            exits,
            signals,
        })
    }

    /// Forwards signals until the command ends, then gives its orphans `grace` to end too.
    pub async fn wait(mut self, grace: Duration) -> io::Result<Ending> {
        let status = loop {
            tokio::select! {
                signal = self.signals.next() => self.signals.forward(signal, self.id),
                _ = self.exits.recv() => self.reap()?,
            }
            if let Some(status) = self.status {
                break status;
            }
        };
        let was_interrupted = self.signals.retire().await;
        let mut patience = std::pin::pin!(tokio::time::sleep(grace));
        while self.has_orphans() {
            tokio::select! {
                _ = self.exits.recv() => self.reap()?,
                _ = self.signals.next() => break,
                () = &mut patience => break,
            }
        }
        let code = status.code().or(status.signal().map(|signal| 128 + signal));
        Ok(Ending {
            status: code.map_or(Status::PROBLEMS, |code| Status(code as u8)),
            signal: status.signal(),
            left_processes: self.has_orphans(),
            was_interrupted,
        })
    }

    fn has_orphans(&self) -> bool {
        self.owns_all_children && has_children()
    }

    fn reap(&mut self) -> io::Result<()> {
        let options = WaitOptions::NOHANG | WaitOptions::UNTRACED;
        loop {
            let changed = match self.owns_all_children {
                true => process::wait(options),
                false => process::waitpid(Some(self.id), options),
            };
            let (id, status) = match changed {
                Ok(Some((id, status))) => (id, ExitStatus::from_raw(status.as_raw())),
                Ok(None) => return Ok(()),
                Err(Errno::CHILD) if self.status.is_some() => return Ok(()),
                Err(error) => return Err(error.into()),
            };
            match (id == self.id, status.stopped_signal()) {
                (true, None) => _ = self.status.get_or_insert(status),
                (false, None) => self.signals.notice_exit(id, status),
                // A full-screen program suspends itself on Ctrl-Z, and the shell watches only us.
                (true, Some(libc::SIGTSTP)) => kill_process(process::getpid(), Signal::TSTP)?,
                (_, Some(_)) => {}
            }
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        adopt_orphans(false);
    }
}

impl Ending {
    /// A shell leaves its loop or script on Ctrl-C only if the command itself died of it.
    pub fn pass_on_interrupt(&self) {
        if self.was_interrupted && self.signal == Some(libc::SIGINT) {
            signals::die_of_interrupt();
        }
    }
}

fn has_children() -> bool {
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    process::waitid(WaitId::All, peek).is_ok()
}

/// Only Linux can make a process the parent of its orphaned descendants.
fn adopt_orphans(_adopt: bool) {
    #[cfg(target_os = "linux")]
    let _ = process::set_child_subreaper(_adopt.then(process::getpid));
}
