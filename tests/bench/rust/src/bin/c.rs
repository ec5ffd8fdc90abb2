//! The C library's `spansink_write` beside Rust's `Sink::write`, for the same requests.
//! Each runs in a new process; `C_WRITER` names the one built from `tests/bench/c`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use opentelemetry_proto::transform::trace::tonic::group_spans_by_resource_and_scope;
use prost::Message;
use spansink::otlp::ExportTraceServiceRequest;
use spansink::{OpenTelemetryConfig, OtlpFileFormat, Sink};
use spansink_bench::*;

const ROUNDS: usize = 7;
const CASES: [(Workload, usize); 4] = [
    (Workload::Small, 512),
    (Workload::Small, 1),
    (Workload::Llm, 512),
    (Workload::Mixed, 512),
];

fn main() {
    if let [requests, directory, format] = &*Vec::from_iter(env::args().skip(1)) {
        return write_from_rust(requests, directory, format);
    }
    let c = PathBuf::from(env::var_os("C_WRITER").expect("run `make bench-c`"));
    let rust = env::current_exe().unwrap();
    for (workload, batch) in CASES {
        let (input, count) = (Scratch::new(), workload.usual_count());
        let requests = input.path().join("requests");
        save_requests(&requests, workload, batch);
        for format in ["json_lines", "proto"] {
            let case = format!("{format}, {}, {batch} per request", workload.name());
            if !is_selected(&case) {
                continue;
            }
            let rate = |program| count as f64 / run(program, &requests, format, count);
            let [ours, peer] = interleave(ROUNDS, [&mut || rate(&c), &mut || rate(&rust)]);
            let row = Row {
                case,
                unit: "spans/s",
                ours,
                peer_name: "Sink::write",
                peer: Some(peer),
                target: Some(0.9),
                ..Row::default()
            };
            row.print();
        }
    }
}

fn save_requests(path: &Path, workload: Workload, batch: usize) {
    let (resource, mut framed) = ((&resource()).into(), Vec::new());
    for spans in workload.spans(workload.usual_count()).chunks(batch) {
        let resource_spans = group_spans_by_resource_and_scope(spans.to_vec(), &resource);
        let request = ExportTraceServiceRequest { resource_spans }.encode_to_vec();
        framed.extend((request.len() as u32).to_be_bytes());
        framed.extend(request);
    }
    fs::write(path, framed).unwrap();
    // Otherwise a contender's sync pays for these bytes.
    fs::File::open(path).unwrap().sync_all().unwrap();
}

fn run(program: &Path, requests: &Path, format: &str, count: usize) -> f64 {
    let scratch = Scratch::new();
    let mut command = Command::new(program);
    command.args([requests, scratch.path()]).arg(format);
    let seconds = command.stderr(Stdio::inherit()).output().unwrap().stdout;
    assert_eq!(count_spans(&scratch.path().join("out")), count);
    String::from_utf8(seconds).unwrap().parse().unwrap()
}

fn write_from_rust(requests: &str, directory: &str, format: &str) {
    let requests = fs::read(requests).unwrap();
    let format = match format {
        "proto" => OtlpFileFormat::Proto,
        _ => OtlpFileFormat::JsonLines,
    };
    let config = OpenTelemetryConfig::file_sink(directory).with_filename("out");
    let sink = Sink::open([config.with_format(format)]).unwrap();
    let seconds = timed(|| {
        let mut rest = &*requests;
        while let Some((length, after)) = rest.split_first_chunk() {
            let request;
            (request, rest) = after.split_at(u32::from_be_bytes(*length) as usize);
            sink.write(request).unwrap();
        }
        sink.shutdown().unwrap();
    });
    print!("{seconds}");
}
