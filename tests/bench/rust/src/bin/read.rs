//! Reading trace files: the library beside serde, `spansink spans` beside jq, and the commands'
//! memory on a 2 GB file.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_sdk::trace::SpanExporter;
use prost::Message;
use spansink::read::{Item, Reader};
use spansink::{FileSpanExporter, OtlpFileSinkSettings};
use spansink_bench::{
    Row, Scratch, Workload, count_spans, interleave, is_selected, resource, timed,
};

const SPANSINK: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../../target/release/spansink"
);
const JQ_PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../read/spans.jq");
const SERDE: &str = "opentelemetry-proto + serde_json";
const LARGE_FILE_BYTES: usize = 2_000_000_000;
const FLAT_MEMORY_MIB: f64 = 256.0;

fn main() {
    for workload in Workload::ALL {
        beside_serde(workload);
    }
    for workload in [Workload::Small, Workload::Llm, Workload::Mixed] {
        beside_jq(workload);
    }
    memory();
}

struct Sample {
    scratch: Scratch,
    path: PathBuf,
    spans: usize,
}

impl Sample {
    fn new(workload: Workload, spans: usize) -> Self {
        let scratch = Scratch::new();
        let mut exporter =
            FileSpanExporter::new(OtlpFileSinkSettings::new(scratch.path())).unwrap();
        exporter.set_resource(&resource());
        for batch in workload.spans(spans).chunks(512) {
            futures_executor::block_on(exporter.export(batch.to_vec())).unwrap();
        }
        Self {
            path: exporter.path().unwrap(),
            scratch,
            spans,
        }
    }

    /// Spans per second, for `work` that returns how many it saw.
    fn rate(&self, work: impl FnOnce(&Path) -> usize) -> f64 {
        self.spans as f64 / timed(|| assert_eq!(work(&self.path), self.spans))
    }
}

fn print_rates(case: String, [ours, peer]: [f64; 2], peer_name: &'static str, target: Option<f64>) {
    Row {
        case,
        unit: "spans/s",
        ours,
        peer_name,
        peer: Some(peer),
        target,
        ..Row::default()
    }
    .print();
}

fn spans_in(request: &ExportTraceServiceRequest) -> usize {
    let scopes = request
        .resource_spans
        .iter()
        .flat_map(|group| &group.scope_spans);
    scopes.map(|group| group.spans.len()).sum()
}

/// Both decode every line into the same types. The second row keeps spansink on one thread.
fn beside_serde(workload: Workload) {
    let case = format!("read JSON, {}", workload.name());
    if !is_selected(&case) {
        return;
    }
    let sample = Sample::new(workload, workload.usual_count() / 2);
    let reader = |path: &Path| {
        let counts = Reader::open([path])
            .unwrap()
            .map_records(|record| spans_in(&record.request));
        counts
            .map(|item| {
                if let Item::Record(spans) = item.unwrap() {
                    spans
                } else {
                    0
                }
            })
            .sum()
    };
    let [ours, one_thread, peer] = interleave(
        5,
        [
            &mut || sample.rate(reader),
            &mut || {
                sample.rate(|path| by_line(path, |line| spansink::decode_request(line).unwrap()))
            },
            &mut || sample.rate(|path| by_line(path, |line| serde_json::from_slice(line).unwrap())),
        ],
    );
    print_rates(case.clone(), [ours, peer], SERDE, Some(2.0));
    print_rates(
        format!("{case}, one thread"),
        [one_thread, peer],
        SERDE,
        None,
    );
}

fn by_line(path: &Path, decode: impl Fn(&[u8]) -> ExportTraceServiceRequest) -> usize {
    let mut file = BufReader::with_capacity(1 << 20, File::open(path).unwrap());
    let (mut line, mut spans) = (Vec::new(), 0);
    while file.read_until(b'\n', &mut line).unwrap() > 0 {
        spans += spans_in(&decode(&line));
        line.clear();
    }
    spans
}

