//! A lossless queue of batches, bounded in spans and bytes: when it is full, the producer waits.

use std::collections::VecDeque;
use std::mem;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::batching::Batching;
use super::item::Item;
use crate::error::Result;
use crate::format::MAX_RECORD_BYTES;
use crate::process::lock;
use crate::writer::closed;

/// A span counts from entering the queue until it is delivered.
const MAX_HELD_BYTES: usize = 32 << 20;
/// Encoders pause at this much in records. More would only be fresh memory, which is slow to touch.
const MAX_HELD_RECORD_BYTES: usize = 16 << 20;

/// Ends a flush when dropped.
pub(super) type Token = Arc<dyn Send + Sync>;

pub(super) struct Queue {
    pub(super) batching: Batching,
    state: Mutex<State>,
    has_work: Condvar,
    has_room: Condvar,
}

#[derive(Default)]
struct State {
    full: VecDeque<Batch>,
    open: Batch,
    /// When the open batch must be on its way.
    deadline: Option<Instant>,
    /// Emptied lists, since fresh ones would cost page faults.
    spare: Vec<Vec<Item>>,
    spans: usize,
    held_bytes: usize,
    record_bytes: usize,
    /// These end only once the destinations are released.
    last_flushes: Vec<Token>,
    idle_encoders: usize,
    is_waking_encoder: bool,
    blocked_producers: usize,
    open_exports: usize,
    phase: Phase,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Open,
    Closing,
    Closed,
}

#[derive(Default)]
pub(super) struct Batch {
    /// Counts from 0, and lets encoders that work side by side keep the order.
    pub(super) number: u64,
    pub(super) items: Vec<Item>,
    spans: usize,
    pub(super) weight: usize,
    flushes: Vec<Token>,
    /// No flush waits for it, and another batch is ready or an export is still being queued.
    pub(super) more_follows: bool,
}

/// A batch's share of the queue's memory, and the flushes that wait for it.
pub(super) struct Held {
    queue: Arc<Queue>,
    weight: usize,
    record_bytes: usize,
    _flushes: Vec<Token>,
}

impl Drop for Held {
    fn drop(&mut self) {
        let mut state = lock(&self.queue.state);
        if state.record_bytes > MAX_HELD_RECORD_BYTES {
            self.queue.wake_encoder(&mut state);
        }
        state.held_bytes -= self.weight;
        state.record_bytes -= self.record_bytes;
        self.queue.wake_producers(&state);
    }
}

/// An export that is being queued, until this is dropped.
pub(super) struct OpenExport(pub(super) Arc<Queue>);

