//! A small agent, traced with the official SDK. `make demo` runs it and shows its trace.

use std::thread::sleep;
use std::time::Duration;

use opentelemetry::KeyValue;
use opentelemetry::trace::{SpanKind, Status, TraceContextExt, Tracer, TracerProvider};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider};
use spansink::{OpenTelemetryConfig, Sink};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let sink = Sink::open([OpenTelemetryConfig::file_sink("traces")])?;
    let provider = SdkTracerProvider::builder()
        .with_resource(
            Resource::builder()
                .with_service_name("travel-agent")
                .build(),
        )
        .with_span_processor(sink.span_processor())
        .build();

    plan_trip(&provider.tracer("demo"));

    sink.shutdown()?; // Every span is on disk, or this says how many are not, and why.
    println!("wrote {}", sink.paths()[0].display());
    Ok(())
}

fn plan_trip(tracer: &SdkTracer) {
    tracer.in_span("invoke_agent planner", |context| {
        context
            .span()
            .set_attribute(KeyValue::new("gen_ai.operation.name", "invoke_agent"));
        ask_model(tracer, "Find a train to Lyon and check the weather.", 48);
        call_tool(tracer, "search_trains", 35, Ok("3 departures"));
        call_tool(tracer, "get_weather", 20, Err("rate limited"));
        call_tool(tracer, "get_weather", 12, Ok("sunny, 21 °C"));
        ask_model(tracer, "3 departures; sunny, 21 °C. Recommend one.", 64);
    });
}

/// Stands in for a model, so that the demo needs no key and no network.
fn ask_model(tracer: &SdkTracer, prompt: &'static str, output_tokens: u16) {
    let attributes = [
        KeyValue::new("gen_ai.operation.name", "chat"),
        KeyValue::new("gen_ai.request.model", "demo-model"),
        KeyValue::new("gen_ai.usage.input_tokens", prompt.len() as i64),
        KeyValue::new("gen_ai.usage.output_tokens", i64::from(output_tokens)),
    ];
    let builder = tracer
        .span_builder("chat demo-model")
        .with_kind(SpanKind::Client);
    let _span = builder.with_attributes(attributes).start(tracer);
    sleep(Duration::from_millis(output_tokens.into()));
}

fn call_tool(
    tracer: &SdkTracer,
    tool: &'static str,
    millis: u64,
    outcome: Result<&'static str, &'static str>,
) {
    tracer.in_span(format!("execute_tool {tool}"), |context| {
        let span = context.span();
        span.set_attribute(KeyValue::new("gen_ai.operation.name", "execute_tool"));
        span.set_attribute(KeyValue::new("gen_ai.tool.name", tool));
        sleep(Duration::from_millis(millis));
        match outcome {
            Ok(result) => span.set_attribute(KeyValue::new("gen_ai.tool.call.result", result)),
            Err(cause) => span.set_status(Status::error(cause)),
        }
    });
}
