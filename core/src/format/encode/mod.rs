//! Spans to records: grouped by resource and scope, and split at [`MAX_RECORD_BYTES`].

mod groups;
mod json;
mod proto;
mod proto_span;
mod record;
pub(crate) mod text;
mod tidy;

use std::borrow::BorrowMut;
use std::sync::Arc;

use self::groups::Groups;
pub use self::record::Record;
pub use self::text::write_plain_json;
pub use self::tidy::{MAX_VALUE_DEPTH, check_ids};
use super::{MAX_INPUT_BYTES, MAX_RECORD_BYTES, OtlpFileFormat};
use crate::error::{Error, ErrorKind, Result};
use crate::otlp::{Origin, Span};

/// Turns spans into standard OTLP records.
#[derive(Debug)]
pub struct Encoder {
    format: OtlpFileFormat,
    /// The open record's encoded spans, in order of arrival.
    body: Vec<u8>,
    groups: Groups,
    spans: usize,
}

impl Encoder {
    /// An encoder with no span yet.
    pub fn new(format: OtlpFileFormat) -> Self {
        Self {
            format,
            body: Vec::new(),
            groups: Groups::new(format),
            spans: 0,
        }
    }

    /// Adds a span to the open record. Records that this completes go to `records`.
    ///
    /// A refused span leaves the others as they were.
    pub fn push(
        &mut self,
        origin: &Arc<Origin>,
        mut span: impl BorrowMut<Span>,
        records: &mut Vec<Record>,
    ) -> Result<()> {
        let span = span.borrow_mut();
        check_ids(span)?;
        tidy::span(span);
        let mut start = self.body.len();
        match self.format {
            OtlpFileFormat::JsonLines => json::span(&mut self.body, span),
            OtlpFileFormat::Proto => proto_span::write(&mut self.body, span),
        }
        self.groups.select(origin);
        if self.size() > MAX_RECORD_BYTES && self.spans > 0 {
            records.push(self.seal(start));
            start = 0;
            self.groups.select(origin);
        }
        if self.size() > MAX_INPUT_BYTES {
            *self = Self::new(self.format);
            return Err(too_large(&span.name));
        }
        self.groups.add(start..self.body.len());
        self.spans += 1;
        if self.size() >= MAX_RECORD_BYTES {
            records.extend(self.finish());
        }
        Ok(())
    }

    /// Completes the open record, if it has any span.
    pub fn finish(&mut self) -> Option<Record> {
        (self.spans > 0).then(|| self.seal(self.body.len()))
    }

    /// No less than the open record's final size.
    fn size(&self) -> usize {
        self.body.len() + self.groups.overhead()
    }

    /// Makes a record of the spans in `body[..end]`.
    fn seal(&mut self, end: usize) -> Record {
        let mut record = Record::with_capacity(end + self.groups.overhead(), self.spans);
        match self.format {
            OtlpFileFormat::JsonLines => json::record(&mut record.bytes, &self.groups, &self.body),
            OtlpFileFormat::Proto => proto::record(&mut record.bytes, &self.groups, &self.body),
        }
        self.body.drain(..end);
        self.body.shrink_to(4 * MAX_RECORD_BYTES);
        self.groups.clear();
        self.spans = 0;
        record
    }
}

pub(crate) fn too_large(span_name: &str) -> Error {
    let limit = MAX_INPUT_BYTES >> 20;
    let message = format!(
        "span {} is larger than the limit of {limit} MiB",
        quote(span_name)
    );
    Error::new(ErrorKind::Input, message)
}

/// The start of a span's name, safe to show.
pub(crate) fn quote(span_name: &str) -> String {
    format!("{:?}", &span_name[..span_name.floor_char_boundary(80)])
}
