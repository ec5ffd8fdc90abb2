//! A recording as numbered lines, none of which is held beyond the limit of an event.

use std::fmt::Display;
use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::AsFd;
use std::path::Path;

use anyhow::Context;
use spansink::{Error, ErrorKind, MAX_INPUT_BYTES};

use crate::inputs::STANDARD_STREAM;

const BOM: &[u8] = "\u{feff}".as_bytes();
const LONGEST_LINE: usize = BOM.len() + MAX_INPUT_BYTES + "\r\n".len();
/// A line of a file that has grown this long is measured before more of it is kept.
const LONG_LINE: usize = 8 << 20;

pub struct Lines {
    pub name: String,
    pub metadata: Metadata,
    pub bytes_read: u64,
    pub at_end: bool,
    reader: BufReader<File>,
    line: Vec<u8>,
    number: u64,
    is_too_long: bool,
}

impl Lines {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let (name, file) = if path == Path::new(STANDARD_STREAM) {
            let stdin = io::stdin().as_fd().try_clone_to_owned();
            ("standard input".to_owned(), stdin.map(File::from))
        } else {
            (path.display().to_string(), File::open(path))
        };
        let file = file.with_context(|| format!("cannot read {name}"))?;
        Ok(Self {
            name,
            metadata: file.metadata()?,
            bytes_read: 0,
            at_end: false,
            reader: BufReader::with_capacity(256 << 10, file),
            line: Vec::new(),
            number: 0,
            is_too_long: false,
        })
    }

    /// The next bytes, which stay unread.
    pub fn peek(&mut self) -> anyhow::Result<&[u8]> {
        let head = self.reader.fill_buf();
        head.with_context(|| format!("cannot read {}", self.name))
    }

    /// Moves to the next line that is not blank.
    pub fn advance(&mut self) -> anyhow::Result<()> {
        loop {
            let length = self.read_line();
            let length = length.with_context(|| format!("cannot read {}", self.name))?;
            self.bytes_read += length as u64;
            self.number += 1;
            (self.at_end, self.is_too_long) = (length == 0, length > LONGEST_LINE);
            if self.at_end || !self.text().is_ok_and(|text| text.trim_ascii().is_empty()) {
                return Ok(());
            }
        }
    }

    pub fn text(&self) -> spansink::Result<&[u8]> {
        if self.is_too_long {
            let limit = MAX_INPUT_BYTES >> 20;
            let cause = format!("the event is larger than the limit of {limit} MiB");
            return Err(Error::new(ErrorKind::Input, cause));
        }
        let text = self.line.strip_prefix(BOM).unwrap_or(&self.line);
        Ok(text.strip_suffix(b"\n").unwrap_or(text))
    }

    /// A fault of the current line, with its place.
    pub fn describe(&self, fault: impl Display) -> String {
        let is_torn = !self.is_too_long && !self.line.ends_with(b"\n");
        let hint = is_torn.then_some("; the last line seems torn");
        let (name, number) = (&self.name, self.number);
        format!("{name}, line {number}: {fault}{}", hint.unwrap_or(""))
    }

    /// Gives the line's whole length, however much of it was kept.
    fn read_line(&mut self) -> io::Result<usize> {
        let is_file = self.metadata.is_file();
        let most = if is_file { LONG_LINE } else { LONGEST_LINE };
        let (reader, line) = (&mut self.reader, &mut self.line);
        line.clear();
        let kept = reader.take(most as u64).read_until(b'\n', line)?;
        if kept < most || line.ends_with(b"\n") {
            return Ok(kept);
        }
        let rest = reader.skip_until(b'\n')?;
        if is_file && kept + rest <= LONGEST_LINE {
            reader.seek_relative(-(rest as i64))?;
            line.reserve_exact(rest);
            reader.take(rest as u64).read_until(b'\n', line)?;
        }
        Ok(kept + rest)
    }
}
