//! One protobuf file behind a processor of your own choice.

use opentelemetry::trace::{Tracer, TracerProvider};
use opentelemetry_sdk::trace::SdkTracerProvider;
use spansink::{FileSpanExporter, OtlpFileFormat, OtlpFileSinkSettings};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let exporter = FileSpanExporter::new(OtlpFileSinkSettings {
        path: Some("run.otlp.pb".into()),
        format: OtlpFileFormat::Proto,
        ..OtlpFileSinkSettings::new("traces")
    })?;
    let provider = SdkTracerProvider::builder()
        .with_simple_exporter(exporter)
        .build();
    provider.tracer("example").in_span("work", |_| {});
    provider.shutdown()?;

    let run = spansink::read("traces/run.otlp.pb")?;
    println!("{} span, complete: {}", run.spans.len(), run.complete());
    Ok(())
}
