//! A sink's state within one process: fan-out to its lanes, and flushing them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::item::Item;
use super::open::{Opened, open};
use crate::config::OpenTelemetryConfig;
use crate::error::{Error, Result};
use crate::process::{self, AtExit, warn};
use crate::projection::Projector;
use crate::writer::{Flush, Ledger, Since};

pub(super) struct Running {
    pub(super) opened: Opened,
    /// Why a child process has no destinations. Its spans are counted as lost.
    pub(super) failure: Option<Error>,
    pub(super) projector: Projector,
    is_exiting: AtomicBool,
}

impl Running {
    pub(super) fn start(configs: &mut [OpenTelemetryConfig]) -> Result<Arc<Self>> {
        Ok(Self::register(open(configs)?, None))
    }

    pub(super) fn failed(cause: Error) -> Arc<Self> {
        let ledger = Arc::new(Ledger::new(format!("child process {}", std::process::id())));
        let opened = Opened {
            lanes: Vec::new(),
            ledgers: vec![ledger],
            paths: Vec::new(),
        };
        Self::register(opened, Some(cause))
    }

    fn register(opened: Opened, failure: Option<Error>) -> Arc<Self> {
        let options = opened.lanes.iter().map(|lane| &lane.options);
        let projector = Projector::new(options, failure.clone());
        let running = Arc::new(Self {
            opened,
            failure,
            projector,
            is_exiting: AtomicBool::new(false),
        });
        process::run_at_exit(Arc::<Self>::downgrade(&running));
        running
    }

    /// Counts a span that is refused, or that has no destination to go to, as lost.
    #[inline(always)]
    pub(super) fn admit(&self, item: Result<Item>) -> Result<Item> {
        let Some(cause) = self.failure.as_ref().or(item.as_ref().err()) else {
            return item;
        };
        (0..item.as_ref().map_or(1, Item::spans)).for_each(|_| self.refuse(cause));
        Err(cause.clone())
    }

    /// Counts a span that no destination will get.
    pub(super) fn refuse(&self, cause: &Error) {
        for ledger in &self.opened.ledgers {
            ledger.accept(1);
            ledger.lose(1, cause);
        }
    }

    /// The most spans that every lane can take at once.
    pub(super) fn batch_size(&self) -> usize {
        let lanes = self.opened.lanes.iter();
        let sizes = lanes.map(|lane| lane.queue.batching.batch_size);
        sizes.min().unwrap_or(usize::MAX)
    }

    pub(super) fn has_room_for(&self, item: &Item) -> bool {
        self.opened
            .lanes
            .iter()
            .all(|lane| lane.queue.has_room_for(item))
    }

    #[inline(always)]
    pub(super) fn fan_out(&self, item: Item, wait: bool) -> Result<()> {
        let Some((last, others)) = self.opened.lanes.split_last() else {
            return Ok(());
        };
        let earlier = others
            .iter()
            .map(|lane| lane.push(item.clone(), wait))
            .fold(Ok(()), Result::and);
        let outcome = earlier.and(last.push(item, wait));
        self.flush_if_exiting();
        outcome
    }

    /// The host's own exit handlers may run after ours, and no flush would follow their spans.
    pub(super) fn flush_if_exiting(&self) {
        if self.is_exiting.load(Ordering::Relaxed) {
            self.abandon(false);
        }
    }

    pub(super) fn start_flush(&self, since: Since, then_close: bool) -> Flush {
        let (flush, token) = Flush::begin(&self.opened.ledgers, since);
        if then_close {
            self.finish_scopes(true);
        }
        for lane in &self.opened.lanes {
            lane.queue.flush(token.clone(), then_close);
        }
        flush
    }

    /// Flushes with no caller left to tell.
    pub(super) fn abandon(&self, then_close: bool) {
        if let Err(error) = self.start_flush(Since::LastFlush, then_close).wait() {
            warn(error);
        }
    }
}

impl AtExit for Running {
    /// Stays open, since the host's own exit handlers may still have spans to write.
    fn at_exit(&self) {
        self.finish_scopes(false);
        self.is_exiting.store(true, Ordering::Relaxed);
        self.abandon(false);
    }
}
