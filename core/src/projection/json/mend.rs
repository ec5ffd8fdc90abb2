//! Respells the two odd values that are valid JSON but that the tokeniser refuses.

/// The tokeniser reads no longer run of digits.
const MAX_DIGITS: usize = 4300;

/// Turns lone surrogates into U+FFFD and enormous integers into strings. Nothing if there are none.
pub fn mend(text: &str) -> Option<String> {
    let mut mended = String::new();
    let (mut copied, mut index, mut in_string) = (0, 0, false);
    let mut replace = |start: usize, length: usize, pieces: &[&str]| {
        mended.push_str(&text[copied..start]);
        mended.extend(pieces.iter().copied());
        copied = start + length;
        length
    };
    while let Some(byte) = text.as_bytes().get(index) {
        index += match byte {
            b'"' => {
                in_string = !in_string;
                1
            }
            b'\\' => match (code_unit(text, index), code_unit(text, index + 6)) {
                (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 12,
                (Some(0xD800..=0xDFFF), _) => replace(index, 6, &["\\ufffd"]),
                _ => 2,
            },
            b'-' | b'0'..=b'9' if !in_string => {
                let is_numeric = |c| matches!(c, '0'..='9' | '-' | '+' | '.' | 'e' | 'E');
                let number = text[index..].split(|c| !is_numeric(c)).next()?;
                if number.len() > MAX_DIGITS {
                    replace(index, number.len(), &["\"", number, "\""]);
                }
                number.len()
            }
            _ => 1,
        };
    }
    (copied > 0).then(|| mended + &text[copied..])
}

fn code_unit(text: &str, index: usize) -> Option<u16> {
    let digits = text.get(index..index + 6)?.strip_prefix("\\u")?;
    u16::from_str_radix(digits, 16).ok()
}
