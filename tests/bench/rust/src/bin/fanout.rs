//! Three file sinks beside the first of them alone. They are to cost under twice as much.

use std::fs;

use spansink::OtlpFileFormat::{self, JsonLines, Proto};
use spansink::{OpenTelemetryConfig, Sink};
use spansink_bench::*;

const ROUNDS: usize = 5;

fn main() {
    for workload in [Workload::Small, Workload::Llm, Workload::Mixed] {
        for (formats, name) in [
            ([JsonLines; 3], "json_lines"),
            ([Proto; 3], "proto"),
            ([JsonLines, JsonLines, Proto], "both formats"),
        ] {
            let case = format!("three file sinks, {name}, {}", workload.name());
            if is_selected(&case) {
                compare(case, workload, &formats);
            }
        }
    }
}

fn compare(case: String, workload: Workload, formats: &[OtlpFileFormat]) {
    let spans = workload.spans(workload.usual_count());
    let run = |formats: &[OtlpFileFormat]| {
        let scratch = Scratch::new();
        let config = OpenTelemetryConfig::file_sink(scratch.path());
        let sink = Sink::open(
            formats
                .iter()
                .map(|format| config.clone().with_format(*format)),
        )
        .unwrap();
        let seconds = timed_through(&sink, spans.clone());
        let paths = sink.paths();
        assert!(paths.iter().all(|path| count_spans(path) == spans.len()));
        (seconds, paths, scratch)
    };
    let bytes = {
        let (_, paths, _scratch) = run(formats);
        Vec::from_iter(paths.iter().map(|path| fs::read(path).unwrap())).concat()
    };
    let (mut three, mut one) = (|| run(formats).0, || run(&formats[..1]).0);
    let seconds = interleave(ROUNDS, [&mut three, &mut one, &mut || plain_write(&bytes)]);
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
