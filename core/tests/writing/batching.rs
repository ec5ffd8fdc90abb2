//! The sink's queue: nothing dropped, nothing reordered, and batches as the options say.

use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use opentelemetry::KeyValue;
use opentelemetry::trace::{Span as _, Tracer, TracerProvider};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::{SdkTracerProvider, SpanProcessor};
use prost::Message;
use spansink::otlp::{
    ExportTraceServiceRequest, ResourceSpans, ScopeSpans, Value, attribute, into_spans,
};
use spansink::{OpenTelemetryConfig, Sink};

use crate::decode;
use crate::support::*;

const NEVER: u64 = u64::MAX;

fn batch_sizes(path: &Path) -> Vec<usize> {
    decode::records(path, PROTO)
        .into_iter()
        .map(|(_, request)| into_spans(request).count())
        .collect()
}

fn await_delivery(sink: &Sink, spans: u64) {
    let start = Instant::now();
    while sink.stats()[0].delivered < spans {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "{:?}",
            sink.stats()
        );
        thread::sleep(Duration::from_millis(2));
    }
}

#[test]
fn a_burst_from_eight_threads_arrives_whole_and_in_each_threads_order() {
    let folder = Folder::new();
    let sink = folder.open(PROTO);
    let provider = SdkTracerProvider::builder()
        .with_span_processor(sink.span_processor())
        .build();
    thread::scope(|scope| {
        for thread in 0..8 {
            let tracer = provider.tracer("test");
            scope.spawn(move || {
                (0..12_500).for_each(|index| tracer.start(format!("{thread} {index}")).end())
            });
        }
    });
    provider.force_flush().unwrap();
    let mut next = [0; 8];
    for name in decode::names(&folder.out(), PROTO) {
        let thread: usize = name[..1].parse().unwrap();
        assert_eq!(name[2..], next[thread].to_string());
        next[thread] += 1;
    }
    assert_eq!(next, [12_500; 8]);
    let stats = &sink.stats()[0];
    assert_eq!(
        (stats.accepted, stats.delivered, stats.lost),
        (100_000, 100_000, 0)
    );
}

#[test]
fn the_smallest_queue_and_spans_larger_than_its_byte_limit_lose_nothing() {
    let folder = Folder::new();
    let sink = Sink::open([folder
        .config(PROTO)
        .with_max_queue_size(1)
        .with_scheduled_delay_millis(NEVER)])
    .unwrap();
    let sizes = [10, 40 << 20, 10, 10, 40 << 20, 40 << 20, 10];
    sizes
        .into_iter()
        .for_each(|size| push(&sink, span_of_size(size, size)));
    sink.shutdown().unwrap();
    assert_eq!(
        decode::names(&folder.out(), PROTO),
        sizes.map(|size| size.to_string())
    );
}

#[test]
fn a_quick_batch_does_not_overtake_a_slow_one_in_either_format() {
    let folder = Folder::new();
    let config = |format, name| {
        let config = folder.config(format).with_filename(name);
        config.with_max_export_batch_size(1)
    };
    let sink = Sink::open([config(JSON, "json"), config(PROTO, "proto")]).unwrap();
    for index in 0..40 {
        push(&sink, span_of_size(index, [2 << 20, 10][index % 2]));
    }
    sink.flush().unwrap();
    let expected = Vec::from_iter((0..40).map(|index| index.to_string()));
    for (path, format) in sink.paths().iter().zip([JSON, PROTO]) {
        assert_eq!(decode::names(path, format), expected);
    }
}

#[test]
fn a_large_span_does_not_wait_for_an_unfilled_batch() {
    let folder = Folder::new();
    let sink = Sink::open([folder.config(PROTO).with_scheduled_delay_millis(NEVER)]).unwrap();
    push(&sink, span("small"));
    push(&sink, span_of_size("large", 40 << 20));
    await_delivery(&sink, 2);
}

#[test]
fn full_batches_go_at_once_and_the_rest_waits_for_a_flush() {
    let folder = Folder::new();
    let sink = Sink::open([folder
        .config(PROTO)
        .with_max_export_batch_size(10)
        .with_scheduled_delay_millis(NEVER)])
    .unwrap();
    (0..25).for_each(|name| push(&sink, span(name)));
    await_delivery(&sink, 20);
    assert_eq!(batch_sizes(&folder.out()), [10, 10]);
    sink.flush().unwrap();
    assert_eq!(batch_sizes(&folder.out()), [10, 10, 5]);
}

