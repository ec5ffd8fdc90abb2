//! The few options that change finished spans: attribute mappings and an explicit resource.

use std::sync::Arc;

use crate::config::{AttributeMapping, OpenTelemetryConfig};
use crate::mapping::apply_mappings;
use crate::otlp::{KeyValue, Origin, Span, Value, attribute};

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

    #[inline]
    pub(super) fn apply(&mut self, origin: Arc<Origin>, mut span: Span) -> (Arc<Origin>, Span) {
        apply_mappings(&mut span.attributes, &self.mappings);
        if self.resource.is_empty() {
            return (origin, span);
        }
        (self.with_resource(origin), span)
    }

    fn with_resource(&mut self, origin: Arc<Origin>) -> Arc<Origin> {
        let resource = match &self.latest {
            Some((given, changed)) if Arc::ptr_eq(given, &origin) => return changed.clone(),
            Some((given, changed)) if given.shares_resource_with(&origin) => {
                changed.resource.clone()
            }
            _ => {
                // Of a repeated key, the encoder keeps the later value.
                let mut resource = origin.resource.as_deref().cloned().unwrap_or_default();
                resource.attributes.extend_from_slice(&self.resource);
                Some(Arc::new(resource))
            }
        };
        let changed = Arc::new(Origin {
            resource,
            ..Origin::clone(&origin)
        });
        self.latest = Some((origin, changed.clone()));
        changed
    }
}
