//! `spansink run`: the time it adds to a command, and its ingest rate beside the Collector's OTLP
//! receiver and file exporter.
//!
//! Each side starts this program again as its client, which sends ready-made requests and times
//! them from the first byte to the last answer. By then spansink has synced; the Collector never does.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use futures_util::future::join_all;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::transform::trace::tonic::group_spans_by_resource_and_scope;
use prost::Message;
use spansink_bench::{
    Row, Scratch, Workload, count_spans, interleave, is_selected, plain_write, resource, timed,
};

const ROUNDS: usize = 3;
const GRPC_PATH: &str = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";

struct Case {
    workload: Workload,
    protocol: &'static str,
    format: &'static str,
    /// Each has one request under way at a time, as a process with an SDK does.
    clients: usize,
}

fn main() {
    if let [_, requests, clients] = &Vec::from_iter(std::env::args())[..] {
        return println!("{}", send(requests.as_ref(), clients.parse().unwrap()));
    }
    added_time();
    for (workload, protocol, format, clients) in [
        (Workload::Small, "http/protobuf", "json", 1),
        (Workload::Small, "http/protobuf", "json", 8),
        (Workload::Small, "http/protobuf", "proto", 8),
        (Workload::Small, "grpc", "json", 8),
        (Workload::Llm, "http/protobuf", "json", 1),
        (Workload::Llm, "http/protobuf", "json", 8),
        (Workload::Llm, "http/protobuf", "proto", 8),
        (Workload::Llm, "grpc", "json", 8),
        (Workload::Mixed, "http/protobuf", "json", 8),
        (Workload::Mixed, "http/json", "json", 8),
    ] {
        ingest(&Case {
            workload,
            protocol,
            format,
            clients,
        });
    }
}

fn added_time() {
    let case = "time added to `true`".to_owned();
    if !is_selected(&case) {
        return;
    }
    let scratch = Scratch::new();
    let seconds = |command: &mut Command| timed(|| drop(output_of(command)));
    let [wrapped, bare] = interleave(
        31,
        [
            &mut || seconds(spansink(scratch.path(), "json").arg("true")),
            &mut || seconds(&mut Command::new("true")),
        ],
    );
    let row = Row {
        case,
        unit: "ms",
        ours: (wrapped - bare) * 1000.0,
        lower_is_better: true,
        limit: Some(30.0),
        ..Row::default()
    };
    row.print();
}

fn ingest(case: &Case) {
    let (workload, spans) = (case.workload.name(), case.workload.usual_count());
    let (protocol, format, clients) = (case.protocol, case.format, case.clients);
    let name = format!("{workload}, {protocol} to {format}, clients: {clients}");
    if !is_selected(&name) {
        return;
    }
    let requests = Scratch::new();
    write_requests(case, requests.path());

    let receive = |receiver: fn(&Path, &str) -> Command| {
        let scratch = Scratch::new();
        let mut command = receiver(scratch.path(), format);
        command.env("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", protocol);
        command.arg(std::env::current_exe().unwrap());
        command.arg(requests.path()).arg(clients.to_string());
        let seconds: f64 = output_of(&mut command).trim().parse().unwrap();
        let file = files_in(scratch.path()).remove(0);
        assert_eq!(count_spans(&file), spans, "{command:?}");
        (seconds, fs::read(file).unwrap())
    };
    let written = receive(spansink).1;
    let [ours, peer, disk] = interleave(
        ROUNDS,
        [
            &mut || receive(spansink).0,
            &mut || receive(collector).0,
            &mut || plain_write(&written),
        ],
    )
    .map(|seconds| spans as f64 / seconds);
    let row = Row {
        case: name,
        unit: "spans/s",
        ours,
        peer_name: "Collector, no sync",
        peer: Some(peer),
        target: Some(2.0),
        disk: Some(disk),
        ..Row::default()
    };
    row.print();
}

fn spansink(directory: &Path, format: &str) -> Command {
    let mut command = Command::new(built("release/spansink"));
    command.args(["run", "--format", format, "-o"]);
    command.arg(directory).arg("--");
    command
}

fn collector(directory: &Path, format: &str) -> Command {
    let mut command = Command::new(built("bench-run/collector"));
    command.arg(format).arg(directory.join("trace"));
    command
}

fn built(program: &str) -> PathBuf {
    let target = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../target");
    Path::new(target).join(program)
}

fn output_of(command: &mut Command) -> String {
    let output = command.stdin(Stdio::null()).output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn files_in(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

fn write_requests(case: &Case, directory: &Path) {
    // The SDKs' batch size, unless that would pass the Collector's 4 MiB limit for gRPC.
    let batch_size = match (case.workload, case.protocol) {
        (Workload::Llm, "grpc") => 256,
        _ => 512,
    };
    let spans = case.workload.spans(case.workload.usual_count());
    for (index, batch) in spans.chunks(batch_size).enumerate() {
        let request = ExportTraceServiceRequest {
            resource_spans: group_spans_by_resource_and_scope(batch.into(), &(&resource()).into()),
        };
        let message = request.encode_to_vec();
        let body = match case.protocol {
            "http/json" => serde_json::to_vec(&request).unwrap(),
            "grpc" => [&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat(),
            _ => message,
        };
        let path = directory.join(index.to_string());
        fs::write(&path, body).unwrap();
        // Otherwise a contender's sync could pay for it.
        fs::File::open(path).unwrap().sync_all().unwrap();
    }
}

/// Sends every file in `requests` to where the standard variables say, and gives the seconds.
fn send(requests: &Path, clients: usize) -> f64 {
    let variable = |name| std::env::var(format!("OTEL_EXPORTER_OTLP_TRACES_{name}"));
    let (protocol, credential) = (variable("PROTOCOL").unwrap(), variable("HEADERS").ok());
    let (path, content_type) = match &*protocol {
        "grpc" => (GRPC_PATH, "application/grpc"),
        "http/json" => ("/v1/traces", "application/json"),
        _ => ("/v1/traces", "application/x-protobuf"),
    };
    let url = variable("ENDPOINT").unwrap() + path;

    let mut shares = Vec::from_iter((0..clients).map(|_| {
        let builder = reqwest::Client::builder().no_proxy();
        let builder = match &*protocol {
            "grpc" => builder.http2_prior_knowledge(),
            _ => builder,
        };
        (builder.build().unwrap(), Vec::new())
    }));
    for (index, file) in files_in(requests).into_iter().enumerate() {
        let (client, share) = &mut shares[index % clients];
        let mut request = client.post(&url).header("content-type", content_type);
        if let Some((name, value)) = credential.as_ref().and_then(|pair| pair.split_once('=')) {
            request = request.header(name, value);
        }
        share.push(request.body(fs::read(file).unwrap()));
    }
    let sending = join_all(shares.into_iter().map(async |(_, share)| {
        for request in share {
            let response = request.send().await.unwrap().error_for_status().unwrap();
            response.bytes().await.unwrap();
        }
    }));
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().build().unwrap();
    timed(|| drop(runtime.block_on(sending)))
}
