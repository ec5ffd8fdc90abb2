//! Length-prefixed protobuf records.

use super::Place;
use super::block::Entries;
use crate::format::MAX_INPUT_BYTES;
use crate::format::decode::{FIRST_TAG, Fault, past_limit, proto_message};

const PREFIX_BYTES: usize = 4;
/// A power cut can leave zeros where data was on its way. One empty request looks the same, so it
/// counts only if a record follows.
const ZEROS: [u8; 2 * PREFIX_BYTES] = [0; _];

pub enum Frame<'a> {
    Whole { message: &'a [u8], end: usize },
    Partial,
    Broken(String),
}

pub fn first(bytes: &[u8]) -> Frame<'_> {
    let Some((prefix, rest)) = bytes.split_first_chunk() else {
        return Frame::Partial;
    };
    let length = u32::from_be_bytes(*prefix) as usize;
    if length > MAX_INPUT_BYTES {
        Frame::Broken(past_limit(&format!("the length prefix, {length} bytes,")))
    } else if bytes.starts_with(&ZEROS) {
        Frame::Broken("there are zeros in place of a record".into())
    } else if ZEROS.starts_with(bytes) {
        Frame::Partial
    } else {
        let end = PREFIX_BYTES + length;
        rest.get(..length)
            .map_or(Frame::Partial, |message| Frame::Whole { message, end })
    }
}

pub fn decode<T>(mut bytes: &[u8], mut place: Place, entries: &mut Entries<T>) {
    while !bytes.is_empty() {
        let could_be_ours =
            place.offset > 0 || bytes.get(PREFIX_BYTES).is_none_or(|tag| *tag == FIRST_TAG);
        let foreign =
            || Fault::Foreign("this looks like binary data other than OTLP protobuf".into());
        match first(bytes) {
            Frame::Whole { message, end } => {
                match proto_message(message) {
                    _ if message.is_empty() => entries.empty(),
                    Ok(decoded) => entries.record(decoded, place.clone()),
                    Err(_) if !could_be_ours => entries.fault(foreign(), place.clone()),
                    Err(fault) => entries.fault(fault, place.clone()),
                }
                bytes = &bytes[end..];
                place.offset += end as u64;
            }
            _ if bytes.iter().all(|byte| *byte == 0) => return entries.torn(place, bytes.len()),
            Frame::Partial if could_be_ours => return entries.torn(place, bytes.len()),
            Frame::Partial => return entries.fault(foreign(), place),
            Frame::Broken(reason) => return entries.refusal(reason, place),
        }
    }
}
