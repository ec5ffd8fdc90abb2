//! The in-memory model: `opentelemetry-proto`'s types, and the [`Origin`] that spans share.

use std::sync::Arc;

pub use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTracePartialSuccess, ExportTraceServiceRequest, ExportTraceServiceResponse,
};
pub use opentelemetry_proto::tonic::common::v1::any_value::Value;
pub use opentelemetry_proto::tonic::common::v1::{
    AnyValue, ArrayValue, EntityRef, InstrumentationScope, KeyValue, KeyValueList,
};
pub use opentelemetry_proto::tonic::resource::v1::Resource;
pub use opentelemetry_proto::tonic::trace::v1::span::{Event, Link, SpanKind};
pub use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
pub use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span, Status};

/// The resource and instrumentation scope of a span. Make one and share it among many spans.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origin {
    /// The process or service; shared among its scopes.
    pub resource: Option<Arc<Resource>>,
    /// The schema of the resource's attributes.
    pub resource_schema_url: Arc<str>,
    /// The library that made the span.
    pub scope: Option<InstrumentationScope>,
    /// The schema of the span's attributes.
    pub scope_schema_url: String,
}

impl Origin {
    pub(crate) fn of_resource(resource: Option<Resource>, schema_url: String) -> Self {
        Self {
            resource: resource.map(Arc::new),
            resource_schema_url: schema_url.into(),
            ..Self::default()
        }
    }

    /// Another origin with the very same resource.
    pub(crate) fn with_scope(
        &self,
        scope: Option<InstrumentationScope>,
        scope_schema_url: String,
    ) -> Arc<Self> {
        Arc::new(Self {
            resource: self.resource.clone(),
            resource_schema_url: self.resource_schema_url.clone(),
            scope,
            scope_schema_url,
        })
    }

    /// Whether both have the very same resource, which is cheaper to tell than equality.
    pub(crate) fn shares_resource_with(&self, other: &Self) -> bool {
        let address = |origin: &Self| origin.resource.as_ref().map(Arc::as_ptr);
        address(self) == address(other) && self.resource_schema_url == other.resource_schema_url
    }
}

/// An attribute with a value.
pub fn attribute(key: impl Into<String>, value: Value) -> KeyValue {
    KeyValue {
        key: key.into(),
        value: Some(AnyValue { value: Some(value) }),
        ..KeyValue::default()
    }
}

/// Makes an attribute's value a string to write over, in the memory of the one that it has.
#[inline]
pub(crate) fn text_of(pair: &mut KeyValue) -> &mut String {
    let value = &mut pair.value.get_or_insert_default().value;
    if !matches!(value, Some(Value::StringValue(_))) {
        *value = Some(Value::StringValue(String::new()));
    }
    match value {
        Some(Value::StringValue(text)) => text,
        _ => unreachable!("it was just made a string"),
    }
}

#[inline(always)]
pub(crate) fn set_value(pair: &mut KeyValue, value: Value) {
    let old = pair.value.replace(AnyValue { value: Some(value) });
    // Dropping is a call even for a number, and costs as much as the rest of an attribute.
    if let Some(Value::IntValue(_) | Value::DoubleValue(_) | Value::BoolValue(_)) =
        old.as_ref().and_then(|any| any.value.as_ref())
    {
        std::mem::forget(old);
    }
}

/// The spans of a request in order, each with its origin.
pub fn into_spans(request: ExportTraceServiceRequest) -> impl Iterator<Item = (Arc<Origin>, Span)> {
    request.resource_spans.into_iter().flat_map(|group| {
        let resource = Origin::of_resource(group.resource, group.schema_url);
        group.scope_spans.into_iter().flat_map(move |group| {
            let origin = resource.with_scope(group.scope, group.schema_url);
            group
                .spans
                .into_iter()
                .map(move |span| (origin.clone(), span))
        })
    })
}

/// Every list of attributes in a request.
pub(crate) fn attribute_lists(
    request: &ExportTraceServiceRequest,
) -> impl Iterator<Item = &[KeyValue]> {
    let resources = request
        .resource_spans
        .iter()
        .flat_map(|group| &group.resource);
    let groups = || {
        request
            .resource_spans
            .iter()
            .flat_map(|group| &group.scope_spans)
    };
    let scopes = groups().flat_map(|group| &group.scope);
    let spans = groups().flat_map(|group| &group.spans).flat_map(|span| {
        let events = span.events.iter().map(|event| &*event.attributes);
        let links = span.links.iter().map(|link| &*link.attributes);
        [&*span.attributes].into_iter().chain(events).chain(links)
    });
    let resources = resources.map(|resource| &*resource.attributes);
    resources
        .chain(scopes.map(|scope| &*scope.attributes))
        .chain(spans)
}
