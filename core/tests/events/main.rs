//! `Sink::emit` over a sink's life. What the spans hold is tested against Relay, in `tests/relay`.

use std::path::Path;
use std::process::Command;
use std::thread;

use serde_json::{Value, json};
use spansink::otlp::{Span, StatusCode, into_spans};
use spansink::{ErrorKind, MAX_INPUT_BYTES, OpenTelemetryConfig, OpenTelemetryType, Sink};

const ROOT: u64 = 1;

fn event(phase: &str, id: u64, second: u64) -> String {
    let uuid = |id: u64| format!("00000000-0000-7000-8000-{id:012x}");
    json!({
        "kind": "scope",
        "scope_category": phase,
        "category": "function",
        "name": format!("scope {id}"),
        "uuid": uuid(id),
        "parent_uuid": if id == ROOT { Value::Null } else { uuid(ROOT).into() },
        "timestamp": format!("1970-01-01T00:00:{second:02}Z"),
    })
    .to_string()
}

fn open(directory: &Path) -> Sink {
    Sink::open([OpenTelemetryConfig::file_sink(directory)]).unwrap()
}

/// The spans of every file in the directory, by name.
fn spans(directory: &Path) -> Vec<Span> {
    let mut spans = Vec::new();
    for file in directory.read_dir().unwrap() {
        for line in std::fs::read_to_string(file.unwrap().path())
            .unwrap()
            .lines()
        {
            let request = spansink::decode_request(line.as_bytes()).unwrap();
            spans.extend(into_spans(request).map(|(_, span)| span));
        }
    }
    spans.sort_by(|left, right| left.name.cmp(&right.name));
    spans
}

fn is_unfinished(span: &Span) -> bool {
    let has_failed = span.status.as_ref().unwrap().code() == StatusCode::Error;
    has_failed
        && span
            .attributes
            .iter()
            .any(|pair| pair.key == "spansink.unfinished")
}

fn unfinished(directory: &Path) -> Vec<bool> {
    spans(directory).iter().map(is_unfinished).collect()
}

#[test]
fn a_flush_leaves_open_scopes_open_and_shutdown_ends_them_at_the_last_event() {
    let directory = tempfile::tempdir().unwrap();
    let sink = open(directory.path());
    for line in [
        event("start", ROOT, 1),
        event("start", 2, 2),
        event("end", 2, 3),
    ] {
        sink.emit(line).unwrap();
    }
    sink.flush().unwrap();
    assert_eq!(unfinished(directory.path()), [false]);

    sink.shutdown().unwrap();
    sink.shutdown().unwrap();
    assert_eq!(unfinished(directory.path()), [true, false]);
    assert_eq!(spans(directory.path())[0].end_time_unix_nano, 3_000_000_000);
    assert_eq!(sink.event_counts().unfinished, 1);
    let late = sink.emit(event("start", 3, 4)).unwrap_err();
    assert_eq!(late.kind(), ErrorKind::Closed);
}

#[test]
fn an_end_without_a_start_fails_the_next_flush() {
    let directory = tempfile::tempdir().unwrap();
    let sink = open(directory.path());
    sink.emit(event("end", ROOT, 1)).unwrap();
    let error = sink.flush().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Lost);
    assert!(error.to_string().contains("without a start"), "{error}");
    assert_eq!(sink.stats()[0].lost, 1);
}

#[test]
fn dropping_the_sink_writes_more_open_scopes_than_its_queue_holds() {
    let directory = tempfile::tempdir().unwrap();
    let config = OpenTelemetryConfig::file_sink(directory.path()).with_max_queue_size(2);
    let sink = Sink::open([config]).unwrap();
    (1..=50).for_each(|id| sink.emit(event("start", id, 1)).unwrap());
    drop(sink);
    assert_eq!(unfinished(directory.path()), [true; 50]);
}

#[test]
fn threads_share_one_lineage_and_each_destination_gets_every_span() {
    let directories = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let [full, gen_ai] = [0, 1].map(|at| OpenTelemetryConfig::file_sink(directories[at].path()));
    let gen_ai = gen_ai
        .with_type(OpenTelemetryType::GenAi)
        .with_max_queue_size(1);
    let sink = &Sink::open([full, gen_ai]).unwrap();
    sink.emit(event("start", ROOT, 1)).unwrap();
    thread::scope(|threads| {
        for first in [100, 200, 300, 400] {
            threads.spawn(move || {
                for id in first..first + 100 {
                    sink.emit(event("start", id, 2)).unwrap();
                    sink.emit(event("end", id, 3)).unwrap();
                }
            });
        }
    });
    sink.emit(event("end", ROOT, 4)).unwrap();
    sink.shutdown().unwrap();
    for directory in directories {
        let spans = spans(directory.path());
        assert_eq!(spans.len(), 401);
        assert!(spans.iter().all(|span| span.trace_id == spans[0].trace_id));
    }
}

#[test]
fn an_event_past_the_limit_is_refused_by_naming_the_limit() {
    let directory = tempfile::tempdir().unwrap();
    let sink = open(directory.path());
    let error = sink.emit(vec![0; MAX_INPUT_BYTES + 1]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Input);
    assert!(error.to_string().contains("256 MiB"), "{error}");
    assert_eq!(sink.event_counts().accepted, 0);
}

#[test]
#[allow(unsafe_code)]
fn at_exit_a_parent_and_its_forked_child_each_write_only_their_own_open_scopes() {
    const VARIABLE: &str = "EVENTS_TEST_DIRECTORY";
    if let Some(directory) = std::env::var_os(VARIABLE) {
        let sink = open(directory.as_ref());
        sink.emit(event("start", ROOT, 1)).unwrap();
        // SAFETY: this process runs this test alone, and both sides leave through `exit`.
        match unsafe { libc::fork() } {
            0 => sink.emit(event("start", 2, 2)).unwrap(),
            // SAFETY: a null status pointer is allowed.
            child => assert!(unsafe { libc::waitpid(child, std::ptr::null_mut(), 0) } > 0),
        }
        std::process::exit(0);
    }
    let directory = tempfile::tempdir().unwrap();
    let mut again = Command::new(std::env::current_exe().unwrap());
    let output = again
        .arg("at_exit")
        .env(VARIABLE, directory.path())
        .output();
    assert!(output.unwrap().status.success());
    assert_eq!(unfinished(directory.path()), [true, true]);
    assert_eq!(directory.path().read_dir().unwrap().count(), 2);
}
