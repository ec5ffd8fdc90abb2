//! A protobuf message as a list of fields, where generated code cannot judge or is too slow.

use prost::bytes::Buf;
use prost::encoding::{WireType, decode_key, decode_varint};

use crate::format::tag;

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

/// The content of the next field, if it is whole, length-delimited and has this number below 16.
#[inline(always)]
pub fn take_delimited<'a>(message: &mut &'a [u8], number: u32) -> Option<&'a [u8]> {
    let mut rest = message.strip_prefix(&[tag(number, WireType::LengthDelimited)])?;
    let length = decode_varint(&mut rest).ok()?.try_into().ok()?;
    let content = rest.split_off(..length)?;
    *message = rest;
    Some(content)
}

pub enum Scalar<'a> {
    Text(&'a [u8]),
    Bool(bool),
    Int(i64),
    Double(f64),
}

/// An attribute that is a key and then one scalar with nothing else, as nearly all are.
#[inline(always)]
pub fn scalar_attribute(mut pair: &[u8]) -> Option<(&[u8], Scalar<'_>)> {
    const BOOL: u8 = tag(2, WireType::Varint);
    const INT: u8 = tag(3, WireType::Varint);
    const DOUBLE: u8 = tag(4, WireType::SixtyFourBit);
    let key = take_delimited(&mut pair, 1)?;
    let mut rest = take_delimited(&mut pair, 2)?;
    let scalar = match take_delimited(&mut rest, 1) {
        Some(text) => Scalar::Text(text),
        None => match *rest.split_off_first()? {
            BOOL => Scalar::Bool(decode_varint(&mut rest).ok()? != 0),
            INT => Scalar::Int(decode_varint(&mut rest).ok()? as i64),
            DOUBLE => Scalar::Double(rest.try_get_f64_le().ok()?),
            _ => return None,
        },
    };
    (pair.is_empty() && rest.is_empty()).then_some((key, scalar))
}
