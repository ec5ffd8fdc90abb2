//! One span as it was read.

use std::sync::Arc;

use opentelemetry_proto::tonic::trace::v1::SpanFlags;

use super::Place;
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

    /// How long it took; 0 if it has no end, or ends before it starts.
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
}
