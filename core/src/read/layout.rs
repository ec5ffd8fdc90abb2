//! How a file's records are laid out, told from its first bytes.

use memchr::memmem;

use crate::format::decode::{FIRST_TAG, foreign_encoding, is_bare_protobuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// JSON values, one after another.
    Text,
    /// Protobuf requests, each after its length.
    Frames,
    /// One protobuf request.
    Bare,
}

/// The layout, or else what the file looks like.
pub fn detect(head: &[u8]) -> Result<Layout, String> {
    if let Some(description) = foreign_encoding(head) {
        return Err(description);
    }
    let prefix = &head[..head.len().min(4)];
    let is_text = |byte: &u8| byte.is_ascii_whitespace() || !byte.is_ascii_control();
    let begins_as_text = prefix
        .utf8_chunks()
        .all(|chunk| chunk.valid().as_bytes().iter().all(is_text))
        && prefix.first().is_none_or(|byte| *byte < 0xF5);
    let holds_json = || memmem::find(head, br#"{"resourceSpans""#).is_some();
    Ok(if frame_holds_one_group(head) {
        Layout::Frames
    } else if is_bare_protobuf(head) && !head.trim_ascii_start().starts_with(b"{\"") {
        Layout::Bare
    } else if begins_as_text || (head.get(4) != Some(&FIRST_TAG) && holds_json()) {
        Layout::Text
    } else {
        Layout::Frames
    })
}

/// The length of a very large frame can begin with a line feed or a tab. Such a frame holds one
/// span, so the length inside it matches the one in front.
fn frame_holds_one_group(head: &[u8]) -> bool {
    let Some((prefix, [FIRST_TAG, rest @ ..])) = head.split_first_chunk() else {
        return false;
    };
    let length = u32::from_be_bytes(*prefix) as usize;
    prost::decode_length_delimiter(rest).is_ok_and(|inner| {
        length.checked_sub(1 + prost::length_delimiter_len(inner)) == Some(inner)
    })
}
