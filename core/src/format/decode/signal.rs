//! Tells logs and metrics from traces in protobuf, where the outer three levels are alike.

use prost::encoding::WireType::{LengthDelimited, SixtyFourBit, ThirtyTwoBit, Varint};

use super::wire::{children, fields};

/// The signal of a request, if all its items are plainly not spans.
pub fn other(request: &[u8]) -> Option<&'static str> {
    let scopes = || children(request, 1).flat_map(|group| children(group, 2));
    let items = || scopes().flat_map(|group| children(group, 2));
    items().next()?;
    if items().all(fits_log) && items().any(has_log_only_field) {
        Some("logs")
    } else {
        items().all(is_metric).then_some("metrics")
    }
}

fn fits_log(item: &[u8]) -> bool {
    fields(item).all(|field| {
        matches!(
            field.map(|field| (field.number, field.wire_type)),
            Some(
                (1 | 11, SixtyFourBit)
                    | (2 | 7, Varint)
                    | (8, ThirtyTwoBit)
                    | (3 | 5 | 6 | 9 | 10 | 12.., LengthDelimited)
            )
        )
    })
}

/// A time, a severity or a log's attributes.
fn has_log_only_field(item: &[u8]) -> bool {
    fields(item)
        .flatten()
        .any(|field| matches!(field.number, 1 | 2 | 6 | 11))
}

/// A metric has a readable name where a span has its trace id, no times, and a list of points.
fn is_metric(item: &[u8]) -> bool {
    let is_name =
        |name: &[u8]| str::from_utf8(name).is_ok_and(|name| !name.contains(char::is_control));
    let is_data = |data: &[u8]| matches!(data.first(), None | Some(0x0A | 0x10));
    let mut data = [5, 7, 9, 10, 11]
        .into_iter()
        .flat_map(|number| children(item, number));
    fields(item).all(|field| field.is_some_and(|field| field.is_delimited() && field.number <= 12))
        && children(item, 1).any(is_name)
        && data.next().is_some_and(is_data)
        && data.next().is_none()
}
