//! A span as one flat JSON object.

use std::path::Path;
use std::sync::Arc;

use super::ReadSpan;
use crate::format::text::{integer, list, plain_map, string};
use crate::otlp::{Event, Link, Origin};

/// Appends members in order. Each is a name, and the function and arguments that write its value.
macro_rules! members {
    ($out:ident, $opening:literal; $($name:ident: $write:ident($($argument:expr),*),)*) => {{
        let first = $out.len();
        $(
            $out.extend_from_slice(concat!(",\"", stringify!($name), "\":").as_bytes());
            $write($out, $($argument),*);
        )*
        $out[first] = $opening;
    }};
}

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
        members! { out, b'{';
            trace_id: id(&span.trace_id),
            span_id: id(&span.span_id),
            parent_span_id: nullable(read.parent_id(), id),
            name: string(&span.name),
            kind: string(read.kind()),
            start_time_unix_nano: integer(span.start_time_unix_nano),
            end_time_unix_nano: integer(span.end_time_unix_nano),
            duration_nano: integer(read.duration_nano()),
            status: string(read.status()),
            status_message: string(read.status_message()),
            attributes: plain_map(&span.attributes),
            events: list(*b"[]", &span.events, event),
            links: list(*b"[]", &span.links, link),
            trace_state: string(&span.trace_state),
            flags: integer(span.flags),
            dropped_attributes_count: integer(span.dropped_attributes_count),
            dropped_events_count: integer(span.dropped_events_count),
            dropped_links_count: integer(span.dropped_links_count),
        }
        out.extend_from_slice(self.shared(read));
        out.push(b'}');
    }

    fn shared(&mut self, read: &ReadSpan) -> &[u8] {
        let is_same = |(origin, path): &(_, _)| {
            Arc::ptr_eq(origin, &read.origin) && Arc::ptr_eq(path, &read.place.path)
        };
        if !self.shared_by.as_ref().is_some_and(is_same) {
            self.shared_by = Some((read.origin.clone(), read.place.path.clone()));
            let (out, scope) = (&mut self.shared, read.origin.scope.as_ref());
            out.clear();
            members! { out, b',';
                service_name: nullable(read.service_name(), string),
                resource: plain_map(read.resource()),
                scope_name: string(scope.map_or("", |scope| &scope.name)),
                scope_version: string(scope.map_or("", |scope| &scope.version)),
                scope_attributes: plain_map(scope.map_or(&[], |scope| &scope.attributes)),
                file: string(&read.place.path.to_string_lossy()),
            }
        }
        &self.shared
    }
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
    members! { out, b'{';
        name: string(&event.name),
        time_unix_nano: integer(event.time_unix_nano),
        attributes: plain_map(&event.attributes),
    }
    out.push(b'}');
}

fn link(out: &mut Vec<u8>, link: &Link) {
    members! { out, b'{';
        trace_id: id(&link.trace_id),
        span_id: id(&link.span_id),
        trace_state: string(&link.trace_state),
        attributes: plain_map(&link.attributes),
    }
    out.push(b'}');
}
