//! The SDK's `SpanProcessor` over a sink.

use std::sync::Arc;
use std::time::Duration;

use opentelemetry::Context;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{Span, SpanData, SpanProcessor};

use super::Sink;
use super::item::{Item, Payload};
use crate::otlp::Origin;
use crate::sdk::provider_origin;

/// Hands a provider's spans to a [`Sink`]. It never drops one: when the queue is full, ending a
/// span waits.
///
/// Shutting the provider down flushes the sink and reports every loss. The sink itself stays open
/// for as long as another handle to it exists.
#[derive(Debug)]
pub struct SinkSpanProcessor {
    sink: Sink,
    provider: Arc<Origin>,
}

impl SinkSpanProcessor {
    pub(super) fn new(sink: Sink) -> Self {
        let provider = provider_origin(&Resource::builder_empty().build());
        Self { sink, provider }
    }
}

impl SpanProcessor for SinkSpanProcessor {
    fn on_start(&self, _: &mut Span, _: &Context) {}

    fn on_end(&self, span: SpanData) {
        if span.span_context.is_sampled() {
            // A failure is counted, and the next flush reports it.
            let _ = (self.sink).enqueue(Item::new(self.provider.clone(), Payload::Sdk(span)));
        }
    }

    fn force_flush(&self) -> OTelSdkResult {
        Ok(self.sink.flush()?)
    }

    fn shutdown_with_timeout(&self, timeout: Duration) -> OTelSdkResult {
        self.sink.start_release().wait_for_sdk(timeout)
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.provider = provider_origin(resource);
    }
}
