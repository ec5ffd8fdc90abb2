//! One span as it was read.

use std::sync::Arc;

use opentelemetry_proto::tonic::trace::v1::SpanFlags;

use super::{Place, Problem, ProblemKind};
use crate::otlp::{KeyValue, Origin, Span, SpanKind, StatusCode, Value};

/// A span with its resource, scope and place.
#[derive(Clone, Debug, PartialEq)]
pub struct ReadSpan {
    /// The span itself.
    pub span: Span,
    /// Its resource and scope.
    pub origin: Arc<Origin>,
    /// Where its record begins.
    pub place: Place,
}

/// An id in lowercase hex.
pub fn hex(id: &[u8]) -> String {
    const_hex::encode(id)
}

fn value_of<'a>(attributes: &'a [KeyValue], key: &str) -> Option<&'a Value> {
    attributes
        .iter()
        .rfind(|item| item.key == key)?
        .value
        .as_ref()?
        .value
        .as_ref()
}

fn as_text(value: &Value) -> Option<&str> {
    match value {
        Value::StringValue(text) => Some(text),
        _ => None,
    }
}

impl ReadSpan {
    /// The value of an attribute; the later one if its key is repeated.
    pub fn attribute(&self, key: &str) -> Option<&Value> {
        value_of(&self.span.attributes, key)
    }

    /// The value of a string attribute.
    pub fn text(&self, key: &str) -> Option<&str> {
        as_text(self.attribute(key)?)
    }

    /// The resource's attributes.
    pub fn resource(&self) -> &[KeyValue] {
        self.origin
            .resource
            .as_ref()
            .map_or(&[], |resource| &resource.attributes)
    }

    /// The resource's `service.name`.
    pub fn service_name(&self) -> Option<&str> {
        as_text(value_of(self.resource(), "service.name")?)
    }

    /// The id of its parent, unless it names none.
    pub fn parent_id(&self) -> Option<&[u8]> {
        let id = &self.span.parent_span_id;
        id.iter().any(|byte| *byte != 0).then_some(id)
    }

    /// Whether its parent is marked as belonging to another process.
    pub fn has_remote_parent(&self) -> bool {
        self.span.flags & SpanFlags::ContextIsRemoteMask as u32 != 0
    }

    /// How long it took; 0 if a time is missing or it ends before it starts.
    pub fn duration_nano(&self) -> u64 {
        self.span
            .end_time_unix_nano
            .saturating_sub(self.span.start_time_unix_nano)
    }

    /// `unspecified`, `internal`, `server`, `client`, `producer` or `consumer`.
    pub fn kind(&self) -> &'static str {
        match self.span.kind() {
            SpanKind::Unspecified => "unspecified",
            SpanKind::Internal => "internal",
            SpanKind::Server => "server",
            SpanKind::Client => "client",
            SpanKind::Producer => "producer",
            SpanKind::Consumer => "consumer",
        }
    }

    /// `unset`, `ok` or `error`.
    pub fn status(&self) -> &'static str {
        match self.span.status.as_ref().map(|status| status.code()) {
            None | Some(StatusCode::Unset) => "unset",
            Some(StatusCode::Ok) => "ok",
            Some(StatusCode::Error) => "error",
        }
    }

    /// The status's message, which may be empty.
    pub fn status_message(&self) -> &str {
        self.span
            .status
            .as_ref()
            .map_or("", |status| &status.message)
    }

    /// Whether its status is an error.
    pub fn is_error(&self) -> bool {
        self.status() == "error"
    }

    /// If it failed, why: the status's message, else the exception's, else the error's type.
    pub fn error(&self) -> Option<&str> {
        let exception = |key| {
            let event = self
                .span
                .events
                .iter()
                .rfind(|event| event.name == "exception")?;
            as_text(value_of(&event.attributes, key)?)
        };
        self.is_error().then(|| {
            let causes = [
                Some(self.status_message()),
                exception("exception.message"),
                exception("exception.type"),
                self.text("error.type"),
            ];
            causes
                .into_iter()
                .flatten()
                .find(|cause| !cause.is_empty())
                .unwrap_or("error")
        })
    }

    /// Whether it was still open when it was written.
    pub fn is_unfinished(&self) -> bool {
        self.attribute("spansink.unfinished") == Some(&Value::BoolValue(true))
            || (self.span.end_time_unix_nano == 0 && self.span.start_time_unix_nano != 0)
    }

    /// Frees all that [`Run::problems`](super::Run::problems) does not depend on.
    pub fn into_outline(mut self) -> Self {
        let span = &mut self.span;
        span.attributes
            .retain(|attribute| attribute.key == "spansink.unfinished");
        span.attributes.shrink_to_fit();
        span.events
            .retain(|event| event.dropped_attributes_count > 0);
        span.events.shrink_to_fit();
        span.links.retain(|link| link.dropped_attributes_count > 0);
        span.links.shrink_to_fit();
        self
    }

    /// The problems that show in this span alone.
    pub(super) fn problems(&self) -> impl Iterator<Item = Problem> {
        let span = &self.span;
        let events = span
            .events
            .iter()
            .map(|event| event.dropped_attributes_count);
        let links = span.links.iter().map(|link| link.dropped_attributes_count);
        let counts = [
            (u64::from(span.dropped_attributes_count), "attributes"),
            (span.dropped_events_count.into(), "events"),
            (span.dropped_links_count.into(), "links"),
            (
                events.chain(links).map(u64::from).sum(),
                "attributes of events and links",
            ),
        ];
        let dropped = self.dropped(&counts, "lost data to the SDK's limits");
        let unfinished = self
            .is_unfinished()
            .then(|| self.problem(ProblemKind::UnfinishedSpan, "never ended"));
        dropped.into_iter().chain(unfinished)
    }

    /// The problem of its resource and scope, which it shares with other spans.
    pub(super) fn origin_problem(&self) -> Option<Problem> {
        let resource = self
            .origin
            .resource
            .as_ref()
            .map_or(0, |resource| resource.dropped_attributes_count);
        let scope = self
            .origin
            .scope
            .as_ref()
            .map_or(0, |scope| scope.dropped_attributes_count);
        let counts = [
            (resource.into(), "resource attributes"),
            (scope.into(), "scope attributes"),
        ];
        self.dropped(
            &counts,
            "and others of its origin lost data to the SDK's limits",
        )
    }

    fn dropped(&self, counts: &[(u64, &str)], complaint: &str) -> Option<Problem> {
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        let counts: Vec<_> = counts
            .map(|(count, what)| format!("{what}: {count}"))
            .collect();
        (!counts.is_empty()).then(|| {
            self.problem(
                ProblemKind::DroppedCounts,
                &format!("{complaint} ({})", counts.join(", ")),
            )
        })
    }

    pub(super) fn problem(&self, kind: ProblemKind, complaint: &str) -> Problem {
        let name = &self.span.name[..self.span.name.floor_char_boundary(80)];
        Problem {
            kind,
            message: format!("span {name:?} {complaint}"),
            place: self.place.clone(),
            trace_id: Some(hex(&self.span.trace_id)),
            span_id: Some(hex(&self.span.span_id)),
        }
    }
}
