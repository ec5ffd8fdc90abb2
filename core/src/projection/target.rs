//! What one set of options makes of each event. Lineage is not its concern.

use std::ops::Range;
use std::sync::Arc;

use super::attributes::Attributes;
use super::event::Event;
use super::failure::{self, Failure};
use super::promotion::{Removal, promoted};
use super::{full, gen_ai, native, openinference};
use crate::config::OpenTelemetryType::{Full, GenAi, OpenInference};
use crate::config::{AttributeMapping, MarkProjection, ProjectionOptions, ResourceOptions};
use crate::mapping::apply_mappings;
use crate::otlp::{
    self, InstrumentationScope, KeyValue, Origin, Span, SpanKind, Status, StatusCode, Value,
};
use crate::sdk::provider_origin;

const SDK_KEYS: [&str; 3] = [
    "telemetry.sdk.name",
    "telemetry.sdk.language",
    "telemetry.sdk.version",
];

pub struct Target {
    /// The number under which its spans are handed out.
    pub lane: usize,
    pub origin: Arc<Origin>,
    options: ProjectionOptions,
    /// Resource attributes that no event may replace.
    fixed_keys: Vec<String>,
}

/// The span of a scope that is still open.
pub struct Draft {
    name: String,
    kind: SpanKind,
    attributes: Attributes,
    events: Vec<otlp::Event>,
    model: Option<String>,
    defaults: gen_ai::Defaults,
    promoted: Vec<KeyValue>,
    removal: Option<Removal>,
}

impl Target {
    pub fn new(lane: usize, options: &ProjectionOptions, resource: &ResourceOptions) -> Self {
        let configured = resource.attributes();
        let pairs = configured
            .iter()
            .map(|(&key, &value)| opentelemetry::KeyValue::new(key.to_owned(), value.to_owned()));
        let resource = opentelemetry_sdk::Resource::builder().with_attributes(pairs);
        let mut origin = provider_origin(&resource.build());
        Arc::make_mut(&mut origin).scope = Some(InstrumentationScope {
            name: options.instrumentation_scope.clone(),
            ..InstrumentationScope::default()
        });
        Self {
            lane,
            origin,
            options: options.clone(),
            fixed_keys: configured
                .into_keys()
                .chain(SDK_KEYS)
                .map(String::from)
                .collect(),
        }
    }

    /// The origin of the trace that this start begins, unless it is the configured one.
    pub fn origin_of(&self, root: &Event) -> Option<Arc<Origin>> {
        let promoted = self.promoted_to_resource(root);
        promoted.first()?;
        let mut origin = Origin::clone(&self.origin);
        let resource = Arc::make_mut(origin.resource.get_or_insert_default());
        resource.attributes.extend(promoted);
        Some(Arc::new(origin))
    }

