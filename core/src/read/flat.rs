//! A span as one flat JSON object.

use std::path::Path;
use std::sync::Arc;

use super::ReadSpan;
use crate::format::text::{integer, list, plain_map, string};
use crate::otlp::{Event, Link, Origin};

/// Writes spans as the objects that `spansink spans` prints. Every object has every column.
#[derive(Debug, Default)]
pub struct FlatJson {
    /// Neighbouring spans share their last columns, so those are written once.
    shared_by: Option<(Arc<Origin>, Arc<Path>)>,
    shared: Vec<u8>,
}

impl FlatJson {
    /// Appends one span, without a line break.
    pub fn write(&mut self, out: &mut Vec<u8>, read: &ReadSpan) {
        let span = &read.span;
        id(after(out, r#"{"trace_id":"#), &span.trace_id);
        id(after(out, r#","span_id":"#), &span.span_id);
        nullable(after(out, r#","parent_span_id":"#), read.parent_id(), id);
        string(after(out, r#","name":"#), &span.name);
        string(after(out, r#","kind":"#), read.kind());
        integer(
            after(out, r#","start_time_unix_nano":"#),
            span.start_time_unix_nano,
        );
        integer(
            after(out, r#","end_time_unix_nano":"#),
            span.end_time_unix_nano,
        );
        integer(after(out, r#","duration_nano":"#), read.duration_nano());
        string(after(out, r#","status":"#), read.status());
        string(after(out, r#","status_message":"#), read.status_message());
        plain_map(after(out, r#","attributes":"#), &span.attributes);
        list(after(out, r#","events":"#), *b"[]", &span.events, event);
        list(after(out, r#","links":"#), *b"[]", &span.links, link);
        string(after(out, r#","trace_state":"#), &span.trace_state);
        integer(after(out, r#","flags":"#), span.flags);
        integer(
            after(out, r#","dropped_attributes_count":"#),
            span.dropped_attributes_count,
        );
        integer(
            after(out, r#","dropped_events_count":"#),
            span.dropped_events_count,
        );
        integer(
            after(out, r#","dropped_links_count":"#),
            span.dropped_links_count,
        );
        out.extend_from_slice(self.shared(read));
    }

    fn shared(&mut self, read: &ReadSpan) -> &[u8] {
        let is_same = |(origin, path): &(_, _)| {
            Arc::ptr_eq(origin, &read.origin) && Arc::ptr_eq(path, &read.place.path)
        };
        if !self.shared_by.as_ref().is_some_and(is_same) {
            self.shared_by = Some((read.origin.clone(), read.place.path.clone()));
            let (out, scope) = (&mut self.shared, read.origin.scope.as_ref());
            out.clear();
            nullable(
                after(out, r#","service_name":"#),
                read.service_name(),
                string,
            );
            plain_map(after(out, r#","resource":"#), read.resource());
            string(
                after(out, r#","scope_name":"#),
                scope.map_or("", |scope| &scope.name),
            );
            string(
                after(out, r#","scope_version":"#),
                scope.map_or("", |scope| &scope.version),
            );
            plain_map(
                after(out, r#","scope_attributes":"#),
                scope.map_or(&[], |scope| &scope.attributes),
            );
            string(
                after(out, r#","file":"#),
                &read.place.path.to_string_lossy(),
            );
            out.push(b'}');
        }
        &self.shared
    }
}

#[inline]
fn after<'a>(out: &'a mut Vec<u8>, text: &str) -> &'a mut Vec<u8> {
    out.extend_from_slice(text.as_bytes());
    out
}

fn nullable<T>(out: &mut Vec<u8>, value: Option<T>, write: impl Fn(&mut Vec<u8>, T)) {
    match value {
        Some(value) => write(out, value),
        None => out.extend_from_slice(b"null"),
    }
}

fn id(out: &mut Vec<u8>, id: &[u8]) {
    let start = out.len() + 1;
    let end = start + 2 * id.len();
    out.resize(end + 1, b'"');
    const_hex::encode_to_slice(id, &mut out[start..end]).expect("two digits for each byte");
}

fn event(out: &mut Vec<u8>, event: &Event) {
    string(after(out, r#"{"name":"#), &event.name);
    integer(after(out, r#","time_unix_nano":"#), event.time_unix_nano);
    plain_map(after(out, r#","attributes":"#), &event.attributes);
    out.push(b'}');
}

fn link(out: &mut Vec<u8>, link: &Link) {
    id(after(out, r#"{"trace_id":"#), &link.trace_id);
    id(after(out, r#","span_id":"#), &link.span_id);
    string(after(out, r#","trace_state":"#), &link.trace_state);
    plain_map(after(out, r#","attributes":"#), &link.attributes);
    out.push(b'}');
}
