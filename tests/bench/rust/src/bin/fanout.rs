//! Three file sinks beside one. They are to cost under twice as much.

use std::fs;

use spansink::{OpenTelemetryConfig, OtlpFileFormat, Sink};
use spansink_bench::*;

const ROUNDS: usize = 7;

fn main() {
    for workload in [Workload::Small, Workload::Llm, Workload::Mixed] {
        for (format, name) in [
            (OtlpFileFormat::JsonLines, "json_lines"),
            (OtlpFileFormat::Proto, "proto"),
        ] {
            let case = format!("three file sinks, {name}, {}", workload.name());
            if is_selected(&case) {
                compare(case, workload, format);
            }
        }
    }
}

fn compare(case: String, workload: Workload, format: OtlpFileFormat) {
    let spans = workload.spans(workload.usual_count());
    let run = |sinks: usize| {
        let scratch = Scratch::new();
        let config = OpenTelemetryConfig::file_sink(scratch.path()).with_format(format);
        let sink = Sink::open(vec![config; sinks]).unwrap();
        let seconds = timed_through(&sink, spans.clone());
        let paths = sink.paths();
        assert!(paths.iter().all(|path| count_spans(path) == spans.len()));
        (seconds, paths, scratch)
    };
    let bytes = {
        let (_, paths, _scratch) = run(1);
        fs::read(&paths[0]).unwrap().repeat(3)
    };
    let seconds = interleave(
        ROUNDS,
        [&mut || run(3).0, &mut || run(1).0, &mut || {
            plain_write(&bytes)
        }],
    );
    let [three, one, disk] = seconds.map(|seconds| spans.len() as f64 / seconds);
    Row {
        case,
        unit: "spans/s",
        ours: three,
        peer_name: "one file sink",
        peer: Some(one),
        target: Some(0.5),
        disk: Some(disk),
        ..Row::default()
    }
    .print();
}
