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
use std::{iter, mem};

use self::groups::{Groups, PutSpans};
pub use self::record::Record;
pub use self::text::write_plain_json;
pub use self::tidy::{MAX_VALUE_DEPTH, check_ids};
use super::buffer::{Buffer, LARGE_BYTES, LARGEST_SPARE};
use super::{MAX_INPUT_BYTES, MAX_RECORD_BYTES, OtlpFileFormat};
use crate::error::{Error, ErrorKind, Result};
use crate::otlp::{Origin, Span};

/// Turns spans into standard OTLP records.
#[derive(Debug)]
pub struct Encoder {
    format: OtlpFileFormat,
    /// Room for what precedes the open record's first span, then its spans in order of arrival.
    body: Buffer,
    room: usize,
    groups: Groups,
    spans: usize,
}

impl Encoder {
    /// An encoder with no span yet.
    pub fn new(format: OtlpFileFormat) -> Self {
        Self {
            format,
            body: Buffer::with_capacity(MAX_RECORD_BYTES / 4),
            room: 0,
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
        if self.spans == 0 {
            self.body.clear();
            self.open(origin);
        }
        self.groups.select(origin);
        self.body.warm_ahead();
        let mut start = self.body.len();
        match self.format {
            OtlpFileFormat::JsonLines => json::span(&mut self.body, span),
            OtlpFileFormat::Proto => proto_span::write(&mut self.body, span),
        }
        if self.size() > MAX_RECORD_BYTES && self.spans > 0 {
            records.push(self.seal(start));
            self.open(origin);
            start = self.room;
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

    /// Begins a record, ahead of anything that is in the body.
    fn open(&mut self, origin: &Arc<Origin>) {
        self.groups.restart(origin);
        self.room = self.groups.overhead();
        self.body.splice(..0, iter::repeat_n(0, self.room));
    }

    /// No less than the open record's final size.
    pub(crate) fn size(&self) -> usize {
        self.body.len() - self.room + self.groups.overhead()
    }

    /// Makes a record of the spans in `body[..end]`.
    fn seal(&mut self, end: usize) -> Record {
        let size = end - self.room + self.groups.overhead();
        let is_followed_by_little = self.body.len() - end <= MAX_RECORD_BYTES;
        let record = if self.groups.has_one_run() && size >= LARGE_BYTES && is_followed_by_little {
            self.frame_in_place(end)
        } else {
            let mut bytes = Buffer::with_capacity(size);
            self.frame(&mut bytes, &mut |out, spans| {
                out.extend_from_slice(&self.body[spans]);
            });
            self.body.drain(..end);
            self.body.shrink_to(LARGEST_SPARE);
            Record::new(bytes, 0, self.spans)
        };
        (self.room, self.spans) = (0, 0);
        record
    }

    /// Makes the body itself the record, which saves copying it.
    fn frame_in_place(&mut self, end: usize) -> Record {
        let (mut frame, mut split, mut spans) = (Vec::new(), 0, 0..0);
        self.frame(&mut frame, &mut |out, run| {
            (split, spans) = (out.len(), run)
        });
        let next = Buffer::with_capacity(end.min(MAX_RECORD_BYTES));
        let mut bytes = mem::replace(&mut self.body, next);
        self.body.extend_from_slice(&bytes[end..]);
        let start = spans.start - split;
        bytes[start..spans.start].copy_from_slice(&frame[..split]);
        bytes.truncate(spans.end);
        bytes.extend_from_slice(&frame[split..]);
        Record::new(bytes, start, self.spans)
    }

    fn frame(&self, out: &mut Vec<u8>, put_spans: &mut PutSpans) {
        match self.format {
            OtlpFileFormat::JsonLines => json::record(out, &self.groups, put_spans),
            OtlpFileFormat::Proto => proto::record(out, &self.groups, put_spans),
        }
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
