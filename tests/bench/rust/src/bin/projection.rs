//! Events per second from ATOF lines to a durable file, beside NeMo Relay's own subscriber.

use std::fs;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use nemo_relay::observability::otel as relay;
use nemo_relay::observability::{OpenTelemetryType as RelayType, otel_file};
use serde_json::{Value, json};
use spansink::{OpenTelemetryConfig, OpenTelemetryType, Sink};
use spansink_bench::*;

const ROUNDS: usize = 5;
const PROJECTIONS: [(&str, OpenTelemetryType, RelayType); 3] = [
    ("full", OpenTelemetryType::Full, RelayType::Full),
    ("gen_ai", OpenTelemetryType::GenAi, RelayType::GenAi),
    (
        "openinference",
        OpenTelemetryType::OpenInference,
        RelayType::OpenInference,
    ),
];

fn main() {
    let sizes: Vec<usize> = std::env::args()
        .skip(1)
        .map(|size| size.parse().unwrap())
        .collect();
    if let [events, open] = sizes[..] {
        return print_peak_memory(events, open);
    }
    // SAFETY: no other thread exists yet. Relay's Rust API has no other way to size its queue.
    unsafe { std::env::set_var("OTEL_BSP_MAX_QUEUE_SIZE", "65536") };
    let workloads = [
        (
            "small",
            Agents::default().lines(Agents::tool).take(30_000).collect(),
        ),
        (
            "llm",
            Agents::default().lines(Agents::llm).take(6000).collect(),
        ),
        ("the corpus, repeated", corpus(20_000)),
    ];
    for (workload, lines) in &workloads {
        for (name, ours, theirs) in PROJECTIONS {
            let case = format!("{name}, {workload}");
            if is_selected(&case) {
                compare(case, lines, ours, theirs);
            }
        }
    }
    for (events, open) in [(100_000, 0), (1_000_000, 0), (100_000, 10_000)] {
        memory(events, open);
    }
}

fn compare(case: String, lines: &[String], ours: OpenTelemetryType, theirs: RelayType) {
    let sample = Scratch::new();
    by_spansink(sample.path(), ours, lines);
    let spans = count_spans(&sample.path().join("out"));
    let bytes = fs::read(sample.path().join("out")).unwrap();
    drop(sample);
    let counted = |run: &dyn Fn(&Path) -> f64| {
        let scratch = Scratch::new();
        let seconds = run(scratch.path());
        assert_eq!(count_spans(&scratch.path().join("out")), spans);
        seconds
    };
    let seconds = interleave(
        ROUNDS,
        [
            &mut || counted(&|directory| by_spansink(directory, ours, lines)),
            &mut || counted(&|directory| by_relay(directory, theirs, lines)),
            &mut || plain_write(&bytes),
        ],
    );
    let [ours, peer, disk] = seconds.map(|seconds| lines.len() as f64 / seconds);
    Row {
        case,
        unit: "events/s",
        ours,
        peer_name: "nemo-relay",
        peer: Some(peer),
        target: Some(2.0),
        disk: Some(disk),
        ..Row::default()
    }
    .print();
}

fn by_spansink(
    directory: &Path,
    projection: OpenTelemetryType,
    lines: impl IntoIterator<Item: AsRef<[u8]>>,
) -> f64 {
    // The default queue size, stated because the environment holds Relay's.
    let config = OpenTelemetryConfig::file_sink(directory).with_max_queue_size(2048);
    let sink = Sink::open([config.with_filename("out").with_type(projection)]).unwrap();
    timed(|| {
        lines.into_iter().for_each(|line| sink.emit(line).unwrap());
        sink.flush().unwrap();
    })
}

fn by_relay(directory: &Path, projection: RelayType, lines: &[String]) -> f64 {
    let settings = relay::OtlpFileSinkSettings {
        output_directory: directory.into(),
        filename: "out".into(),
        format: otel_file::OtlpFileFormat::JsonLines,
        mode: relay::OtlpFileSinkMode::Overwrite,
    };
    let config = relay::OpenTelemetryFileSinkConfig::new(projection, settings);
    let sink = relay::OpenTelemetrySubscriber::new_file_sink(config).unwrap();
    let subscriber = sink.subscriber();
    let seconds = timed(|| {
        lines
            .iter()
            .for_each(|line| subscriber(&serde_json::from_str(line).unwrap()));
        sink.force_flush().unwrap();
    });
    sink.shutdown().unwrap();
    seconds
}

fn memory(events: usize, open: usize) {
    let case = format!("peak memory, {events} small events, {open} more scopes open");
    if is_selected(&case) {
        let mut child = Command::new(std::env::current_exe().unwrap());
        let output = child
            .args([events, open].map(|size| size.to_string()))
            .output()
            .unwrap();
        Row {
            case,
            unit: "MiB",
            ours: String::from_utf8(output.stdout)
                .unwrap()
                .trim()
                .parse()
                .unwrap(),
            limit: Some(64.0),
            ..Row::default()
        }
        .print();
    }
}

fn print_peak_memory(events: usize, open: usize) {
    let (scratch, mut agents) = (Scratch::new(), Agents::default());
    let starts: Vec<_> = (0..open).map(|_| agents.tool(1).swap_remove(0)).collect();
    let lines = starts
        .into_iter()
        .chain(agents.lines(Agents::tool).take(events));
    by_spansink(scratch.path(), OpenTelemetryType::Full, lines);
    let peak = peak_memory_mib();
    assert_eq!(
        count_spans(&scratch.path().join("out")),
        open + events / RUN_EVENTS * RUN_SPANS
    );
    println!("{peak}");
}

