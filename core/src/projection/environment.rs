//! The SDK's environment variables that Relay's spans obey, and so ours.

use opentelemetry::Context;
use opentelemetry::trace::{
    SpanContext, SpanId, SpanKind, TraceContextExt, TraceFlags, TraceId, TraceState,
};
use opentelemetry_sdk::trace::{Config, SamplingDecision, ShouldSample};
use uuid::Uuid;

use super::lineage::{Parent, span_id};
use super::packed::PackedSpan;

pub struct Environment {
    /// From `OTEL_TRACES_SAMPLER`. By default it keeps everything.
    sampler: Box<dyn ShouldSample>,
    max_events: Option<usize>,
}

impl Environment {
    pub fn read() -> Self {
        let limit = std::env::var("OTEL_SPAN_EVENT_COUNT_LIMIT");
        Self {
            sampler: Config::default().sampler,
            max_events: limit.ok().and_then(|limit| limit.parse().ok()),
        }
    }

    /// Decides for the first span of a trace in this process. Its descendants follow.
    pub fn samples(&self, trace: Uuid, parent: Parent) -> bool {
        let trace = TraceId::from_bytes(trace.into_bytes());
        let context = match parent {
            Parent::Remote(parent) => {
                let parent = SpanId::from_bytes(span_id(parent));
                let parent =
                    SpanContext::new(trace, parent, TraceFlags::SAMPLED, true, TraceState::NONE);
                Some(Context::new().with_remote_span_context(parent))
            }
            _ => None,
        };
        let result =
            self.sampler
                .should_sample(context.as_ref(), trace, "", &SpanKind::Internal, &[], &[]);
        result.decision == SamplingDecision::RecordAndSample
    }

    pub fn limit_events(&self, span: &mut PackedSpan) {
        let dropped = self
            .max_events
            .map_or(0, |limit| span.events.len().saturating_sub(limit));
        span.events.truncate(span.events.len() - dropped);
        span.dropped_events = dropped.try_into().unwrap_or(u32::MAX);
    }
}
