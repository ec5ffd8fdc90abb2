//! When a round begins.
//!
//! Callers who get their answer are often back at once. Unless the writer waits a moment for
//! them, they split into two crowds that take turns, each with its own sync.

use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;

use super::{Message, PARCELS};

/// The longest wait for callers who are expected. It is spent awake, since waking costs as much.
const PATIENCE: Duration = Duration::from_micros(200);

pub(super) struct Pace<'a> {
    receiver: &'a Receiver<Message>,
    expected: usize,
    /// Whether the latest round began soon after the one before it.
    is_busy: bool,
}

impl<'a> Pace<'a> {
    pub(super) fn new(receiver: &'a Receiver<Message>) -> Self {
        Self {
            receiver,
            expected: 0,
            is_busy: false,
        }
    }

    /// This many callers are about to get their answer.
    pub(super) fn answering(&mut self, callers: usize) {
        self.expected = if self.is_busy {
            (callers + self.receiver.len()).min(PARCELS)
        } else {
            0
        };
    }

    /// `None` once the channel is closed and empty.
    pub(super) fn first_of_round(&mut self) -> Option<Message> {
        let start = Instant::now();
        while self.receiver.len() < self.expected && start.elapsed() < PATIENCE {
            thread::yield_now();
        }
        let was_waiting = !self.receiver.is_empty();
        if !was_waiting {
            // The channel spins before it sleeps, and a caller may be waiting for this core.
            thread::yield_now();
        }
        let first = self.receiver.recv().ok()?;
        self.is_busy = was_waiting || start.elapsed() < PATIENCE;
        Some(first)
    }
}
