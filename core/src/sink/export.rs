//! One batch of an exporter or a receiver, which answers for that batch alone.

use std::sync::Arc;

use super::queue::{Haste, Queue, Token};
use super::{Request, Sink};
use crate::writer::{Flush, Since};

/// An export whose spans the caller is still handing to the sink.
#[must_use = "finishing it gives the flush that says whether spans were lost"]
pub struct Export {
    flush: Flush,
    token: Token,
    queues: Vec<Arc<Queue>>,
    haste: Vec<Haste>,
}

impl Sink {
    /// Queues a request and starts a flush that fails if any span was lost from this call on, whatever
    /// other threads flush meanwhile. It is for exporters and receivers, which answer for one batch.
    pub fn export(&self, request: Request) -> Flush {
        let export = self.begin_export();
        // A failure is counted, so the flush reports it.
        let _ = self.write_request(request);
        export.finish()
    }

    /// Like [`Self::export`], for a caller that goes on to convert and queue the spans itself.
    pub fn start_export(&self) -> Export {
        let mut export = self.begin_export();
        export.haste = export.queues.iter().map(Queue::hasten).collect();
        export
    }

    fn begin_export(&self) -> Export {
        let opened = &self.running().opened;
        let (flush, token) = Flush::begin(&opened.ledgers, Since::Now);
        Export {
            flush,
            token,
            queues: opened.lanes.iter().map(|lane| lane.queue.clone()).collect(),
            haste: Vec::new(),
        }
    }
}

impl Export {
    /// Starts the flush.
    pub fn finish(self) -> Flush {
        for queue in &self.queues {
            queue.flush(self.token.clone(), false);
        }
        self.flush
    }
}
