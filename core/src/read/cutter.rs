//! Cuts a file into blocks of whole records, which can then be decoded on any thread.

use std::io::{self, Read};
use std::os::unix::fs::FileExt;

use super::block::{Block, Content};
use super::frame::{self, Frame};
use super::input::Source;
use super::layout::{self, Layout};
use super::{Place, text};
use crate::format::decode::past_limit;
use crate::format::{Buffer, MAX_INPUT_BYTES};

/// How much is read at a time.
const PIECE_BYTES: usize = 256 << 10;
/// A line that has grown this long is measured before more of it is kept.
const LONG_LINE_BYTES: usize = 32 * PIECE_BYTES;

pub struct Cutter {
    source: Source,
    layout: Option<Layout>,
    buffer: Buffer,
    /// Where `buffer` begins.
    place: Place,
    at_end: bool,
}

impl Cutter {
    pub fn new(source: Source, place: Place) -> Self {
        Self {
            source,
            layout: None,
            buffer: Buffer::default(),
            place,
            at_end: false,
        }
    }

    /// The next block. Not to be called after the last.
    pub fn cut(&mut self) -> io::Result<Block> {
        self.fill(PIECE_BYTES)?;
        let layout = match self.layout.map_or_else(|| layout::detect(&self.buffer), Ok) {
            Ok(layout) => *self.layout.insert(layout),
            Err(description) => return Ok(self.refuse(description)),
        };
        let length = match layout {
            Layout::Text => {
                self.place.line.get_or_insert(1);
                self.whole_values()?
            }
            Layout::Frames => Some(self.whole_frames()?),
            Layout::Bare => self.everything()?,
        };
        let Some(length) = length else {
            return Ok(self.refuse(past_limit("the record")));
        };
        let mut rest = Buffer::default();
        if !self.at_end {
            rest = Buffer::with_capacity(length.min(LONG_LINE_BYTES) + 2 * PIECE_BYTES);
            rest.extend_from_slice(&self.buffer[length..]);
        }
        let mut bytes = std::mem::replace(&mut self.buffer, rest);
        bytes.truncate(length);
        let place = self.place.clone();
        if !self.at_end {
            self.place = text::advanced(&place, &bytes);
        }
        Ok(Block {
            content: Content::Records(layout, bytes),
            place,
            is_last: self.at_end,
        })
    }

    fn refuse(&self, reason: String) -> Block {
        Block {
            content: Content::Refused(reason),
            place: self.place.clone(),
            is_last: true,
        }
    }

    /// Memory grows with what really arrives, never with what a length prefix claims.
    fn fill(&mut self, wanted: usize) -> io::Result<()> {
        let source: &mut dyn Read = match &mut self.source {
            Source::File(file) => file,
            Source::Stream(stream) => stream,
        };
        if self.buffer.capacity() - self.buffer.len() < wanted {
            let room = (MAX_INPUT_BYTES + 3 * PIECE_BYTES).saturating_sub(self.buffer.len());
            let more = self.buffer.len().min(room).max(wanted);
            self.buffer.reserve_exact(more);
        }
        self.at_end = source.take(wanted as u64).read_to_end(&mut self.buffer)? < wanted;
        Ok(())
    }

    fn whole_values(&mut self) -> io::Result<Option<usize>> {
        let mut is_measured = false;
        while !self.at_end {
            let unsearched = self
                .buffer
                .len()
                .saturating_sub(PIECE_BYTES + text::LOOKAHEAD);
            if let Some(boundary) = text::last_boundary(&self.buffer, unsearched) {
                return Ok(Some(boundary));
            }
            if self.buffer.len() > MAX_INPUT_BYTES + PIECE_BYTES {
                return Ok(None);
            }
            if self.buffer.len() > LONG_LINE_BYTES
                && !std::mem::replace(&mut is_measured, true)
                && self.line_passes_limit()
            {
                return Ok(None);
            }
            self.fill(PIECE_BYTES)?;
        }
        Ok(Some(self.buffer.len()))
    }

    /// Looks ahead without keeping anything. A pipe cannot, and meets the limit as it is read.
    fn line_passes_limit(&self) -> bool {
        let Source::File(file) = &self.source else {
            return false;
        };
        let mut piece = vec![0; PIECE_BYTES];
        let starts = (1..MAX_INPUT_BYTES).step_by(PIECE_BYTES);
        // From the far end, where a short file or a line break usually settles it at once.
        starts.rev().all(|start| {
            let start = self.place.offset + start as u64;
            file.read_exact_at(&mut piece, start).is_ok() && memchr::memchr(b'\n', &piece).is_none()
        })
    }

    fn whole_frames(&mut self) -> io::Result<usize> {
        let mut length = 0;
        while !self.at_end {
            match frame::first(&self.buffer[length..]) {
                Frame::Whole { end, .. } => length += end,
                Frame::Partial if length > 0 => return Ok(length),
                Frame::Partial => self.fill(PIECE_BYTES)?,
                // Nothing marks where a later frame begins.
                Frame::Broken(_) => self.at_end = true,
            }
        }
        Ok(self.buffer.len())
    }

    fn everything(&mut self) -> io::Result<Option<usize>> {
        if let Source::File(file) = &self.source
            && file.metadata()?.len() > MAX_INPUT_BYTES as u64
        {
            return Ok(None);
        }
        while !self.at_end && self.buffer.len() <= MAX_INPUT_BYTES {
            self.fill(PIECE_BYTES)?;
        }
        Ok((self.buffer.len() <= MAX_INPUT_BYTES).then_some(self.buffer.len()))
    }
}
