//! The options that file sinks and endpoints share.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The convention by which events become spans.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OpenTelemetryType {
    /// Everything an event carries, under `nemo_relay.*`.
    #[default]
    Full,
    /// OpenTelemetry's GenAI conventions.
    GenAi,
    /// The OpenInference conventions.
    #[serde(rename = "openinference")]
    OpenInference,
}

/// What a mark becomes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MarkProjection {
    /// The same as `event`.
    #[default]
    Inherit,
    /// An event on its parent's span.
    Event,
    /// A tool span of its own.
    Tool,
}

/// Copies an attribute under a second name.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AttributeMapping {
    /// The attribute to copy.
    pub key: String,
    /// The name of the copy.
    pub alias: String,
}

/// How events become spans.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct ProjectionOptions {
    /// The convention by which events become spans.
    pub r#type: OpenTelemetryType,
    /// What a mark becomes.
    pub mark_projection: MarkProjection,
    /// Marks that stay span events when `mark_projection` is `tool`.
    pub mark_exclude_names: Vec<String>,
    /// Attributes to copy under a second name. Applies to finished spans too.
    pub attribute_mappings: Vec<AttributeMapping>,
    /// Metadata whose names begin with one of these become span attributes.
    pub promote_metadata_prefixes: Vec<String>,
    /// Root metadata whose names begin with one of these become resource attributes.
    pub promote_resource_metadata_prefixes: Vec<String>,
    /// The instrumentation scope's name on projected spans.
    pub instrumentation_scope: String,
    /// How long, in event time, a closed scope can still be a parent.
    #[schemars(range(min = 1))]
    pub completed_span_context_ttl_millis: u64,
}

impl Default for ProjectionOptions {
    fn default() -> Self {
        Self {
            r#type: OpenTelemetryType::default(),
            mark_projection: MarkProjection::default(),
            mark_exclude_names: vec!["llm.chunk".into()],
            attribute_mappings: Vec::new(),
            promote_metadata_prefixes: Vec::new(),
            promote_resource_metadata_prefixes: Vec::new(),
            instrumentation_scope: "opentelemetry".into(),
            completed_span_context_ttl_millis: 60_000,
        }
    }
}

/// What the spans' resource says. Whatever is set here applies to finished spans too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct ResourceOptions {
    /// The resource's `service.name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service_name: Option<String>,
    /// The resource's `service.namespace`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service_namespace: Option<String>,
    /// The resource's `service.version`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service_version: Option<String>,
    /// Further resource attributes. These win over the `service_*` options.
    pub resource_attributes: BTreeMap<String, String>,
}

impl ResourceOptions {
    /// The attributes that were set explicitly.
    pub(crate) fn attributes(&self) -> BTreeMap<&str, &str> {
        // Relay spells "unset" as `unknown_service`.
        let name = self
            .service_name
            .as_deref()
            .filter(|name| *name != "unknown_service");
        let service = [
            ("service.name", name),
            ("service.namespace", self.service_namespace.as_deref()),
            ("service.version", self.service_version.as_deref()),
        ];
        let service = service
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?)));
        let others = self
            .resource_attributes
            .iter()
            .map(|(key, value)| (&**key, &**value));
        service.chain(others).collect()
    }
}

/// How spans are queued and batched. An unset option comes from `OTEL_BSP_*`, else its default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct BatchOptions {
    /// How many spans may wait before a producer does. Default 2048.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub max_queue_size: Option<usize>,
    /// The most spans in one record or request. Default 512.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub max_export_batch_size: Option<usize>,
    /// How long a span may wait for its batch to fill. Default 100 for files, 5000 for endpoints.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub scheduled_delay_millis: Option<u64>,
}
