//! Writes the trace of `../README.md`.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use opentelemetry::trace::{
    Link, Span, SpanContext, SpanKind, Status, TraceContextExt, TraceState, Tracer, TracerProvider,
};
use opentelemetry::{
    Array, Context, InstrumentationScope, KeyValue, SpanId, TraceFlags, TraceId, Value,
};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::{IdGenerator, SdkTracerProvider};
use spansink::{OpenTelemetryConfig, OtlpFileFormat, Sink};

#[derive(Debug, Default)]
struct FixedIds(AtomicU64);

impl IdGenerator for FixedIds {
    fn new_trace_id(&self) -> TraceId {
        0x0102030405060708090a0b0c0d0e0f10.into()
    }

    fn new_span_id(&self) -> SpanId {
        (0x1111111111111111 * (self.0.fetch_add(1, Ordering::Relaxed) + 1)).into()
    }
}

fn at(nanos: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_nanos(1_800_000_000_000_000_000 + nanos)
}

fn main() -> spansink::Result<()> {
    let [_, directory, format] = &std::env::args().collect::<Vec<_>>()[..] else {
        panic!("usage: PROGRAM DIRECTORY FORMAT")
    };
    let format = if format == "proto" {
        OtlpFileFormat::Proto
    } else {
        OtlpFileFormat::JsonLines
    };
    let sink = Sink::open([OpenTelemetryConfig::file_sink(directory).with_format(format)])?;
    let provider = SdkTracerProvider::builder()
        .with_resource(
            Resource::builder_empty()
                .with_service_name("parity")
                .build(),
        )
        .with_id_generator(FixedIds::default())
        .with_span_processor(sink.span_processor())
        .build();
    let tracer = provider.tracer_with_scope(
        InstrumentationScope::builder("parity")
            .with_version("1.0")
            .build(),
    );

    let root = tracer
        .span_builder("invoke_agent planner")
        .with_start_time(at(1))
        .with_attributes([
            KeyValue::new("text", "say \"hi\"\n東京 🙂"),
            KeyValue::new("count", 42),
            KeyValue::new("ratio", 0.25),
            KeyValue::new("done", true),
            KeyValue::new(
                "tags",
                Value::Array(Array::String(vec!["a".into(), "b".into()])),
            ),
            KeyValue::new("sizes", Value::Array(Array::I64(vec![1, 2]))),
        ]);
    let root = Context::new().with_span(root.start(&tracer));

    let (trace_id, span_id) = (
        TraceId::from_bytes([0xaa; 16]),
        SpanId::from_bytes([0xbb; 8]),
    );
    let cause = SpanContext::new(
        trace_id,
        span_id,
        TraceFlags::SAMPLED,
        true,
        TraceState::NONE,
    );
    let mut child = tracer
        .span_builder("execute_tool search")
        .with_kind(SpanKind::Client)
        .with_start_time(at(250_000_000))
        .with_attributes([
            KeyValue::new("infinite", f64::INFINITY),
            KeyValue::new("empty", ""),
        ])
        .with_links(vec![Link::new(
            cause,
            vec![KeyValue::new("why", "cause")],
            0,
        )])
        .start_with_context(&tracer, &root);
    child.add_event_with_timestamp("retry", at(500_000_000), vec![KeyValue::new("attempt", 2)]);
    child.set_status(Status::error("timed out"));
    child.end_with_timestamp(at(750_000_000));

    root.span().set_status(Status::Ok);
    root.span().end_with_timestamp(at(2_000_000_002));
    sink.shutdown()
}
