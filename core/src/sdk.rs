//! From the Rust SDK's types to OTLP's, by `opentelemetry-proto`'s own conversions.

use std::iter::once;
use std::mem;
use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use opentelemetry::{Array, InstrumentationScope, Value as SdkValue};
use opentelemetry_proto::transform::common::tonic::ResourceAttributesWithSchema;
use opentelemetry_sdk::error::OTelSdkError;
use opentelemetry_sdk::trace::SpanData;

use crate::error::{Error, ErrorKind};
use crate::otlp::{AnyValue, ArrayValue, KeyValue, Origin, Resource, Span, Value};

// What a converter keeps between spans is bounded by these.
const MAX_REMEMBERED_SCOPES: usize = 4096;
const MAX_REUSED_ATTRIBUTES: usize = 4096;
const SHORT_TEXT_BYTES: usize = 256;

/// An origin with a provider's resource and no scope yet.
pub(crate) fn provider_origin(resource: &opentelemetry_sdk::Resource) -> Arc<Origin> {
    let mut converted = ResourceAttributesWithSchema::from(resource);
    // The SDK keeps them in a hash map, whose order differs from run to run.
    converted.attributes.0.sort_by(|a, b| a.key.cmp(&b.key));
    let resource = Resource {
        attributes: converted.attributes.0,
        ..Resource::default()
    };
    let schema_url = converted.schema_url.unwrap_or_default();
    Arc::new(Origin::of_resource(Some(resource), schema_url))
}

/// Converts spans one after another, into memory that it uses again: allocating each attribute
/// anew would cost more than encoding it.
#[derive(Default)]
pub(crate) struct Converter {
    origins: IndexMap<InstrumentationScope, Arc<Origin>, RandomState>,
    latest_scope: usize,
    /// The span's attributes, then each event's.
    lists: Vec<Vec<KeyValue>>,
    /// How many lists and attributes they have grown by.
    growth: usize,
}

impl Converter {
    /// Lends `take` the converted span, and the origin that its provider and scope share.
    pub(crate) fn convert<T>(
        &mut self,
        provider: &Origin,
        mut data: SpanData,
        take: impl FnOnce(&Arc<Origin>, &mut Span) -> T,
    ) -> T {
        let scope = self.find_scope(provider, &data.instrumentation_scope);
        let used = 1 + data.events.len();
        if self.lists.len() < used {
            self.growth += used - self.lists.len();
            self.lists.resize_with(used, Vec::new);
        }
        let events = data.events.events.iter_mut();
        let given = once(&mut data.attributes).chain(events.map(|event| &mut event.attributes));
        for (list, given) in self.lists.iter_mut().zip(given) {
            self.growth += given.len().saturating_sub(list.capacity());
            list.resize_with(given.len(), KeyValue::default);
            list.iter_mut().zip(mem::take(given)).for_each(refill);
        }
        let mut span = Span::from(data);
        self.swap_lists(&mut span);
        let result = take(&self.origins[scope], &mut span);
        self.swap_lists(&mut span);
        for list in &mut self.lists[..used] {
            list.retain(is_short);
        }
        if self.growth > MAX_REUSED_ATTRIBUTES {
            (self.lists, self.growth) = Default::default();
        }
        result
    }

    fn swap_lists(&mut self, span: &mut Span) {
        let events = span.events.iter_mut().map(|event| &mut event.attributes);
        let pairs = once(&mut span.attributes)
            .chain(events)
            .zip(&mut self.lists);
        pairs.for_each(|(theirs, ours)| mem::swap(theirs, ours));
    }

    fn find_scope(&mut self, provider: &Origin, scope: &InstrumentationScope) -> usize {
        let known = match self.origins.get_index(self.latest_scope) {
            Some((latest, _)) if latest == scope => Some(self.latest_scope),
            _ => self.origins.get_index_of(scope),
        };
        let known = known.filter(|at| self.origins[*at].shares_resource_with(provider));
        self.latest_scope = known.unwrap_or_else(|| {
            if self.origins.len() == MAX_REMEMBERED_SCOPES {
                self.origins.clear();
            }
            let schema_url = scope.schema_url().unwrap_or_default();
            let origin = provider.with_scope(Some((scope, None).into()), schema_url.into());
            self.origins.insert_full(scope.clone(), origin).0
        });
        self.latest_scope
    }
}

fn refill((slot, attribute): (&mut KeyValue, opentelemetry::KeyValue)) {
    attribute.key.as_str().clone_into(&mut slot.key);
    let value = &mut slot.value.get_or_insert_default().value;
    match (attribute.value, &mut *value) {
        (SdkValue::String(text), Some(Value::StringValue(old)))
            if text.as_str().len() <= SHORT_TEXT_BYTES =>
        {
            text.as_str().clone_into(old);
        }
        (SdkValue::String(text), _) => *value = Some(Value::StringValue(text.into())),
        // The commonest of the rest, which the general conversion takes several calls for.
        (SdkValue::I64(number), _) => *value = Some(Value::IntValue(number)),
        (SdkValue::Array(Array::F64(numbers)), _) => {
            let values = numbers.iter().map(|number| AnyValue {
                value: Some(Value::DoubleValue(*number)),
            });
            let values = values.collect();
            *value = Some(Value::ArrayValue(ArrayValue { values }));
        }
        (other, _) => *value = AnyValue::from(other).value,
    }
}

fn is_short(attribute: &KeyValue) -> bool {
    attribute.key.len() <= SHORT_TEXT_BYTES
        && match attribute.value.as_ref().and_then(|any| any.value.as_ref()) {
            Some(Value::StringValue(text)) => text.len() <= SHORT_TEXT_BYTES,
            Some(Value::ArrayValue(_)) => false,
            _ => true,
        }
}

impl From<Error> for OTelSdkError {
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::Closed => Self::AlreadyShutdown,
            _ => Self::InternalFailure(error.to_string()),
        }
    }
}
