//! Waiting for spans to be settled, and learning whether any was lost.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use oneshot::RecvTimeoutError;
use opentelemetry_sdk::error::{OTelSdkError, OTelSdkResult};

use super::Ledger;
use crate::error::{Error, ErrorKind, Result};
use crate::process::warn;

/// Which losses a [`Flush`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Since {
    Opening,
    LastFlush,
    /// Only new ones, and the next flush reports them again.
    Now,
}

/// A flush under way. Wait for it with or without a timeout, or `.await` it under any executor.
///
/// Dropping it cancels nothing, and leaves its losses for the next flush to report.
#[derive(Debug)]
#[must_use = "a flush says whether spans were lost"]
pub struct Flush {
    settled: oneshot::Receiver<()>,
    losses: Losses,
}

#[derive(Debug)]
struct Losses {
    since: Since,
    /// Taken at the start, so that flushes which overlap each report what they waited for.
    baselines: Vec<(Arc<Ledger>, u64)>,
}

impl Flush {
    /// The flush ends when every clone of the returned token has been dropped.
    pub(crate) fn begin(ledgers: &[Arc<Ledger>], since: Since) -> (Self, Arc<dyn Send + Sync>) {
        let (token, settled) = oneshot::channel();
        let baselines = ledgers
            .iter()
            .map(|ledger| (ledger.clone(), ledger.baseline(since)));
        let losses = Losses {
            since,
            baselines: baselines.collect(),
        };
        (Self { settled, losses }, Arc::new(token))
    }

    /// Blocks until every span is delivered or lost.
    pub fn wait(self) -> Result<()> {
        let _ = self.settled.recv();
        self.losses.report()
    }

    /// Like [`Self::wait`], but gives `None` if `timeout` passes first. It can then be called again.
    pub fn wait_timeout(&mut self, timeout: Duration) -> Option<Result<()>> {
        match self.settled.recv_timeout(timeout) {
            Err(RecvTimeoutError::Timeout) => None,
            _ => Some(self.losses.report()),
        }
    }

    /// Also warns of a failure, since a dropped provider and the SDK's batch processor both throw
    /// the result of a shutdown away.
    pub(crate) fn wait_for_sdk(&mut self, timeout: Duration) -> OTelSdkResult {
        let Some(outcome) = self.wait_timeout(timeout) else {
            warn(format_args!(
                "spans are still on their way after {timeout:?}"
            ));
            return Err(OTelSdkError::Timeout(timeout));
        };
        Ok(outcome.inspect_err(|error| warn(error))?)
    }
}

impl IntoFuture for Flush {
    type Output = Result<()>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<()>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            let _ = self.settled.await;
            self.losses.report()
        })
    }
}

impl Losses {
    fn report(&self) -> Result<()> {
        let reports = self
            .baselines
            .iter()
            .filter_map(|(ledger, baseline)| ledger.report(self.since, *baseline));
        match reports.collect::<Vec<_>>().join("; ") {
            message if message.is_empty() => Ok(()),
            message => Err(Error::new(ErrorKind::Lost, message)),
        }
    }
}