fn beside_jq(workload: Workload) {
    let case = format!("spans command, {}", workload.name());
    if !is_selected(&case) {
        return;
    }
    let sample = Sample::new(workload, workload.usual_count() / 8);
    let rate = |program: &str, arguments: &[&str]| {
        sample.rate(|path| watch(Command::new(program).args(arguments).arg(path)).lines)
    };
    let rates = interleave(
        3,
        [&mut || rate(SPANSINK, &["spans"]), &mut || {
            rate("jq", &["-c", "-f", JQ_PROGRAM])
        }],
    );
    print_rates(case, rates, "jq", Some(5.0));
}

struct Watched {
    lines: usize,
    peak_mib: f64,
}

/// Runs a command, counting its lines and following its memory.
fn watch(command: &mut Command) -> Watched {
    let mut child = command
        .stdout(Stdio::piped())
        .spawn()
        .unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
    // The figure that `wait` gives would start from this process's own peak.
    let status_path = format!("/proc/{}/status", child.id());
    let follower = thread::spawn(move || {
        let read_peak = || {
            thread::sleep(Duration::from_millis(2));
            let status = fs::read_to_string(&status_path).ok()?;
            status
                .split_once("VmHWM:")?
                .1
                .split_whitespace()
                .next()?
                .parse::<f64>()
                .ok()
        };
        std::iter::from_fn(read_peak).last().unwrap_or(0.0) / 1024.0
    });
    let mut output = BufReader::with_capacity(1 << 20, child.stdout.take().unwrap());
    let lines =
        std::iter::from_fn(|| (output.skip_until(b'\n').unwrap() > 0).then_some(())).count();
    assert!(child.wait().unwrap().success());
    Watched {
        lines,
        peak_mib: follower.join().unwrap(),
    }
}

fn memory() {
    if !is_selected("memory on a 2 GB file") {
        return;
    }
    let sample = Sample::new(Workload::Mixed, Workload::Mixed.usual_count());
    let (large, converted) = (
        sample.scratch.path().join("large.jsonl"),
        sample.scratch.path().join("converted.pb"),
    );
    let (bytes, mut file) = (
        fs::read(&sample.path).unwrap(),
        File::create(&large).unwrap(),
    );
    let copies = LARGE_FILE_BYTES.div_ceil(bytes.len());
    (0..copies).for_each(|_| file.write_all(&bytes).unwrap());

    let measure = |arguments: &[&str], count: &dyn Fn(&Watched) -> usize| {
        let watched = watch(Command::new(SPANSINK).args(arguments).arg(&large));
        assert_eq!(count(&watched), copies * sample.spans);
        Row {
            case: format!("{} command, memory on a 2 GB file", arguments[0]),
            unit: "MiB",
            ours: watched.peak_mib,
            lower_is_better: true,
            limit: Some(FLAT_MEMORY_MIB),
            ..Row::default()
        }
        .print();
    };
    measure(&["spans"], &|watched| watched.lines);
    measure(&["convert", "-o", converted.to_str().unwrap()], &|_| {
        count_spans(&converted)
    });
    let (url, received) = collector();
    measure(&["send", "--endpoint", &url], &|_| {
        received.load(Ordering::SeqCst)
    });
}

/// An OTLP/HTTP endpoint on loopback that counts spans.
fn collector() -> (String, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, received) = (
        format!("http://{}", listener.local_addr().unwrap()),
        Arc::new(AtomicUsize::new(0)),
    );
    let counter = received.clone();
    thread::spawn(move || {
        listener
            .incoming()
            .try_for_each(|stream| serve(stream?, &counter))
    });
    (url, received)
}

fn serve(stream: TcpStream, received: &AtomicUsize) -> io::Result<()> {
    let mut input = BufReader::new(&stream);
    while !input.fill_buf()?.is_empty() {
        let head = input
            .by_ref()
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty());
        let lengths = head.filter_map(|line| {
            line.to_lowercase()
                .strip_prefix("content-length: ")?
                .parse()
                .ok()
        });
        let mut body = vec![0; lengths.last().unwrap()];
        input.read_exact(&mut body)?;
        received.fetch_add(
            spans_in(&ExportTraceServiceRequest::decode(&*body)?),
            Ordering::SeqCst,
        );
        (&stream).write_all(
            b"HTTP/1.1 200 OK\r\ncontent-type: application/x-protobuf\r\ncontent-length: 0\r\n\r\n",
        )?;
    }
    Ok(())
}
