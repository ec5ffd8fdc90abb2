//! A writer as `tests/soak/harness.py` describes. The variables THREADS, BYTES and PAUSE_MILLIS
//! vary its load.

use std::thread;
use std::time::Duration;

use opentelemetry::KeyValue;
use opentelemetry::trace::{Span, Tracer, TracerProvider};
use opentelemetry_sdk::trace::SdkTracerProvider;
use spansink::{OpenTelemetryConfig, OtlpFileFormat, Sink};

fn variable(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

fn main() {
    let [_, directory, format, run] = &std::env::args().collect::<Vec<_>>()[..] else {
        panic!("usage: PROGRAM DIRECTORY FORMAT RUN")
    };
    let format = if format == "proto" {
        OtlpFileFormat::Proto
    } else {
        OtlpFileFormat::JsonLines
    };
    let config = OpenTelemetryConfig::file_sink(directory)
        .with_filename("out")
        .with_format(format);
    let sink = &Sink::open([config]).unwrap();
    let provider = SdkTracerProvider::builder()
        .with_span_processor(sink.span_processor())
        .build();
    let text = &"x".repeat(variable("BYTES", 8000) as usize);
    let pause = Duration::from_millis(variable("PAUSE_MILLIS", 0));
    thread::scope(|scope| {
        for thread in 0..variable("THREADS", 1) {
            let tracer = provider.tracer("soak");
            scope.spawn(move || {
                for batch in 0_u64.. {
                    for index in 0..20 {
                        let mut span = tracer.start(format!("{run}.{thread} {batch} {index}"));
                        span.set_attribute(KeyValue::new("text", text.clone()));
                    }
                    match sink.flush() {
                        Ok(()) => println!("{run}.{thread} {batch}"),
                        Err(error) => println!("failed: {error}"),
                    }
                    thread::sleep(pause);
                }
            });
        }
    });
}