#[test]
fn records_that_outgrow_the_byte_limit_hold_nothing_up_for_good() {
    let folder = Folder::new();
    let sink = Sink::open([folder.config(JSON).with_scheduled_delay_millis(NEVER)]).unwrap();
    // Each of these characters takes six bytes in JSON.
    let text = Value::StringValue("\u{1}".repeat(6 << 20));
    for (name, then_flush) in [("a", true), ("b", false), ("c", false)] {
        push(&sink, span_with(name, text.clone()));
        push(&sink, span("small"));
        assert!(!then_flush || sink.flush().is_ok());
    }
    sink.shutdown().unwrap();
    assert_eq!(sink.stats()[0].delivered, 6);
}

#[test]
fn large_spans_fill_their_records() {
    let folder = Folder::new();
    let sink = Sink::open([folder.config(PROTO).with_scheduled_delay_millis(NEVER)]).unwrap();
    (0..25).for_each(|name| push(&sink, span_of_size(name, 100_000)));
    sink.flush().unwrap();
    assert_eq!(batch_sizes(&folder.out()), [10, 10, 5]);
}

#[test]
fn protobuf_requests_keep_to_the_batch_size_and_are_counted_by_the_span() {
    let sizes = [1, 31, 33, 100, 2, 700];
    let mut names = 0..;
    let requests = sizes.map(|size| {
        let spans = names.by_ref().take(size).map(span).collect();
        let scope_spans = vec![ScopeSpans {
            spans,
            ..ScopeSpans::default()
        }];
        let resource_spans = vec![ResourceSpans {
            scope_spans,
            ..ResourceSpans::default()
        }];
        ExportTraceServiceRequest { resource_spans }.encode_to_vec()
    });
    let total: usize = sizes.iter().sum();
    let expected = Vec::from_iter((0..total).map(|name| name.to_string()));
    for size in [1, 7, 32, 40, 512] {
        let folder = Folder::new();
        let config = folder.config(PROTO).with_max_queue_size(size);
        let sink = Sink::open([config.with_scheduled_delay_millis(NEVER)]).unwrap();
        requests.iter().for_each(|it| sink.write(it).unwrap());
        sink.shutdown().unwrap();
        assert_eq!(decode::names(&folder.out(), PROTO), expected);
        assert!(batch_sizes(&folder.out()).iter().all(|it| *it <= size));

        sink.write(&requests[3]).unwrap_err();
        let stats = &sink.stats()[0];
        let counts = [stats.accepted, stats.delivered, stats.lost];
        assert_eq!(counts.map(|it| it as usize), [total + 100, total, 100]);
    }
}

#[test]
fn an_export_makes_small_batches_only_until_it_ends() {
    let folder = Folder::new();
    let sink = Sink::open([folder.config(PROTO).with_scheduled_delay_millis(NEVER)]).unwrap();
    let push_four = || (0..4).for_each(|name| push(&sink, span_of_size(name, 200_000)));
    let export = sink.start_export();
    push_four();
    await_delivery(&sink, 4);
    export.finish().wait().unwrap();
    drop(sink.start_export());
    push_four();
    sink.flush().unwrap();
    assert_eq!(batch_sizes(&folder.out()), [2, 2, 4]);
}

#[test]
fn spans_are_delivered_without_any_flush() {
    let folder = Folder::new();
    let sink = Sink::open([folder.config(PROTO).with_max_export_batch_size(10)]).unwrap();
    push(&sink, span("alone"));
    await_delivery(&sink, 1);
    (0..13).for_each(|name| push(&sink, span(name)));
    await_delivery(&sink, 14);
}

