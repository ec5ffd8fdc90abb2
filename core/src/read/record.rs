//! One request as it was read.

use super::{Departure, Departures, Place, ReadSpan, distinct};
use crate::otlp::{
    AnyValue, ExportTraceServiceRequest, KeyValue, Span, SpanKind, StatusCode, Value,
    attribute_lists, into_spans,
};

/// One request and where it was found.
#[derive(Clone, Debug)]
pub struct Record {
    /// What it holds.
    pub request: ExportTraceServiceRequest,
    /// Where it begins.
    pub place: Place,
    /// What only the decoder could see.
    pub(super) spelling: Departures,
}

impl Record {
    /// Whether it holds no span.
    pub fn is_empty(&self) -> bool {
        self.spans().next().is_none()
    }

    fn spans(&self) -> impl Iterator<Item = &Span> {
        let scopes = self
            .request
            .resource_spans
            .iter()
            .flat_map(|group| &group.scope_spans);
        scopes.flat_map(|group| &group.spans)
    }

    /// Its spans, in order.
    pub fn into_spans(self) -> impl Iterator<Item = ReadSpan> {
        let place = self.place;
        into_spans(self.request).map(move |(origin, span)| ReadSpan {
            span,
            origin,
            place: place.clone(),
        })
    }

    /// How it departs from the OTLP specification.
    pub fn departures(&self) -> Departures {
        let mut found = self.spelling;
        self.spans().for_each(|span| inspect_span(span, &mut found));
        attribute_lists(&self.request).for_each(|list| inspect_map(list, &mut found));
        found
    }
}

fn inspect_span(span: &Span, found: &mut Departures) {
    let is_valid = |id: &[u8], length| id.len() == length && id.iter().any(|byte| *byte != 0);
    // A link may point nowhere if it carries something else.
    let link_ids_fit = span
        .links
        .iter()
        .all(|link| matches!((link.trace_id.len(), link.span_id.len()), (0 | 16, 0 | 8)));
    let parent_is_valid = span.parent_span_id.is_empty() || is_valid(&span.parent_span_id, 8);
    if !(is_valid(&span.trace_id, 16)
        && is_valid(&span.span_id, 8)
        && parent_is_valid
        && link_ids_fit)
    {
        found.insert(Departure::InvalidId);
    }
    let code = span.status.as_ref().map_or(0, |status| status.code);
    if SpanKind::try_from(span.kind).is_err() || StatusCode::try_from(code).is_err() {
        found.insert(Departure::UnknownEnum);
    }
    if (1..span.start_time_unix_nano).contains(&span.end_time_unix_nano) {
        found.insert(Departure::EndsBeforeStart);
    }
}

fn inspect_map(map: &[KeyValue], found: &mut Departures) {
    if distinct(map).count() < map.len() {
        found.insert(Departure::RepeatedKey);
    }
    if map.iter().any(|item| item.key_strindex != 0) {
        found.insert(Departure::StringIndex);
    }
    map.iter()
        .flat_map(|item| &item.value)
        .for_each(|value| inspect_value(value, found));
}

fn inspect_value(value: &AnyValue, found: &mut Departures) {
    match &value.value {
        Some(Value::ArrayValue(array)) => array
            .values
            .iter()
            .for_each(|item| inspect_value(item, found)),
        Some(Value::KvlistValue(map)) => inspect_map(&map.values, found),
        Some(Value::StringValueStrindex(_)) => found.insert(Departure::StringIndex),
        _ => {}
    }
}
