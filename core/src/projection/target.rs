//! What one set of options makes of each event. Lineage is not its concern.

use std::sync::Arc;

use super::attributes::Attributes;
use super::event::{Event, Kind};
use super::failure::{self, Failure};
use super::lineage::{Parent, Position};
use super::packed::{Content, PackedEvent, PackedSpan};
use super::promotion::{Removal, promoted};
use super::{full, gen_ai, native, openinference};
use crate::config::OpenTelemetryType::{Full, GenAi, OpenInference};
use crate::config::{AttributeMapping, MarkProjection, ProjectionOptions, ResourceOptions};
use crate::otlp::{InstrumentationScope, KeyValue, Origin, Status, StatusCode};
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
    mappings: Option<Arc<[AttributeMapping]>>,
    /// Resource attributes that no event may replace.
    fixed_keys: Vec<String>,
}

/// The span of a scope that is still open.
pub struct Draft {
    span: PackedSpan,
    model: Option<String>,
    defaults: gen_ai::Defaults,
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
        let is_mapped = options.r#type != GenAi && !options.attribute_mappings.is_empty();
        Self {
            lane,
            origin,
            options: options.clone(),
            mappings: is_mapped.then(|| options.attribute_mappings[..].into()),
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

    pub fn start(&self, event: &Event, position: Position) -> Draft {
        let mut attributes = Attributes::new();
        let native_start = |project: fn(&Event, &mut Attributes), out: &mut Attributes| {
            project(event, out);
            if position.parent == Parent::None {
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
        let mut content = self.content(attributes);
        self.promote(event, &mut content, 0);
        Draft {
            span: PackedSpan::new(position, name, kind, content),
            model: self.model(event).map(String::from),
            defaults,
        }
    }

    pub fn end(
        &self,
        mut draft: Draft,
        event: &Event,
        time: u64,
        failure: Option<&Failure>,
    ) -> PackedSpan {
        let content = &mut draft.span.content;
        let (first, out) = (content.attributes.count(), &mut content.attributes);
        match self.options.r#type {
            Full => full::end(event, out),
            OpenInference => openinference::end(event, out),
            GenAi => gen_ai::end(event, draft.defaults, out),
        }
        content
            .promoted
            .retain(|earlier| !event.metadata.has(&earlier.key));
        self.promote(event, content, first);
        if let Some(exception_type) = failure.and_then(|failure| failure.exception_type.as_deref())
        {
            let mut attributes = Attributes::new();
            attributes.put("exception.type", exception_type);
            draft.add_event("exception", time, Content::new(attributes));
        }
        (draft.span.end, draft.span.status) = (time, failure::status(event));
        let error_type = failure.and_then(|failure| failure.error_type.as_deref());
        self.complete(draft, self.model(event), error_type)
    }

    /// The span of a scope whose end never came.
    pub fn abandon(&self, mut draft: Draft, time: u64) -> PackedSpan {
        let span = &mut draft.span;
        span.content.attributes.put("spansink.unfinished", true);
        span.end = time.max(span.position.start);
        span.status = Status {
            code: StatusCode::Error.into(),
            message: "the scope was still open when its events stopped".into(),
        };
        self.complete(draft, None, Some(failure::OTHER))
    }

    fn complete(
        &self,
        mut draft: Draft,
        model: Option<&str>,
        error_type: Option<&str>,
    ) -> PackedSpan {
        let (model, out) = (
            model.or(draft.model.as_deref()),
            &mut draft.span.content.attributes,
        );
        match self.options.r#type {
            OpenInference => out.put("llm.model_name", model),
            Full | GenAi => {
                out.put("nemo_relay.model_name", model);
                out.put("error.type", error_type);
            }
        }
        draft.span
    }

    /// Adds the mark to its open parent, or gives the content of a span of its own, or drops it.
    pub fn mark(&self, event: &Event, time: u64, parent: Option<&mut Draft>) -> Option<Content> {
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
        let mut content = self.content(out);
        self.promote(event, &mut content, 0);
        let Some(parent) = parent.filter(|_| !is_tool) else {
            return Some(content);
        };
        parent.add_event(event.name, time, content);
        None
    }

    fn is_tool(&self, mark: &Event) -> bool {
        let names_it =
            |name: &String| mark.name == name || mark.metadata.str("hook_event_name") == Some(name);
        self.options.mark_projection == MarkProjection::Tool
            && !self.options.mark_exclude_names.iter().any(names_it)
    }

    /// `gen_ai` has attributes of its own for models.
    fn model<'a>(&self, event: &Event<'a>) -> Option<&'a str> {
        (self.options.r#type != GenAi).then(|| event.model())?
    }

    fn content(&self, attributes: Attributes) -> Content {
        let mappings = self.mappings.clone();
        Content {
            mappings,
            ..Content::new(attributes)
        }
    }

    /// Promotes the metadata of the event whose attributes begin at `first`.
    fn promote(&self, event: &Event, content: &mut Content, first: usize) {
        // On a scope, the key of a mapping may still arrive with the end.
        let is_used = |key| event.kind != Kind::Mark || content.attributes.has(key);
        let is_alias = |name: &str| {
            let mut mappings = self.mappings.as_deref().into_iter().flatten();
            mappings.any(|mapping| mapping.alias == name && is_used(&mapping.key))
        };
        let to_span = promoted(event, &self.options.promote_metadata_prefixes, is_alias);
        // As in Relay, what could go to a resource is removed from every event, not only from roots.
        let to_resource = self.promoted_to_resource(event);
        let own = first..content.attributes.count();
        content
            .removals
            .extend(Removal::new(event, own, to_span.iter().chain(&to_resource)));
        content.promoted.extend(to_span);
    }

    fn promoted_to_resource(&self, event: &Event) -> Vec<KeyValue> {
        let is_fixed = |name: &str| self.fixed_keys.iter().any(|key| key == name);
        promoted(
            event,
            &self.options.promote_resource_metadata_prefixes,
            is_fixed,
        )
    }
}

impl Draft {
    fn add_event(&mut self, name: &str, time: u64, mut content: Content) {
        // A scope may hold very many of these for long.
        content.attributes.shrink();
        let name = name.into();
        self.span.events.push(PackedEvent {
            name,
            time,
            content,
        });
    }
}
