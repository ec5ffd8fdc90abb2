//! From the Rust SDK's types to OTLP's, by `opentelemetry-proto`'s own conversions.

use std::sync::Arc;

use foldhash::HashMap;
use opentelemetry::InstrumentationScope;
use opentelemetry_proto::transform::common::tonic::ResourceAttributesWithSchema;
use opentelemetry_sdk::error::OTelSdkError;

use crate::error::{Error, ErrorKind};
use crate::otlp::{Origin, Resource};

/// Scopes made on the fly must not fill the memory.
const MAX_REMEMBERED_SCOPES: usize = 4096;

/// An origin with a provider's resource and no scope yet.
pub(crate) fn provider_origin(resource: &opentelemetry_sdk::Resource) -> Arc<Origin> {
    let converted = ResourceAttributesWithSchema::from(resource);
    let resource = Resource {
        attributes: converted.attributes.0,
        ..Resource::default()
    };
    Arc::new(Origin {
        resource: Some(Arc::new(resource)),
        resource_schema_url: converted.schema_url.unwrap_or_default().into(),
        ..Origin::default()
    })
}

/// Gives all spans of one provider and scope the same origin.
#[derive(Default)]
pub(crate) struct Origins(HashMap<InstrumentationScope, Arc<Origin>>);

impl Origins {
    pub(crate) fn of(&mut self, provider: &Origin, scope: &InstrumentationScope) -> Arc<Origin> {
        if let Some(origin) = self
            .0
            .get(scope)
            .filter(|known| known.shares_resource_with(provider))
        {
            return origin.clone();
        }
        if self.0.len() == MAX_REMEMBERED_SCOPES {
            self.0.clear();
        }
        let origin = Arc::new(Origin {
            scope: Some((scope, None).into()),
            scope_schema_url: scope.schema_url().unwrap_or_default().into(),
            ..provider.clone()
        });
        self.0.insert(scope.clone(), origin.clone());
        origin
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
