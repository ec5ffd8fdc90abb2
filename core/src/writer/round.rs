//! The messages that share a sync, and so an outcome.

use std::iter::once;
use std::mem;
use std::task::Waker;
use std::time::Duration;

use super::{Inbox, Ledger, Message, PARCELS, Tally};
use crate::error::Result;
use crate::format::Record;
use crate::process::lock;

/// The longest wait for a parcel that is said to follow. Its sender may be held up or gone.
const PATIENCE: Duration = Duration::from_millis(2);
/// A round of this much waits for no more, since the encoders may soon need the memory.
const FULL_BYTES: usize = 8 << 20;

pub(crate) struct Round<'a> {
    inbox: &'a Inbox,
    messages: Vec<Message>,
    pub(crate) tally: Tally<'a>,
}

impl<'a> Round<'a> {
    pub(super) fn begin(first: Message, inbox: &'a Inbox, ledger: &'a Ledger) -> Self {
        let mut round = Self {
            inbox,
            messages: Vec::new(),
            tally: ledger.tally(),
        };
        round.take_from(first);
        round
    }

    /// The records so far.
    pub(crate) fn records(&self) -> impl Iterator<Item = &Record> {
        records_of(&self.messages)
    }

    pub(crate) fn for_each(&mut self, mut deliver: impl FnMut(&Record, &mut Tally)) {
        records_of(&self.messages).for_each(|record| deliver(record, &mut self.tally));
    }

    /// Whether more is on its way and nobody waits yet, so that a sync would be in vain.
    pub(crate) fn expects_more(&self) -> bool {
        self.messages.iter().all(|it| it.parcel.more_follows)
            && self.messages.len() < PARCELS
            && self.records().map(Record::memory).sum::<usize>() < FULL_BYTES
    }

    /// Waits a moment for more, and tells whether any came.
    pub(crate) fn grow(&mut self) -> bool {
        let next = self.inbox.receiver.recv_timeout(PATIENCE);
        next.map(|message| self.take_from(message)).is_ok()
    }

    pub(super) fn returning_callers(&self) -> usize {
        self.messages.iter().filter(|it| it.may_return).count()
    }

    pub(super) fn end(self, outcome: &Result<()>) {
        self.tally.settle(outcome);
        for reply in self.messages.into_iter().filter_map(|it| it.reply) {
            let _ = reply.send(outcome.clone());
        }
    }

    /// Takes this message and those behind it.
    fn take_from(&mut self, first: Message) {
        let queued = once(first).chain(self.inbox.receiver.try_iter());
        for message in queued.take(PARCELS - self.messages.len()) {
            let spans = message.parcel.records.iter().map(Record::spans);
            self.tally.include(spans.sum());
            self.messages.push(message);
        }
        let woken = mem::take(&mut *lock(&self.inbox.awaiting_room));
        woken.into_iter().for_each(Waker::wake);
    }
}

fn records_of(messages: &[Message]) -> impl Iterator<Item = &Record> {
    messages.iter().flat_map(|it| &it.parcel.records)
}
