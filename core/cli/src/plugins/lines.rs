//! Offsets of lines and separators in TOML text.
//!
//! A line is added and removed together with the line end before it. So a removal undoes an
//! addition, whatever the file's line ends, and also where its last line has none.

use std::ops::Range;

const BLANKS: [char; 2] = [' ', '\t'];

#[derive(Clone, Copy)]
pub struct Lines<'text>(pub &'text str);

impl<'text> Lines<'text> {
    /// The line end for new lines: that of the first.
    pub fn newline(self) -> &'static str {
        if self.0[self.end(0)..].starts_with('\r') {
            "\r\n"
        } else {
            "\n"
        }
    }

    pub fn start(self, offset: usize) -> usize {
        self.0[..offset].rfind('\n').map_or(0, |at| at + 1)
    }

    /// Where the line end after `offset` begins.
    pub fn end(self, offset: usize) -> usize {
        self.0[offset..]
            .find(['\r', '\n'])
            .map_or(self.0.len(), |at| offset + at)
    }

    pub fn indent(self, offset: usize) -> &'text str {
        let start = self.start(offset);
        &self.0[start..self.past_blanks(start)]
    }

    /// `offset`, less a line end directly before it.
    pub fn before_newline(self, offset: usize) -> usize {
        let text = &self.0[..offset];
        text.strip_suffix("\r\n")
            .or(text.strip_suffix('\n'))
            .unwrap_or(text)
            .len()
    }

    /// The end of the comment lines below the line that ends at `end`, unless they head a table.
    pub fn past_comments(self, end: usize) -> usize {
        let mut last = end;
        loop {
            let next = self.past_blanks(self.past_newline(last));
            match self.0[next..].chars().next() {
                Some('#') => last = self.end(next),
                Some('[') => return end,
                _ => return last,
            }
        }
    }

    /// The whole lines of `span`, and the blank line above if it begins with a heading.
    pub fn whole(self, span: Range<usize>) -> Range<usize> {
        let (line, end) = (self.start(span.start), self.end(span.end));
        if line == 0 {
            return 0..self.past_newline(end);
        }
        let start = self.before_newline(line);
        match self.0[span.start..].starts_with('[') {
            true => self.before_newline(start)..end,
            false => start..end,
        }
    }

    /// Where an inline table's entry begins, given its last key.
    pub fn key_start(self, last_key: usize) -> usize {
        self.past_blanks(
            self.0[..last_key]
                .rfind([',', '{', '\n'])
                .map_or(0, |at| at + 1),
        )
    }

    /// A member of an inline array or table with one comma, and with its line if it is alone there.
    pub fn with_comma(self, span: Range<usize>) -> Range<usize> {
        if let Some(before) = self.0[..span.start]
            .trim_end_matches(BLANKS)
            .strip_suffix(',')
        {
            return before.len()..span.end;
        }
        let next = self.past_blanks(span.end);
        let end = if self.0[next..].starts_with(',') {
            self.past_blanks(next + 1)
        } else {
            span.end
        };
        let is_alone =
            self.past_blanks(self.start(span.start)) == span.start && end == self.end(end);
        if is_alone {
            self.before_newline(self.start(span.start))..end
        } else {
            span.start..end
        }
    }

    fn past_newline(self, end: usize) -> usize {
        self.0[end..]
            .find('\n')
            .map_or(self.0.len(), |at| end + at + 1)
    }

    fn past_blanks(self, offset: usize) -> usize {
        self.0.len() - self.0[offset..].trim_start_matches(BLANKS).len()
    }
}
