//! Durable spans per second through the Rust API, beside NeMo Relay's file exporter.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use futures_executor::block_on;
use futures_util::{StreamExt, stream};
use nemo_relay::observability::otel_file as relay;
use opentelemetry_sdk::trace::{SpanData, SpanExporter};
use spansink::{FileSpanExporter, OpenTelemetryConfig, OtlpFileFormat, OtlpFileSinkSettings, Sink};
use spansink_bench::*;

const ROUNDS: usize = 5;
const BATCH: usize = 512;
const PEER: &str = "nemo-relay";
const FORMATS: [(OtlpFileFormat, &str, f64); 2] = [
    (OtlpFileFormat::JsonLines, "json_lines", 3.0),
    (OtlpFileFormat::Proto, "proto", 2.0),
];

fn main() {
    if let Some(count) = std::env::args().nth(1) {
        return print_peak_memory(count.parse().unwrap());
    }
    for workload in Workload::ALL {
        for (format, name, target) in FORMATS {
            let is_headline = matches!(workload, Workload::Small | Workload::Llm);
            let case = format!("{name}, {}", workload.name());
            through_processor(
                case.clone(),
                workload,
                format,
                if is_headline { target } else { 2.0 },
            );
            if is_headline {
                through_exporter(&case, workload, format, target);
            }
        }
    }
    concurrent_exports();
    one_span();
    memory();
}

fn through_processor(case: String, workload: Workload, format: OtlpFileFormat, target: f64) {
    if is_selected(&case) {
        let spans = workload.spans(workload.usual_count());
        compare(case, &spans, format, Some(target), |directory| {
            by_processor(directory, format, spans.clone())
        });
    }
}

fn through_exporter(case: &str, workload: Workload, format: OtlpFileFormat, target: f64) {
    for (in_flight, how, target) in [
        (8, "8 exports in flight", Some(target)),
        (1, "one export at a time", None),
    ] {
        let case = format!("{case}, exporter, {how}");
        if is_selected(&case) {
            let spans = workload.spans(workload.usual_count());
            compare(case, &spans, format, target, |directory| {
                by_batches(&ours(directory, format), &spans, in_flight)
            });
        }
    }
}

fn compare(
    case: String,
    spans: &[SpanData],
    format: OtlpFileFormat,
    target: Option<f64>,
    run: impl Fn(&Path) -> f64,
) {
    let sample = Scratch::new();
    run(sample.path());
    let bytes = fs::read(sample.path().join("out")).unwrap();
    drop(sample);
    let seconds = interleave(
        ROUNDS,
        [
            &mut || counted(spans.len(), &run),
            &mut || {
                counted(spans.len(), |directory| {
                    by_batches(&peer(directory, format), spans, 1)
                })
            },
            &mut || plain_write(&bytes),
        ],
    );
    let [ours, peer, disk] = seconds.map(|seconds| spans.len() as f64 / seconds);
    Row {
        case,
        unit: "spans/s",
        ours,
        peer_name: PEER,
        peer: Some(peer),
        target,
        disk: Some(disk),
        ..Row::default()
    }
    .print();
}

fn concurrent_exports() {
    let case = "8 threads, each awaiting one-span exports".to_owned();
    if !is_selected(&case) {
        return;
    }
    fn run(exporter: impl SpanExporter, spans: &[SpanData]) -> f64 {
        timed(|| {
            thread::scope(|scope| {
                for share in spans.chunks(spans.len() / 8) {
                    let exporter = &exporter;
                    scope.spawn(move || {
                        share
                            .iter()
                            .for_each(|span| block_on(exporter.export(vec![span.clone()])).unwrap())
                    });
                }
            })
        })
    }
    let (spans, format) = (Workload::Small.spans(2400), OtlpFileFormat::JsonLines);
    let seconds = interleave(
        ROUNDS,
        [
            &mut || {
                counted(spans.len(), |directory| {
                    run(ours(directory, format), &spans)
                })
            },
            &mut || {
                counted(spans.len(), |directory| {
                    run(peer(directory, format), &spans)
                })
            },
        ],
    );
    let [ours, peer] = seconds.map(|seconds| spans.len() as f64 / seconds);
    Row {
        case,
        unit: "spans/s",
        ours,
        peer_name: PEER,
        peer: Some(peer),
        target: Some(4.0),
        ..Row::default()
    }
    .print();
}

