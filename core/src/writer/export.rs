//! One batch of an exporter, handed to the writer in pieces and answered as a whole.

use std::sync::Arc;

use super::{Answer, Parcel, Writer, closed};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Record;

/// A caller with more takes longer to come back than the writer would wait for it.
const FEW_SPANS: usize = 64;

/// If it is dropped early, the spans that have not reached the writer are counted as lost.
pub(crate) struct Export<'a> {
    writer: &'a Writer,
    is_small: bool,
    unsent_spans: u64,
    answers: Vec<Answer>,
    first_refusal: Option<Error>,
}

impl<'a> Export<'a> {
    pub(crate) fn new(writer: &'a Writer, spans: usize) -> Self {
        writer.ledger.accept(spans as u64);
        Self {
            writer,
            is_small: spans <= FEW_SPANS,
            unsent_spans: spans as u64,
            answers: Vec::new(),
            first_refusal: None,
        }
    }

    pub(crate) fn refuse_span(&mut self, cause: Error) {
        self.unsent_spans -= 1;
        self.writer.ledger.lose(1, &cause);
        self.first_refusal.get_or_insert(cause);
    }

    pub(crate) async fn submit(&mut self, records: Vec<Record>) -> Result<()> {
        let left = self.unsent_spans - records.iter().map(Record::spans).sum::<u64>();
        let parcel = Parcel {
            records,
            more_follows: left > 0,
            _until_settled: Arc::new(()),
        };
        let may_return = self.is_small && left == 0;
        let answer = self.writer.submit(parcel, may_return).await?;
        self.answers.push(answer);
        self.unsent_spans = left;
        Ok(())
    }

    /// Waits for every piece, and gives the first failure.
    pub(crate) async fn outcome(mut self) -> Result<()> {
        let mut outcome = Ok(());
        for answer in self.answers.drain(..) {
            outcome = outcome.and(answer.await.unwrap_or_else(|_| Err(closed())));
        }
        outcome.and(self.first_refusal.take().map_or(Ok(()), Err))
    }
}

impl Drop for Export<'_> {
    fn drop(&mut self) {
        if self.unsent_spans > 0 {
            let cause = "an export was cancelled or came after shutdown";
            let cause = Error::new(ErrorKind::Closed, cause);
            self.writer.ledger.lose(self.unsent_spans, &cause);
        }
    }
}