impl Drop for OpenExport {
    fn drop(&mut self) {
        lock(&self.0.state).open_exports -= 1;
    }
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
        while wait && !self.fits(&state, &item) {
            state.blocked_producers += 1;
            self.wake_encoder(&mut state);
            state = (self.has_room.wait(state)).unwrap_or_else(PoisonError::into_inner);
            state.blocked_producers -= 1;
        }
        // Otherwise most batches would make a full record and a tiny one.
        let is_too_heavy = state.open.weight + item.weight > MAX_RECORD_BYTES;
        let is_too_many = state.open.spans + item.spans() > self.batching.batch_size;
        if state.open.spans > 0 && (is_too_heavy || is_too_many) {
            state.close_batch();
        }
        state.spans += item.spans();
        state.open.spans += item.spans();
        state.held_bytes += item.weight;
        state.open.weight += item.weight;
        state.open.items.push(item);
        let full_bytes = match state.open_exports {
            0 => MAX_RECORD_BYTES,
            _ => self.batching.export_bytes,
        };
        if state.open.spans >= self.batching.batch_size || state.open.weight >= full_bytes {
            state.close_batch();
        } else if state.deadline.is_none() {
            state.deadline = Some(Instant::now() + self.batching.delay);
        } else {
            return Ok(());
        }
        self.wake_encoder(&mut state);
        Ok(())
    }

    pub(super) fn open_export(self: &Arc<Self>) -> OpenExport {
        lock(&self.state).open_exports += 1;
        OpenExport(self.clone())
    }

    /// Keeps `token` until all that is queued now has been delivered or lost.
    pub(super) fn flush(&self, token: Token, then_close: bool) {
        let mut state = lock(&self.state);
        match state.phase {
            Phase::Closed => return,
            Phase::Open if !then_close => state.open.flushes.push(token),
            _ => {
                state.phase = Phase::Closing;
                state.last_flushes.push(token);
                // Like any flush, it makes the writers check on their files.
                state.open.flushes.push(Arc::new(()));
            }
        }
        self.wake_encoder(&mut state);
    }

    /// Waits for a batch that is full, flushed or overdue, in exchange for an emptied list.
    /// Gives `None` once the queue is closed and empty.
    pub(super) fn take(&self, emptied: Vec<Item>) -> Option<Batch> {
        let mut state = lock(&self.state);
        state.spare.push(emptied);
        let batch = loop {
            let patience = match state.full.is_empty() {
                _ if state.is_finished() => break None,
                _ if state.record_bytes > MAX_HELD_RECORD_BYTES => Duration::MAX,
                true => state.patience(),
                false => break state.full.pop_front(),
            };
            if patience.is_zero() {
                break Some(state.cut());
            }
            state.idle_encoders += 1;
            let woken = self.has_work.wait_timeout(state, patience);
            state = woken.unwrap_or_else(PoisonError::into_inner).0;
            state.idle_encoders -= 1;
            state.is_waking_encoder = false;
        };
        if !state.full.is_empty() || state.is_finished() {
            self.wake_encoder(&mut state);
        }
        let mut batch = batch?;
        batch.more_follows =
            batch.flushes.is_empty() && (batch.more_follows || !state.full.is_empty());
        state.spans -= batch.spans;
        self.wake_producers(&state);
        Some(batch)
    }

    /// Counts a batch and its records until the result is dropped.
    pub(super) fn hold(self: &Arc<Self>, batch: &mut Batch, record_bytes: usize) -> Held {
        lock(&self.state).record_bytes += record_bytes;
        Held {
            queue: self.clone(),
            weight: batch.weight,
            record_bytes,
            _flushes: mem::take(&mut batch.flushes),
        }
    }

    pub(super) fn is_ahead_of_writers(&self) -> bool {
        lock(&self.state).record_bytes > MAX_HELD_RECORD_BYTES / 4
    }

    pub(super) fn mark_closed(&self) {
        let mut state = lock(&self.state);
        state.phase = Phase::Closed;
        state.last_flushes.clear();
    }

    /// A span larger than the limit goes through alone.
    fn fits(&self, state: &State, item: &Item) -> bool {
        state.spans + item.spans() <= self.batching.queue_size
            && (state.held_bytes == 0 || state.held_bytes + item.weight <= MAX_HELD_BYTES)
    }

    // Waking is a system call even when nobody waits, hence the conditions.
    fn wake_encoder(&self, state: &mut State) {
        if state.idle_encoders > 0 && !mem::replace(&mut state.is_waking_encoder, true) {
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
    fn close_batch(&mut self) {
        let mut batch = self.cut();
        batch.more_follows = self.open_exports > 0;
        self.full.push_back(batch);
    }

    fn cut(&mut self) -> Batch {
        self.deadline = None;
        let next = Batch {
            number: self.open.number + 1,
            items: self.spare.pop().unwrap_or_default(),
            ..Batch::default()
        };
        mem::replace(&mut self.open, next)
    }

    /// How much longer the open batch may wait to be filled.
    fn patience(&self) -> Duration {
        let is_pressed = self.blocked_producers > 0 || self.phase != Phase::Open;
        match self.deadline {
            _ if !self.open.flushes.is_empty() => Duration::ZERO,
            Some(_) if is_pressed => Duration::ZERO,
            Some(deadline) => deadline.saturating_duration_since(Instant::now()),
            None => Duration::MAX,
        }
    }

    fn is_finished(&self) -> bool {
        self.phase != Phase::Open
            && self.blocked_producers == 0
            && self.spans == 0
            && self.open.flushes.is_empty()
    }
}
