//! One encoded record.

use crate::format::Buffer;

/// One OTLP request as it stands in a file: with its newline, or after its length.
#[derive(Debug)]
pub struct Record {
    buffer: Buffer,
    start: usize,
    spans: usize,
}

impl Record {
    pub(super) fn new(buffer: Buffer, start: usize, spans: usize) -> Self {
        Self {
            buffer,
            start,
            spans,
        }
    }

    /// What is written to a file.
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    pub(crate) fn memory(&self) -> usize {
        self.buffer.capacity()
    }

    /// How many spans it holds.
    pub fn spans(&self) -> u64 {
        self.spans as u64
    }
}
