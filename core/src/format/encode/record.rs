//! One encoded record, in a buffer that is used again.

use std::sync::Mutex;

use crate::format::MAX_RECORD_BYTES;

/// Fresh memory costs a page fault for every 4 KiB, which is more than encoding into it does.
/// Nobody waits for this lock, so a forked child that inherits it locked just allocates.
static SPARE_BUFFERS: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());
const MAX_SPARE_BUFFERS: usize = 16;
const SMALLEST_WORTH_KEEPING: usize = 64 << 10;

/// One OTLP request as it stands in a file: with its newline, or after its length.
#[derive(Debug)]
pub struct Record {
    pub(super) bytes: Vec<u8>,
    spans: usize,
}

impl Record {
    pub(super) fn with_capacity(capacity: usize, spans: usize) -> Self {
        let bytes = if (SMALLEST_WORTH_KEEPING..=MAX_RECORD_BYTES).contains(&capacity) {
            let spare = SPARE_BUFFERS
                .try_lock()
                .ok()
                .and_then(|mut spare| spare.pop());
            spare.unwrap_or_else(|| Vec::with_capacity(MAX_RECORD_BYTES))
        } else {
            Vec::with_capacity(capacity)
        };
        Self { bytes, spans }
    }

    /// What is written to a file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// How many spans it holds.
    pub fn spans(&self) -> u64 {
        self.spans as u64
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        if self.bytes.capacity() == MAX_RECORD_BYTES
            && let Ok(mut spare) = SPARE_BUFFERS.try_lock()
            && spare.len() < MAX_SPARE_BUFFERS
        {
            self.bytes.clear();
            spare.push(std::mem::take(&mut self.bytes));
        }
    }
}
