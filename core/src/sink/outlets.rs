//! Where a lane's records go, in the order of its queue.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::queue::Queue;
use crate::error::Error;
use crate::format::OtlpFileFormat;
use crate::process::lock;
use crate::writer::{Parcel, Writer};

/// The writers that get the very same bytes.
pub(super) struct Outlet {
    pub(super) format: OtlpFileFormat,
    pub(super) writers: Vec<Writer>,
}

impl Outlet {
    pub(super) fn lose_span(&self, cause: &Error) {
        (self.writers.iter()).for_each(|writer| writer.ledger.lose(1, cause));
    }
}

/// A lane's outlets, which close when its last worker ends.
pub(super) struct Outlets {
    pub(super) queue: Arc<Queue>,
    pub(super) all: Vec<Outlet>,
    order: Mutex<Order>,
}

#[derive(Default)]
struct Order {
    next_batch: u64,
    /// Batches that were finished before an earlier one. Their encoder need not wait for that.
    early: BTreeMap<u64, Vec<Parcel>>,
}

impl Outlets {
    pub(super) fn new(queue: &Arc<Queue>, all: Vec<Outlet>) -> Self {
        Self {
            queue: queue.clone(),
            all,
            order: Mutex::default(),
        }
    }

    /// Takes a batch's parcel for each outlet. Blocks while a writer has no room.
    pub(super) fn send(&self, batch: u64, parcels: Vec<Parcel>) {
        let order = &mut *lock(&self.order);
        order.early.insert(batch, parcels);
        while let Some(parcels) = order.early.remove(&order.next_batch) {
            for (outlet, parcel) in self.all.iter().zip(parcels.into_iter().map(Arc::new)) {
                (outlet.writers.iter()).for_each(|writer| writer.send(parcel.clone()));
            }
            order.next_batch += 1;
        }
    }
}

impl Drop for Outlets {
    fn drop(&mut self) {
        self.all.clear();
        self.queue.mark_closed();
    }
}
