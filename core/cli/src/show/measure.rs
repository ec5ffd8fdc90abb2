//! Widths of text, and quantities in few characters.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::terminal::safe;

/// The width of output that is not for a screen, which is never cut.
pub const UNLIMITED: usize = usize::MAX;
const NARROWEST: usize = 30;

pub fn screen_width() -> usize {
    let asked = std::env::var("COLUMNS")
        .ok()
        .and_then(|columns| columns.parse::<usize>().ok());
    let actual =
        || terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0.into());
    asked
        .or_else(actual)
        .map_or(UNLIMITED, |width| width.max(NARROWEST))
}

/// `text`, made safe and cut to `width` columns.
pub fn fit(text: &str, width: usize) -> String {
    // Enough to fill the width, without escaping megabytes first.
    let head = &text[..text.ceil_char_boundary(width.saturating_mul(16))];
    let mut fitted = safe(head).into_owned();
    if head.len() == text.len() && fitted.width() <= width {
        return fitted;
    }
    let mut used = 0;
    let end = fitted.char_indices().find(|(_, character)| {
        used += character.width().unwrap_or(0);
        used >= width
    });
    fitted.truncate(end.map_or(fitted.len(), |(end, _)| end));
    // Some sequences are wider than their characters.
    while fitted.width() >= width && fitted.pop().is_some() {}
    if width > 0 {
        fitted.push('…');
    }
    fitted
}

/// Breaks text at spaces, and indents the later lines further than the first.
pub fn wrap(text: &str, indent: &str, width: usize) -> String {
    let later = format!("{indent}  ");
    textwrap::fill(
        text,
        textwrap::Options::new(width)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .initial_indent(indent)
            .subsequent_indent(&later),
    )
}

/// At most 8 characters for anything below a year.
pub fn duration(nanos: u64) -> String {
    let seconds = nanos / 1_000_000_000;
    let (value, unit) = match nanos {
        ..1000 => return format!("{nanos} ns"),
        1000..999_500 => (nanos as f64 / 1e3, "µs"),
        999_500..999_500_000 => (nanos as f64 / 1e6, "ms"),
        _ if seconds < 60 => (nanos as f64 / 1e9, "s"),
        _ if seconds < 3600 => return format!("{}m {:02}s", seconds / 60, seconds % 60),
        _ if seconds < 86_400 => return format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
        _ => return format!("{}d {:02}h", seconds / 86_400, seconds / 3600 % 24),
    };
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$} {unit}")
}
