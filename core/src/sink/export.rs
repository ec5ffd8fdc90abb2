//! One batch of an exporter or a receiver, which answers for that batch alone.

use super::queue::{OpenExport, Token};
use super::{Request, Sink};
use crate::writer::{Flush, Since};

/// An export whose spans the caller is still handing to the sink.
#[must_use = "finishing it gives the flush that says whether spans were lost"]
pub struct Export {
    flush: Flush,
    token: Token,
    lanes: Vec<OpenExport>,
}

impl Sink {
    /// Queues a request and starts a flush that fails if any span was lost from this call on, whatever
    /// other threads flush meanwhile. It is for exporters and receivers, which answer for one batch.
    pub fn export(&self, request: Request) -> Flush {
        let export = self.start_export();
        // A failure is counted, so the flush reports it.
        let _ = self.write_request(request);
        export.finish()
    }

    /// Like [`Self::export`], for a caller that goes on to queue the spans itself.
    pub fn start_export(&self) -> Export {
        let opened = &self.running().opened;
        let (flush, token) = Flush::begin(&opened.ledgers, Since::Now);
        let lanes = opened.lanes.iter().map(|lane| lane.queue.open_export());
        Export {
            flush,
            token,
            lanes: lanes.collect(),
        }
    }
}

impl Export {
    /// Starts the flush.
    pub fn finish(self) -> Flush {
        for OpenExport(queue) in &self.lanes {
            queue.flush(self.token.clone(), false);
        }
        self.flush
    }
}