    pub fn start(&self, event: &Event, is_root: bool) -> Draft {
        let mut attributes = Attributes::new();
        let native_start = |project: fn(&Event, &mut Attributes), out: &mut Attributes| {
            project(event, out);
            if is_root {
                native::session(event, out);
            }
            let (name, kind) = (event.name.into(), native::span_kind(event));
            (name, kind, gen_ai::Defaults::default())
        };
        let (name, kind, defaults) = match self.options.r#type {
            Full => native_start(full::start, &mut attributes),
            OpenInference => native_start(openinference::start, &mut attributes),
            GenAi => gen_ai::start(event, &mut attributes),
        };
        let promoted = self.promoted_to_scope(event);
        Draft {
            name,
            kind,
            removal: self.removal(event, 0..attributes.0.len(), &promoted),
            attributes,
            events: Vec::new(),
            model: self
                .model_key()
                .and_then(|_| event.model())
                .map(String::from),
            defaults,
            promoted,
        }
    }

    pub fn end(
        &self,
        mut draft: Draft,
        event: &Event,
        time: u64,
        failure: Option<&Failure>,
    ) -> Span {
        let (first, out) = (draft.attributes.0.len(), &mut draft.attributes);
        match self.options.r#type {
            Full => full::end(event, out),
            OpenInference => openinference::end(event, out),
            GenAi => gen_ai::end(event, draft.defaults, out),
        }
        if let Some(model) = self.model_key().and_then(|_| event.model()) {
            draft.model = Some(model.into());
        }
        if let Some(exception_type) = failure.and_then(|failure| failure.exception_type.clone()) {
            let attributes = vec![otlp::attribute(
                "exception.type",
                Value::StringValue(exception_type),
            )];
            draft.add_event("exception", time, attributes);
        }
        let promoted = self.promoted_to_scope(event);
        let removal = self.removal(event, first..draft.attributes.0.len(), &promoted);
        draft
            .promoted
            .retain(|earlier| !event.metadata.has(&earlier.key));
        draft.promoted.extend(promoted);
        let error_type = failure.and_then(|failure| failure.error_type.as_deref());
        self.complete(draft, failure::status(event), error_type, removal)
    }

    /// The span of a scope whose end never came.
    pub fn abandon(&self, mut draft: Draft) -> Span {
        draft.attributes.put("spansink.unfinished", true);
        let status = Status {
            code: StatusCode::Error.into(),
            message: "the scope was still open when its events stopped".into(),
        };
        self.complete(draft, status, Some(failure::OTHER), None)
    }

    fn complete(
        &self,
        draft: Draft,
        status: Status,
        error_type: Option<&str>,
        removal: Option<Removal>,
    ) -> Span {
        let mut attributes = draft.attributes;
        if let Some(key) = self.model_key() {
            attributes.put(key, draft.model.map(Value::StringValue));
        }
        if self.options.r#type != OpenInference {
            attributes.put("error.type", error_type);
        }
        let Attributes(mut attributes) = attributes;
        apply_mappings(&mut attributes, self.mappings());
        attributes.extend(draft.promoted);
        Removal::apply(draft.removal.into_iter().chain(removal), &mut attributes);
        Span {
            name: draft.name,
            kind: draft.kind.into(),
            attributes,
            events: draft.events,
            status: Some(status),
            ..Span::default()
        }
    }

    /// Adds the mark to its open parent, or gives a span of its own, or drops it.
    pub fn mark(&self, event: &Event, time: u64, parent: Option<&mut Draft>) -> Option<Span> {
        let convention = self.options.r#type;
        if convention == GenAi || event.schema_name == Some("nemo.relay.metric_measurements") {
            return None;
        }
        let mut out = Attributes::new();
        native::mark(event, &mut out);
        out.put("nemo_relay.mark.orphan", parent.is_none().then_some(true));
        let is_tool = self.is_tool(event);
        out.put("nemo_relay.mark.projection", is_tool.then_some("tool"));
        match convention {
            Full if is_tool => full::tool_mark(&mut out),
            OpenInference if is_tool => openinference::tool_mark(event, &mut out),
            OpenInference if parent.is_none() => openinference::orphan_mark(&mut out),
            _ => {}
        }

        let (projected, Attributes(mut attributes)) = (out.0.len(), out);
        apply_mappings(&mut attributes, self.mappings());
        let is_taken = |name: &str| attributes[projected..].iter().any(|copy| copy.key == name);
        let promoted = promoted(event, &self.options.promote_metadata_prefixes, is_taken);
        Removal::apply(
            self.removal(event, 0..projected, &promoted),
            &mut attributes,
        );
        attributes.extend(promoted);

        if let Some(parent) = parent.filter(|_| !is_tool) {
            // A long stream may hold many of these for long.
            attributes.shrink_to_fit();
            parent.add_event(event.name, time, attributes);
            return None;
        }
        Some(Span {
            name: ["mark:", event.name].concat(),
            kind: SpanKind::Internal.into(),
            attributes,
            status: Some(Status::default()),
            ..Span::default()
        })
    }

    fn is_tool(&self, mark: &Event) -> bool {
        let names_it =
            |name: &String| mark.name == name || mark.metadata.str("hook_event_name") == Some(name);
        self.options.mark_projection == MarkProjection::Tool
            && !self.options.mark_exclude_names.iter().any(names_it)
    }

    fn model_key(&self) -> Option<&'static str> {
        match self.options.r#type {
            Full => Some("nemo_relay.model_name"),
            OpenInference => Some("llm.model_name"),
            GenAi => None,
        }
    }

    fn mappings(&self) -> &[AttributeMapping] {
        match self.options.r#type {
            GenAi => &[],
            _ => &self.options.attribute_mappings,
        }
    }

    fn promoted_to_scope(&self, event: &Event) -> Vec<KeyValue> {
        let is_alias = |name: &str| self.mappings().iter().any(|mapping| mapping.alias == name);
        promoted(event, &self.options.promote_metadata_prefixes, is_alias)
    }

    fn promoted_to_resource(&self, event: &Event) -> Vec<KeyValue> {
        let is_fixed = |name: &str| self.fixed_keys.iter().any(|key| key == name);
        promoted(
            event,
            &self.options.promote_resource_metadata_prefixes,
            is_fixed,
        )
    }

    /// As in Relay, what could go to a resource is removed from every event, not only from roots.
    fn removal(
        &self,
        event: &Event,
        attributes: Range<usize>,
        promoted: &[KeyValue],
    ) -> Option<Removal> {
        let to_resource = self.promoted_to_resource(event);
        Removal::new(event, attributes, promoted.iter().chain(&to_resource))
    }
}

impl Draft {
    fn add_event(&mut self, name: &str, time: u64, attributes: Vec<KeyValue>) {
        self.events.push(otlp::Event {
            time_unix_nano: time,
            name: name.into(),
            attributes,
            ..otlp::Event::default()
        });
    }
}
