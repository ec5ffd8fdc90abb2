//! A projected span as it waits in a queue, and its unpacking on the encoder's thread.

use std::sync::Arc;

use super::attributes::Attributes;
use super::lineage::Position;
use super::promotion::Removal;
use crate::config::AttributeMapping;
use crate::mapping::apply_mappings;
use crate::otlp::{self, KeyValue, Span, SpanKind, Status};

#[derive(Clone)]
pub struct PackedSpan {
    pub(super) position: Position,
    pub(super) end: u64,
    pub(super) name: String,
    pub(super) kind: SpanKind,
    pub(super) status: Status,
    pub(super) content: Content,
    pub(super) events: Vec<PackedEvent>,
    pub(super) dropped_events: u32,
}

#[derive(Clone)]
pub struct PackedEvent {
    pub name: String,
    pub time: u64,
    pub content: Content,
}

/// Projected attributes, and what the options still do to them, in that order.
#[derive(Clone)]
pub struct Content {
    pub attributes: Attributes,
    pub mappings: Option<Arc<[AttributeMapping]>>,
    pub promoted: Vec<KeyValue>,
    pub removals: Vec<Removal>,
}

impl Content {
    pub fn new(attributes: Attributes) -> Self {
        Self {
            attributes,
            mappings: None,
            promoted: Vec::new(),
            removals: Vec::new(),
        }
    }

    fn bytes(&self) -> usize {
        // Promoted values and the rest of the metadata are second copies of some attributes.
        self.attributes.bytes() * if self.removals.is_empty() { 1 } else { 2 }
            + self
                .promoted
                .iter()
                .map(prost::Message::encoded_len)
                .sum::<usize>()
    }

    fn unpack(mut self, pairs: &mut Vec<KeyValue>) {
        self.attributes.unpack(pairs);
        apply_mappings(pairs, self.mappings.as_deref().unwrap_or_default());
        pairs.append(&mut self.promoted);
        Removal::apply(self.removals, pairs);
    }
}

impl PackedSpan {
    pub(super) fn new(position: Position, name: String, kind: SpanKind, content: Content) -> Self {
        Self {
            position,
            end: position.start,
            name,
            kind,
            status: Status::default(),
            content,
            events: Vec::new(),
            dropped_events: 0,
        }
    }

    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        let event =
            |event: &PackedEvent| size_of_val(event) + event.name.len() + event.content.bytes();
        let events = self.events.iter().map(event).sum::<usize>();
        self.name.len() + self.status.message.len() + self.content.bytes() + events
    }
}

/// Unpacks spans one after another into the same memory.
#[derive(Default)]
pub struct Unpacker {
    span: Span,
}

impl Unpacker {
    pub fn unpack(&mut self, packed: PackedSpan) -> &mut Span {
        let span = &mut self.span;
        packed.position.stamp(span);
        span.end_time_unix_nano = packed.end;
        span.name = packed.name;
        span.kind = packed.kind.into();
        span.status = Some(packed.status);
        span.dropped_events_count = packed.dropped_events;
        packed.content.unpack(&mut span.attributes);
        span.events
            .resize_with(packed.events.len(), otlp::Event::default);
        for (event, packed) in span.events.iter_mut().zip(packed.events) {
            (event.name, event.time_unix_nano) = (packed.name, packed.time);
            packed.content.unpack(&mut event.attributes);
        }
        span
    }
}
