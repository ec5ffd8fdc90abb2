//! `FileSpanExporter` under the SDK's own processors and under bare executors.

use std::thread;

use opentelemetry::KeyValue;
use opentelemetry::trace::{Tracer, TracerProvider};
use opentelemetry_sdk::error::OTelSdkError;
use opentelemetry_sdk::trace::{SdkTracerProvider, SpanExporter};
use pollster::block_on;
use spansink::{FileSpanExporter, OtlpFileSinkSettings};

use crate::decode;
use crate::support::*;

fn open(folder: &Folder) -> FileSpanExporter {
    let settings = OtlpFileSinkSettings {
        path: Some("out".into()),
        ..OtlpFileSinkSettings::new(folder.path())
    };
    FileSpanExporter::new(settings).unwrap()
}

#[test]
fn it_works_under_the_sdks_simple_and_batch_processors() {
    let (simple, batch) = (Folder::new(), Folder::new());
    let provider = SdkTracerProvider::builder()
        .with_simple_exporter(open(&simple))
        .with_batch_exporter(open(&batch))
        .build();
    let tracer = provider.tracer("test");
    tracer.in_span("root", |_| tracer.in_span("child", |_| {}));
    provider.shutdown().unwrap();
    assert_eq!(decode::names(&simple.out(), JSON), ["child", "root"]);
    assert_eq!(
        decode::spans(&batch.out(), JSON),
        decode::spans(&simple.out(), JSON)
    );
}

#[test]
fn a_batch_of_more_records_than_the_channel_holds_is_whole_when_its_export_ends() {
    let folder = Folder::new();
    let batch = (0..50).map(|name| {
        let mut span = sdk_span(name);
        let text = KeyValue::new("text", "x".repeat(600_000));
        span.attributes.push(text);
        span
    });
    let exporter = open(&folder);
    block_on(exporter.export(batch.collect())).unwrap();
    let expected = Vec::from_iter((0..50).map(|name| name.to_string()));
    assert_eq!(decode::names(&folder.out(), JSON), expected);
    exporter.force_flush().unwrap();
}

#[test]
fn an_empty_batch_writes_nothing() {
    let folder = Folder::new();
    block_on(open(&folder).export(Vec::new())).unwrap();
    assert_eq!(folder.out().metadata().unwrap().len(), 0);
}

#[test]
fn shutdown_releases_the_file_and_later_exports_fail() {
    let folder = Folder::new();
    let exporter = open(&folder);
    exporter.shutdown().unwrap();
    folder.open(JSON).shutdown().unwrap();
    assert!(matches!(
        block_on(exporter.export(vec![sdk_span("late")])),
        Err(OTelSdkError::AlreadyShutdown)
    ));
    assert!(
        exporter
            .force_flush()
            .unwrap_err()
            .to_string()
            .contains("1 span lost")
    );
}

#[test]
fn exports_racing_a_shutdown_are_in_the_file_exactly_if_they_succeeded() {
    for _ in 0..10 {
        let folder = Folder::new();
        let exporter = &open(&folder);
        let mut acknowledged: Vec<String> = thread::scope(|scope| {
            let export_until_refused = |thread| {
                let names = (0..).map(move |index| format!("{thread}-{index}"));
                move || {
                    names
                        .take_while(|name| block_on(exporter.export(vec![sdk_span(name)])).is_ok())
                        .collect::<Vec<_>>()
                }
            };
            let threads: Vec<_> = (0..64)
                .map(|thread| scope.spawn(export_until_refused(thread)))
                .collect();
            let _ = exporter.shutdown_with_timeout(std::time::Duration::MAX);
            threads
                .into_iter()
                .flat_map(|thread| thread.join().unwrap())
                .collect()
        });
        let mut written = decode::names(&folder.out(), JSON);
        acknowledged.sort();
        written.sort();
        assert_eq!(written, acknowledged);
    }
}