/// Runs of exports alternate with runs of bare writes. An idle writer's thread has to wake first.
fn one_span() {
    for (how, pause) in [("back to back", 0), ("from idle", 1)] {
        let case = format!("one span, export to durable, {how}");
        if !is_selected(&case) {
            continue;
        }
        let median = |work: &mut dyn FnMut()| {
            let mut one = || {
                thread::sleep(Duration::from_millis(pause));
                timed(&mut *work) * 1e6
            };
            interleave(99, [&mut one])[0]
        };
        let (scratch, span) = (Scratch::new(), Workload::Small.spans(1));
        let exporter = ours(scratch.path(), OtlpFileFormat::JsonLines);
        let mut export = || block_on(exporter.export(span.clone())).unwrap();
        export();
        let record = fs::read(exporter.path().unwrap()).unwrap();
        let mut plain = File::create(scratch.path().join("plain")).unwrap();
        let mut write = || {
            plain
                .write_all(&record)
                .and_then(|()| plain.sync_data())
                .unwrap()
        };
        let [ours, peer] = interleave(9, [&mut || median(&mut export), &mut || median(&mut write)]);
        assert_eq!(count_spans(&exporter.path().unwrap()), 1001);
        Row {
            case,
            unit: "µs",
            ours,
            peer_name: "bare write and sync",
            peer: Some(peer),
            lower_is_better: true,
            target: Some(1.0 / 1.2),
            ..Row::default()
        }
        .print();
    }
}

fn memory() {
    for count in [100_000, 1_000_000] {
        let case = format!("peak memory, {count} llm spans");
        if is_selected(&case) {
            let child = Command::new(std::env::current_exe().unwrap())
                .arg(count.to_string())
                .output()
                .unwrap();
            let ours = String::from_utf8(child.stdout)
                .unwrap()
                .trim()
                .parse()
                .unwrap();
            Row {
                case,
                unit: "MiB",
                ours,
                limit: Some(128.0),
                ..Row::default()
            }
            .print();
        }
    }
}

fn print_peak_memory(count: usize) {
    let spans = Workload::Llm.spans(100);
    counted(count, |directory| {
        by_processor(
            directory,
            OtlpFileFormat::JsonLines,
            spans.iter().cycle().take(count).cloned(),
        )
    });
    println!("{}", peak_memory_mib());
}

fn counted(spans: usize, run: impl Fn(&Path) -> f64) -> f64 {
    let scratch = Scratch::new();
    let seconds = run(scratch.path());
    assert_eq!(count_spans(&scratch.path().join("out")), spans);
    seconds
}

fn by_processor(
    directory: &Path,
    format: OtlpFileFormat,
    spans: impl IntoIterator<Item = SpanData>,
) -> f64 {
    let config = OpenTelemetryConfig::file_sink(directory)
        .with_filename("out")
        .with_format(format);
    timed_through(&Sink::open([config]).unwrap(), spans)
}

fn by_batches(exporter: &impl SpanExporter, spans: &[SpanData], in_flight: usize) -> f64 {
    let batches: Vec<Vec<SpanData>> = spans.chunks(BATCH).map(<[_]>::to_vec).collect();
    let exports = stream::iter(batches)
        .map(|batch| exporter.export(batch))
        .buffered(in_flight);
    timed(|| block_on(exports.for_each(async |outcome| outcome.unwrap())))
}

fn ours(directory: &Path, format: OtlpFileFormat) -> FileSpanExporter {
    let settings = OtlpFileSinkSettings {
        path: Some("out".into()),
        format,
        ..OtlpFileSinkSettings::new(directory)
    };
    let mut exporter = FileSpanExporter::new(settings).unwrap();
    exporter.set_resource(&resource());
    exporter
}

fn peer(directory: &Path, format: OtlpFileFormat) -> relay::OtlpFileSpanExporter {
    let format = match format {
        OtlpFileFormat::JsonLines => relay::OtlpFileFormat::JsonLines,
        OtlpFileFormat::Proto => relay::OtlpFileFormat::Proto,
    };
    let mut exporter =
        relay::OtlpFileSpanExporter::new(directory, &directory.join("out"), format, false).unwrap();
    exporter.set_resource(&resource());
    exporter
}
