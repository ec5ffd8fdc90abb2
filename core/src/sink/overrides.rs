//! The few options that change finished spans: attribute mappings and an explicit resource.

use std::sync::Arc;

use crate::config::{AttributeMapping, OpenTelemetryConfig};
use crate::mapping::apply_mappings;
use crate::otlp::{KeyValue, Origin, Resource, Span, Value, attribute};

pub(super) struct Overrides {
    mappings: Vec<AttributeMapping>,
    resource: Vec<KeyValue>,
    /// The latest origin, as it came and as it goes.
    latest: Option<(Arc<Origin>, Arc<Origin>)>,
}

impl Overrides {
    pub(super) fn of(config: &OpenTelemetryConfig) -> Self {
        let resource = config.resource.attributes().into_iter();
        Self {
            mappings: config.projection.attribute_mappings.clone(),
            resource: resource
                .map(|(key, value)| attribute(key, Value::StringValue(value.into())))
                .collect(),
            latest: None,
        }
    }

    /// Changes the span in place, and gives its new origin.
    #[inline]
    pub(super) fn apply<'a>(
        &'a mut self,
        origin: &'a Arc<Origin>,
        span: &mut Span,
    ) -> &'a Arc<Origin> {
        apply_mappings(&mut span.attributes, &self.mappings);
        if self.resource.is_empty() {
            return origin;
        }
        let changed = match self.latest.take() {
            Some((given, changed)) if Arc::ptr_eq(&given, origin) => changed,
            Some((given, changed)) if given.shares_resource_with(origin) => {
                with_resource(origin, changed.resource.clone())
            }
            _ => {
                // Of a repeated key, the encoder keeps the later value.
                let mut resource = origin.resource.as_deref().cloned().unwrap_or_default();
                resource.attributes.extend_from_slice(&self.resource);
                with_resource(origin, Some(Arc::new(resource)))
            }
        };
        &self.latest.insert((origin.clone(), changed)).1
    }
}

fn with_resource(origin: &Origin, resource: Option<Arc<Resource>>) -> Arc<Origin> {
    Arc::new(Origin {
        resource,
        ..origin.clone()
    })
}
