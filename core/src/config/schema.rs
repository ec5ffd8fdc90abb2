//! The option types as they are written down, and their JSON Schemas.

use std::sync::LazyLock;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    BatchOptions, OpenTelemetryConfig, OtlpEndpointSettings, OtlpFileSinkSettings,
    ProjectionOptions, ResourceOptions, TraceDestination,
};

pub(super) const DOCUMENT_VERSION: u64 = 1;
pub(super) const COMPONENT_VERSION: u64 = 4;
pub(super) const COMPONENT_KIND: &str = "observability";

/// The options that one kind of thing takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionSet {
    /// File settings with projection, resource and batch options.
    FileSink,
    /// Endpoint settings with projection, resource and batch options.
    Endpoint,
    /// File settings alone, as a `FileSpanExporter` takes them.
    FileSettings,
}

impl OptionSet {
    /// A JSON Schema without references: each option is in `properties`, in TOML's spelling.
    pub fn schema(self) -> &'static Value {
        static FILE_SINK: LazyLock<Value> = LazyLock::new(generate::<Entry<OtlpFileSinkSettings>>);
        static ENDPOINT: LazyLock<Value> = LazyLock::new(generate::<Entry<OtlpEndpointSettings>>);
        static FILE_SETTINGS: LazyLock<Value> = LazyLock::new(generate::<OtlpFileSinkSettings>);
        match self {
            Self::FileSink => &FILE_SINK,
            Self::Endpoint => &ENDPOINT,
            Self::FileSettings => &FILE_SETTINGS,
        }
    }

    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::FileSink => "a file sink destination",
            Self::Endpoint => "an OTLP endpoint destination",
            Self::FileSettings => "a file span exporter",
        }
    }
}

/// The options of one destination.
#[derive(Deserialize, Serialize, JsonSchema)]
#[schemars(deny_unknown_fields, rename = "Destination")]
pub(super) struct Entry<Settings> {
    #[serde(flatten)]
    settings: Settings,
    #[serde(flatten)]
    projection: ProjectionOptions,
    #[serde(flatten)]
    resource: ResourceOptions,
    #[serde(flatten)]
    batch: BatchOptions,
}

impl<Settings> Entry<Settings> {
    pub fn new(settings: Settings, config: &OpenTelemetryConfig) -> Self {
        Self {
            settings,
            projection: config.projection.clone(),
            resource: config.resource.clone(),
            batch: config.batch.clone(),
        }
    }

    pub fn into_config(self, destination: fn(Settings) -> TraceDestination) -> OpenTelemetryConfig {
        let destination = destination(self.settings);
        OpenTelemetryConfig {
            projection: self.projection,
            resource: self.resource,
            batch: self.batch,
            named_by_filename: matches!(&destination, TraceDestination::File(file) if file.path.is_some()),
            ..OpenTelemetryConfig::new(destination)
        }
    }
}

/// Where traces go.
#[derive(Default, Serialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(super) struct Section {
    /// Whether the destinations are opened.
    #[serde(default)]
    pub enabled: bool,
    /// Local files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub file_sinks: Vec<Entry<OtlpFileSinkSettings>>,
    /// Collectors. Also spelled `endpoints`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub traces: Vec<Entry<OtlpEndpointSettings>>,
}

/// The schema of a whole `plugins.toml`. It is silent about what is not ours.
pub(super) fn document() -> Value {
    let mut section = generate::<Section>();
    let dialect = section
        .as_object_mut()
        .and_then(|section| section.remove("$schema"));
    let keys = &mut section["properties"];
    keys["traces"]["items"]["required"] = json!(["endpoint", "type"]);
    keys["endpoints"] = keys["traces"].clone();
    keys["logs"] = json!({});
    keys["metrics"] = json!({});
    section["not"] = json!({ "required": ["traces", "endpoints"] });
    let component = json!({ "$ref": "#/definitions/observability" });
    json!({
        "$schema": dialect,
        "title": "plugins.toml",
        "type": "object",
        "properties": {
            "version": { "const": DOCUMENT_VERSION },
            "components": {
                "if": { "type": "array" },
                "then": { "items": {
                    "required": ["kind"],
                    "if": { "properties": { "kind": { "const": COMPONENT_KIND } } },
                    "then": component,
                } },
                "else": component,
            },
        },
        "definitions": { "observability": {
            "type": "object",
            "properties": {
                "enabled": { "type": "boolean", "default": true },
                "config": { "type": "object", "properties": {
                    "version": { "const": COMPONENT_VERSION },
                    "insecure_http_hosts": OptionSet::Endpoint.schema()["properties"]["insecure_http_hosts"],
                    "opentelemetry": section,
                } },
            },
        } },
    })
}

fn generate<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07()
        .with(|settings| settings.inline_subschemas = true)
        .with_transform(RecursiveTransform(simplify));
    settings.into_generator().into_root_schema_for::<T>().into()
}

/// Leaves one `type` per value and a plain `enum` per choice. TOML has no null.
fn simplify(schema: &mut Schema) {
    schema.remove("format");
    if let Some(Value::Array(types)) = schema.get("type") {
        schema.insert("type".into(), types[0].clone());
    }
    if let Some(Value::Array(choices)) = schema.remove("oneOf") {
        let names = choices.iter().map(|choice| choice["const"].clone());
        schema.insert("type".into(), "string".into());
        schema.insert("enum".into(), names.collect());
    }
}