/// The corpus's runs, except the last two: Relay loses their imports and their open scopes.
fn corpus(at_least: usize) -> Vec<String> {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../relay/corpus");
    let mut cases: Vec<_> = corpus
        .read_dir()
        .unwrap()
        .map(|case| case.unwrap().path())
        .collect();
    cases.sort();
    let read = |case: &_| fs::read_to_string(Path::join(case, "events.atof.jsonl")).unwrap();
    let text: String = cases[..cases.len() - 2]
        .iter()
        .map(|case| read(case.as_path()))
        .collect();
    let times = at_least.div_ceil(text.lines().count());
    let text = text.repeat(times);
    // Both sides would only warn of the event from 1969.
    let lines = text.lines().filter(|line| !line.contains("before-1970"));
    lines.map(String::from).collect()
}

const CALLS: usize = 8;
const RUN_SPANS: usize = 1 + CALLS;
const RUN_EVENTS: usize = 2 * RUN_SPANS + 2;

/// Endless agent runs, each on a stack of its own, with an event every 5 ms.
struct Agents {
    rng: Rng,
    millis: u64,
}

impl Default for Agents {
    fn default() -> Self {
        let rng = Rng::with_seed(7);
        Self { rng, millis: 0 }
    }
}

impl Agents {
    fn lines(mut self, call: fn(&mut Self, u128) -> Vec<String>) -> impl Iterator<Item = String> {
        std::iter::repeat_with(move || {
            let (stack, agent) = (self.rng.u128(..), self.rng.u128(..));
            let mut scope = Self::scope("planner", "agent", agent, stack, agent);
            scope["metadata"] = json!({"session_id": "s-1", "user_id": "u-7"});
            let mut lines = vec![self.event(&scope, "start", json!({"task": "plan the crossing"}))];
            for step in 0..CALLS {
                lines.extend(call(&mut self, agent));
                if step % 4 == 0 {
                    let uuid = self.rng.u128(..);
                    let mark = Self::scope("checkpoint", "custom", uuid, agent, agent);
                    lines.push(self.event(&mark, "mark", json!({"step": step})));
                }
            }
            lines.push(self.event(&scope, "end", json!({"summary": "sail at two"})));
            lines
        })
        .flatten()
    }

    fn tool(&mut self, agent: u128) -> Vec<String> {
        let uuid = self.rng.u128(..);
        let mut scope = Self::scope("tide_table", "tool", uuid, agent, agent);
        scope["category_profile"] = json!({"tool_call_id": format!("call-{}", self.rng.u32(..))});
        let input = json!({"port": "Oban", "day": self.rng.u8(..31), "metric": true});
        let output = json!({"high": "14:10", "metres": self.rng.f64()});
        vec![
            self.event(&scope, "start", input),
            self.event(&scope, "end", output),
        ]
    }

    /// A chat completion with 8 KB of text.
    fn llm(&mut self, agent: u128) -> Vec<String> {
        let uuid = self.rng.u128(..);
        let scope = Self::scope("openai.chat", "llm", uuid, agent, agent);
        let mut said =
            |role, bytes| json!({"role": role, "content": text(PROSE, bytes, &mut self.rng)});
        let messages = ["system", "user", "assistant", "user"].map(|role| said(role, 1536));
        let body = json!({"model": "demo-model", "temperature": 0.7, "messages": messages});
        let output = json!({
            "id": "response-1",
            "model": "demo-model",
            "choices": [{"index": 0, "finish_reason": "stop", "message": said("assistant", 2048)}],
            "usage": {"prompt_tokens": 1500, "completion_tokens": 500, "total_tokens": 2000},
        });
        let input = json!({"headers": {}, "content": body});
        vec![
            self.event(&scope, "start", input),
            self.event(&scope, "end", output),
        ]
    }

    fn scope(name: &str, category: &str, own: u128, parent: u128, root: u128) -> Value {
        let uuid = |id: u128| {
            let hex = format!("{id:032x}");
            [0..8, 8..12, 12..16, 16..20, 20..32]
                .map(|group| &hex[group])
                .join("-")
        };
        json!({
            "atof_version": "0.1",
            "category": category,
            "category_profile": null,
            "data_schema": null,
            "metadata": null,
            "name": name,
            "parent_uuid": uuid(parent),
            "propagation_root_uuid": uuid(root),
            "uuid": uuid(own),
        })
    }

    fn event(&mut self, scope: &Value, phase: &str, data: Value) -> String {
        self.millis += 5;
        let (seconds, millis) = (self.millis / 1000, self.millis % 1000);
        let (hour, minute, second) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
        let mut event = scope.clone();
        event["timestamp"] =
            format!("2027-01-02T{hour:02}:{minute:02}:{second:02}.{millis:03}000001+00:00").into();
        event["data"] = data;
        event["kind"] = "mark".into();
        if phase != "mark" {
            event["kind"] = "scope".into();
            event["scope_category"] = phase.into();
            event["attributes"] = json!([]);
        }
        if phase == "end" {
            event["metadata"]["otel.status_code"] = "OK".into();
        }
        event.to_string()
    }
}
