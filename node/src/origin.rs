//! Resources and scopes, converted once and shared by their spans.

use std::sync::Arc;

use napi::bindgen_prelude::{External, Utf16String};
use napi_derive::napi;
use spansink::otlp::Origin;

use crate::unpack::Unpacker;

pub type SharedOrigin = External<Arc<Origin>>;

/// An origin that has a resource and no scope yet.
#[napi(catch_unwind)]
pub fn resource(numbers: &[f64], text: Utf16String) -> SharedOrigin {
    External::new(Arc::new(Unpacker::new(numbers, &text).resource()))
}

/// A scope within a resource.
#[napi(catch_unwind)]
pub fn scope(resource: &SharedOrigin, numbers: &[f64], text: Utf16String) -> SharedOrigin {
    let scope = Unpacker::new(numbers, &text).scope();
    External::new(with_resource(&scope, resource))
}

pub fn with_resource(scope: &Origin, resource: &Origin) -> Arc<Origin> {
    Arc::new(Origin {
        resource: resource.resource.clone(),
        resource_schema_url: resource.resource_schema_url.clone(),
        ..scope.clone()
    })
}
