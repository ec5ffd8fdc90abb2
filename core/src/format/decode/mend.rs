//! Replaces invalid UTF-8 and lone surrogate escapes in JSON, which the tokeniser refuses.

/// One JSON value whose strings are all valid.
pub struct Mended {
    pub text: Vec<u8>,
    /// How many bytes the replacements added.
    growth: usize,
}

impl Mended {
    /// Where an offset into the mended text lies in the original; exact for the value's end.
    pub fn original_length(&self, length: usize) -> usize {
        length.saturating_sub(self.growth)
    }
}

/// Mends the value that `text` begins with, if anything in it needs mending.
pub fn json(text: &[u8]) -> Option<Mended> {
    let original = &text[..value_length(text)];
    let mut text = String::from_utf8_lossy(original).into_owned().into_bytes();
    let mut position = 0;
    while let Some(found) = text
        .get(position..)
        .and_then(|rest| memchr::memchr(b'\\', rest))
    {
        position += found;
        position += match (code_unit(&text, position), code_unit(&text, position + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 12,
            (Some(0xD800..=0xDFFF), _) => {
                text[position..position + 6].copy_from_slice(br"\ufffd");
                6
            }
            _ => 2,
        };
    }
    let growth = text.len() - original.len();
    (text != original).then_some(Mended { text, growth })
}

fn code_unit(text: &[u8], position: usize) -> Option<u16> {
    let digits = text.get(position..position + 6)?.strip_prefix(br"\u")?;
    const_hex::decode_to_array(digits)
        .ok()
        .map(u16::from_be_bytes)
}

/// Where the first value ends, or else where a string runs into the end of its line.
fn value_length(text: &[u8]) -> usize {
    let (mut depth, mut in_string, mut escaped) = (0, false, false);
    let end = text.iter().position(|byte| {
        match (in_string, byte) {
            (true, b'\n') => return true,
            _ if escaped => escaped = false,
            (true, b'\\') => escaped = true,
            (_, b'"') => in_string = !in_string,
            (false, b'{' | b'[') => depth += 1,
            (false, b'}' | b']') if depth <= 1 => return true,
            (false, b'}' | b']') => depth -= 1,
            _ => {}
        }
        false
    });
    end.map_or(text.len(), |end| end + 1)
}
