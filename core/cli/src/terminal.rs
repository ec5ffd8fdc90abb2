//! Text for people. Write with `writeln!`, since `println!` panics on a closed pipe.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};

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

fn announce(style: Style, label: &str, message: impl Display) {
    let message = message.to_string();
    let lines: Vec<_> = message.lines().map(safe).collect();
    let message = lines.join("\n  ");
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {message}");
}
