//! Text for people. Write with `writeln!`, since `println!` panics on a closed pipe.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};

use crate::status::is_closed_pipe;

const BUFFER_BYTES: usize = 64 << 10;

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();

/// One line of text that cannot steer a terminal: control characters are spelled as escapes.
pub fn safe(text: &str) -> Cow<'_, str> {
    if !text.contains(steers) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if steers(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}

/// The same JSON, with escapes for the characters that JSON allows and a terminal obeys.
pub fn safe_json(json: &[u8]) -> Vec<u8> {
    let mut escaped = String::with_capacity(json.len());
    for character in String::from_utf8_lossy(json).chars() {
        if steers(character) && character != '\n' {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped.into_bytes()
}

/// Writes JSON or protobuf to standard output: unchanged, unless that is a terminal.
pub struct DataOutput {
    out: BufWriter<io::StdoutLock<'static>>,
    pub is_terminal: bool,
}

impl DataOutput {
    pub fn lock() -> Self {
        let out = io::stdout().lock();
        Self {
            is_terminal: out.is_terminal(),
            out: BufWriter::with_capacity(BUFFER_BYTES, out),
        }
    }

    pub fn write(&mut self, records: &[u8]) -> io::Result<()> {
        if self.is_terminal {
            return self.out.write_all(&safe_json(records));
        }
        self.out.write_all(records)
    }

    /// A label for a progress bar, unless the output would run into it.
    pub fn progress_label(&self, action: &'static str) -> Option<&'static str> {
        (!self.is_terminal).then_some(action)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Control characters, line separators, and the marks that reorder text.
fn steers(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Prints an error to standard error.
pub fn error(message: impl Display) {
    announce(BAD, "error", message);
}

/// Prints a warning to standard error.
pub fn warn(message: impl Display) {
    announce(DOUBTFUL, "warning", message);
}

/// Says on standard error what was done.
pub fn note(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", safe(&message.to_string()));
}

fn announce(style: Style, label: &str, message: impl Display) {
    let message = message.to_string();
    let lines: Vec<_> = message.lines().map(safe).collect();
    let message = lines.join("\n  ");
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {message}");
}

/// `1 span`, `1,024 spans`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    let ending = if number == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", indicatif::HumanCount(number))
}

/// Prints a report, in colour on a terminal. If nobody reads to the end, the verdict still stands.
pub fn print(report: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // Buffered below the colour filter, which would otherwise write each piece on its own.
    let buffer: Box<dyn Write> =
        Box::new(BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock()));
    let mut out = AutoStream::new(buffer, AutoStream::choice(&io::stdout()));
    match report(&mut out).and_then(|()| out.flush()) {
        Err(error) if is_closed_pipe(&error) => Ok(()),
        outcome => outcome,
    }
}
