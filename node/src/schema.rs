//! The options' JSON Schemas, from which `scripts/option-types.js` writes their types.

use napi_derive::napi;
use serde_json::json;
use spansink::OptionSet;

#[napi(catch_unwind)]
pub fn option_schemas() -> String {
    let schemas = json!({
        "fileSettings": OptionSet::FileSettings.schema(),
        "fileSink": OptionSet::FileSink.schema(),
        "endpoint": OptionSet::Endpoint.schema(),
    });
    schemas.to_string()
}