#[test]
fn given_options_win_over_the_environment_which_wins_over_defaults() {
    let variables = [
        ("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "3"),
        ("OTEL_BSP_SCHEDULE_DELAY", "600000"),
        ("OTEL_BSP_MAX_QUEUE_SIZE", "many"),
    ];
    let (folder, errors) = isolated(&variables, |directory| {
        let given = config_in(directory, PROTO)
            .with_filename("given")
            .with_max_export_batch_size(5);
        let sink = Sink::open([config_in(directory, PROTO), given]).unwrap();
        (0..7).for_each(|name| push(&sink, span(name)));
        thread::sleep(Duration::from_millis(300));
        push(&sink, span(7));
    });
    assert_eq!(batch_sizes(&folder.out()), [3, 3, 2]);
    assert_eq!(batch_sizes(&folder.path().join("given")), [5, 3]);
    assert!(
        errors.contains("ignoring OTEL_BSP_MAX_QUEUE_SIZE=\"many\""),
        "{errors}"
    );
}

#[test]
fn dropping_the_last_handle_flushes_and_releases_the_file() {
    let folder = Folder::new();
    let sink = Sink::open([folder.config(JSON).with_scheduled_delay_millis(NEVER)]).unwrap();
    let processor = sink.span_processor();
    drop(sink);
    processor.on_end(sdk_span("kept"));
    drop(processor);
    assert_eq!(decode::names(&folder.out(), JSON), ["kept"]);
    folder.open(JSON);
}

#[test]
fn a_provider_shutting_down_leaves_a_shared_sink_open() {
    let folder = Folder::new();
    let sink = folder.open(JSON);
    for name in ["first", "second"] {
        let provider = SdkTracerProvider::builder()
            .with_span_processor(sink.span_processor())
            .build();
        provider.tracer("test").start(name).end();
        provider.shutdown().unwrap();
    }
    assert_eq!(decode::names(&folder.out(), JSON), ["first", "second"]);
}

#[test]
fn unsampled_spans_are_left_out() {
    let folder = Folder::new();
    let mut unsampled = sdk_span("unsampled");
    unsampled.span_context = opentelemetry::trace::SpanContext::NONE;
    folder.open(JSON).span_processor().on_end(unsampled);
    assert!(decode::names(&folder.out(), JSON).is_empty());
}

#[test]
fn mappings_and_an_explicit_resource_change_only_their_own_destination() {
    let (plain, changed) = (Folder::new(), Folder::new());
    let changing = changed
        .config(JSON)
        .with_service_name("renamed")
        .with_attribute_mapping("key", "alias");
    let sink = Sink::open([plain.config(JSON), changing]).unwrap();
    let resource = Resource::builder_empty().with_service_name("own").build();
    let provider = SdkTracerProvider::builder()
        .with_resource(resource)
        .with_span_processor(sink.span_processor())
        .build();
    provider
        .tracer("test")
        .start("a")
        .set_attribute(KeyValue::new("key", 1));
    sink.shutdown().unwrap();

    for (folder, service, keys) in [
        (plain, "own", &["key"][..]),
        (changed, "renamed", &["key", "alias"]),
    ] {
        let (origin, span) = into_spans(decode::records(&folder.out(), JSON).remove(0).1)
            .next()
            .unwrap();
        assert_eq!(
            origin.resource.as_ref().unwrap().attributes,
            [attribute(
                "service.name",
                Value::StringValue(service.into())
            )]
        );
        assert_eq!(
            span.attributes,
            keys.iter()
                .map(|key| attribute(*key, Value::IntValue(1)))
                .collect::<Vec<_>>()
        );
    }
}

#[test]
fn producers_flushes_and_a_shutdown_racing_account_for_every_span() {
    for round in 0..20 {
        let folder = Folder::new();
        let config = |name| OpenTelemetryConfig::with_filename(folder.config(PROTO), name);
        let sink = &Sink::open([
            config("out").with_max_queue_size(1 + round),
            config("other"),
        ])
        .unwrap();
        let taken: usize = thread::scope(|scope| {
            let produce = |thread| {
                move || {
                    let names = (0..).map(|index| format!("{thread}-{index}"));
                    let taken =
                        names.take_while(|name| sink.push(&Arc::default(), span(name)).is_ok());
                    let flush_now_and_then = |(_, index): &(String, u64)| {
                        if index % 7 == 0 && sink.flush().is_ok() {
                            assert!(sink.stats()[0].delivered > *index);
                        }
                    };
                    taken.zip(0..).inspect(flush_now_and_then).count()
                }
            };
            let threads: Vec<_> = (0..8).map(|thread| scope.spawn(produce(thread))).collect();
            thread::sleep(Duration::from_millis(round as u64));
            let _ = sink.shutdown();
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap())
                .sum()
        });
        for (stats, path) in sink.stats().iter().zip(sink.paths()) {
            assert_eq!(stats.accepted, taken as u64 + 8);
            assert_eq!(stats.accepted, stats.delivered + stats.lost);
            assert!(stats.delivered >= taken as u64);
            assert_eq!(decode::names(&path, PROTO).len() as u64, stats.delivered);
        }
    }
}
