//! Numbers too long for the tokeniser.

const MAX_LENGTH: usize = 4300;

/// The same JSON text, with each such number as a string.
pub fn quote_enormous(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len());
    let (mut in_string, mut is_escaped) = (false, false);
    let is_numeric = |byte: &u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let number = rest
            .bytes()
            .take_while(|byte| !in_string && is_numeric(byte));
        let (piece, after) = rest.split_at(number.count().max(first.len_utf8()));
        let quote = if piece.len() > MAX_LENGTH { "\"" } else { "" };
        quoted.extend([quote, piece, quote]);
        in_string ^= first == '"' && !is_escaped;
        is_escaped = first == '\\' && !is_escaped;
        rest = after;
    }
    quoted
}
