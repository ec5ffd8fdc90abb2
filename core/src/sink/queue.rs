//! A lossless queue, bounded in spans and bytes: when it is full, the producer waits.

use std::mem;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Instant;

use super::batching::Batching;
use super::item::Item;
use crate::error::Result;
use crate::format::MAX_RECORD_BYTES;
use crate::process::lock;
use crate::writer::closed;

/// A span counts from entering the queue until it is delivered. It may be held both as it came
/// and encoded, so this is half of what a destination may use.
const MAX_HELD_BYTES: usize = 32 << 20;

/// Ends a flush when dropped.
pub(super) type Token = Arc<dyn Send + Sync>;

pub(super) struct Queue {
    batching: Batching,
    state: Mutex<State>,
    has_work: Condvar,
    has_room: Condvar,
}

#[derive(Default)]
struct State {
    items: Vec<Item>,
    item_bytes: usize,
    /// When the first of `items` must be on its way.
    deadline: Option<Instant>,
    held_bytes: usize,
    flushes: Vec<Token>,
    /// While the encoder sleeps, how many items complete its batch.
    awaited_items: Option<usize>,
    blocked_producers: usize,
    phase: Phase,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Open,
    Closing,
    Closed,
}

/// What the encoder takes in one go, besides the items.
pub(super) struct Turn {
    pub(super) deadline: Option<Instant>,
    pub(super) flushes: Vec<Token>,
    pub(super) is_last: bool,
}

impl Queue {
    pub(super) fn new(batching: Batching) -> Self {
        Self {
            batching,
            state: Mutex::default(),
            has_work: Condvar::new(),
            has_room: Condvar::new(),
        }
    }

    pub(super) fn has_room_for(&self, item: &Item) -> bool {
        self.fits(&lock(&self.state), item)
    }

    /// Adds an item, first waiting for room unless the caller has just seen that there is some.
    pub(super) fn push(&self, item: Item, wait: bool) -> Result<()> {
        let mut state = lock(&self.state);
        if state.phase != Phase::Open {
            return Err(closed());
        }
        if wait && !self.fits(&state, &item) {
            state.blocked_producers += 1;
            while !self.fits(&state, &item) {
                self.wake_encoder(&mut state);
                state = self
                    .has_room
                    .wait(state)
                    .unwrap_or_else(PoisonError::into_inner);
            }
            state.blocked_producers -= 1;
        }
        state.item_bytes += item.weight;
        state.held_bytes += item.weight;
        state.items.push(item);
        let is_first = state.deadline.is_none();
        if is_first {
            state.deadline = Some(Instant::now() + self.batching.delay);
        }
        if is_first
            || state
                .awaited_items
                .is_some_and(|awaited| state.is_due(awaited))
        {
            self.wake_encoder(&mut state);
        }
        Ok(())
    }

    /// Keeps `token` until all that is queued now has been delivered or lost.
    pub(super) fn flush(&self, token: Token, then_close: bool) {
        let mut state = lock(&self.state);
        if state.phase == Phase::Closed {
            return;
        }
        if then_close {
            state.phase = Phase::Closing;
        }
        state.flushes.push(token);
        self.wake_encoder(&mut state);
    }

    /// Waits for `awaited` items, a flush or a deadline, and swaps the items into `items`.
    pub(super) fn take(
        &self,
        items: &mut Vec<Item>,
        awaited: usize,
        deadline: Option<Instant>,
    ) -> Turn {
        let mut state = lock(&self.state);
        while !state.is_due(awaited) {
            state.awaited_items = Some(awaited);
            state = match deadline
                .or(state.deadline)
                .map(|at| at.checked_duration_since(Instant::now()))
            {
                None => self
                    .has_work
                    .wait(state)
                    .unwrap_or_else(PoisonError::into_inner),
                Some(Some(left)) => {
                    self.has_work
                        .wait_timeout(state, left)
                        .unwrap_or_else(PoisonError::into_inner)
                        .0
                }
                Some(None) => break,
            };
        }
        state.awaited_items = None;
        state.item_bytes = 0;
        mem::swap(items, &mut state.items);
        self.wake_producers(&state);
        let is_open = state.phase == Phase::Open;
        Turn {
            deadline: state.deadline.take(),
            // While closing, flushes end only once the destinations are released.
            flushes: if is_open {
                mem::take(&mut state.flushes)
            } else {
                Vec::new()
            },
            is_last: !is_open && state.blocked_producers == 0,
        }
    }

    /// Items of this weight no longer take up memory.
    pub(super) fn release(&self, weight: usize) {
        let mut state = lock(&self.state);
        state.held_bytes -= weight;
        self.wake_producers(&state);
    }

    pub(super) fn mark_closed(&self) {
        let mut state = lock(&self.state);
        state.phase = Phase::Closed;
        state.flushes.clear();
    }

    /// A span larger than the limit goes through alone.
    fn fits(&self, state: &State, item: &Item) -> bool {
        state.items.len() < self.batching.queue_size
            && (state.held_bytes == 0 || state.held_bytes + item.weight <= MAX_HELD_BYTES)
    }

    // Waking is a system call even when nobody waits, hence the conditions.
    fn wake_encoder(&self, state: &mut State) {
        if state.awaited_items.take().is_some() {
            self.has_work.notify_one();
        }
    }

    fn wake_producers(&self, state: &State) {
        if state.blocked_producers > 0 {
            self.has_room.notify_all();
        }
    }
}

impl State {
    fn is_due(&self, awaited_items: usize) -> bool {
        let must_drain = self.blocked_producers > 0 || self.phase != Phase::Open;
        let must_finish = match self.phase {
            Phase::Open => !self.flushes.is_empty(),
            _ => self.blocked_producers == 0,
        };
        self.items.len() >= awaited_items
            || self.item_bytes >= MAX_RECORD_BYTES
            || (must_drain && !self.items.is_empty())
            || must_finish
    }
}
