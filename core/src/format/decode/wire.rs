//! A protobuf message as a list of fields, for the cases that generated code cannot judge.

use prost::encoding::{WireType, decode_key, decode_varint};

/// The tag of `resource_spans`, with which every request that is not empty begins.
pub const FIRST_TAG: u8 = 0x0A;

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub number: u32,
    pub wire_type: WireType,
    /// What follows the tag and any length.
    pub content: &'a [u8],
}

impl Field<'_> {
    pub fn is_delimited(self) -> bool {
        self.wire_type == WireType::LengthDelimited
    }
}

/// The fields in order. A malformed one is `None`, and the last.
pub fn fields(mut message: &[u8]) -> impl Iterator<Item = Option<Field<'_>>> {
    std::iter::from_fn(move || {
        let field = (!message.is_empty()).then(|| take_field(&mut message))?;
        message = field.map_or(&[], |_| message);
        Some(field)
    })
}

fn take_field<'a>(rest: &mut &'a [u8]) -> Option<Field<'a>> {
    let (number, wire_type) = decode_key(rest).ok()?;
    let length = match wire_type {
        WireType::Varint => rest.iter().position(|byte| *byte < 0x80)? + 1,
        WireType::SixtyFourBit => 8,
        WireType::ThirtyTwoBit => 4,
        WireType::LengthDelimited => decode_varint(rest).ok()?.try_into().ok()?,
        WireType::StartGroup | WireType::EndGroup => return None,
    };
    Some(Field {
        number,
        wire_type,
        content: rest.split_off(..length)?,
    })
}

/// The contents of the length-delimited fields with this number.
pub fn children(message: &[u8], number: u32) -> impl Iterator<Item = &[u8]> {
    let fields = fields(message).flatten();
    fields
        .filter(move |field| field.number == number && field.is_delimited())
        .map(|field| field.content)
}
