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
use crate::otlp::{
    AnyValue, ArrayValue, KeyValue, Origin, Resource, Span, Value, set_value, text_of,
};

const MAX_REMEMBERED_SCOPES: usize = 4096;
/// Longer text is taken over rather than copied.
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
}

impl Converter {
    /// Lends `take` the converted span, and the origin that its provider and scope share.
    #[inline]
    pub(crate) fn convert<T>(
        &mut self,
        provider: &Origin,
        mut data: SpanData,
        take: impl FnOnce(&Arc<Origin>, &mut Span) -> T,
    ) -> T {
        let scope = self.find_scope(provider, &data.instrumentation_scope);
        let used = 1 + data.events.len();
        if self.lists.len() < used {
            self.lists.resize_with(used, Vec::new);
        }
        let events = data.events.events.iter_mut();
        let given = once(&mut data.attributes).chain(events.map(|event| &mut event.attributes));
        for (list, given) in self.lists.iter_mut().zip(given) {
            list.resize_with(given.len(), KeyValue::default);
            list.iter_mut().zip(mem::take(given)).for_each(refill);
        }
        let mut span = Span::from(data);
        self.swap_lists(&mut span);
        let result = take(&self.origins[scope], &mut span);
        self.swap_lists(&mut span);
        result
    }

    pub(crate) fn release_lists(&mut self) {
        self.lists = Vec::new();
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

#[inline(always)]
fn refill((slot, attribute): (&mut KeyValue, opentelemetry::KeyValue)) {
    attribute.key.as_str().clone_into(&mut slot.key);
    match attribute.value {
        SdkValue::String(text) if text.as_str().len() <= SHORT_TEXT_BYTES => {
            text.as_str().clone_into(text_of(slot));
        }
        SdkValue::String(text) => *text_of(slot) = text.into(),
        // The commonest of the rest, which the general conversion takes several calls for.
        SdkValue::I64(number) => set_value(slot, Value::IntValue(number)),
        SdkValue::F64(number) => set_value(slot, Value::DoubleValue(number)),
        SdkValue::Bool(flag) => set_value(slot, Value::BoolValue(flag)),
        SdkValue::Array(Array::F64(numbers)) => {
            let values = numbers.iter().map(|number| AnyValue {
                value: Some(Value::DoubleValue(*number)),
            });
            let values = values.collect();
            set_value(slot, Value::ArrayValue(ArrayValue { values }));
        }
        other => slot.value = Some(other.into()),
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
