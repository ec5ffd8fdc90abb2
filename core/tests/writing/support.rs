//! Spans to write, and places and processes to write them in.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::SystemTime;

use opentelemetry::trace::{SpanContext, SpanKind, Status, TraceFlags, TraceState};
use opentelemetry_sdk::trace::SpanData;
use spansink::otlp::{Span, Value, attribute};
use spansink::{OpenTelemetryConfig, OtlpFileFormat, Sink};

pub const JSON: OtlpFileFormat = OtlpFileFormat::JsonLines;
pub const PROTO: OtlpFileFormat = OtlpFileFormat::Proto;
pub const FORMATS: [OtlpFileFormat; 2] = [JSON, PROTO];

const CHILD_VARIABLE: &str = "SPANSINK_TEST_CHILD";

/// A temporary directory whose trace file is called `out`.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn out(&self) -> PathBuf {
        self.path().join("out")
    }

    pub fn config(&self, format: OtlpFileFormat) -> OpenTelemetryConfig {
        config_in(self.path(), format)
    }

    pub fn open(&self, format: OtlpFileFormat) -> Sink {
        Sink::open([self.config(format)]).unwrap()
    }

    /// Every file but `out`.
    pub fn others(&self) -> Vec<PathBuf> {
        let paths = fs::read_dir(self.path())
            .unwrap()
            .map(|entry| entry.unwrap().path());
        paths.filter(|path| *path != self.out()).collect()
    }
}

pub fn config_in(directory: &Path, format: OtlpFileFormat) -> OpenTelemetryConfig {
    OpenTelemetryConfig::file_sink(directory)
        .with_filename("out")
        .with_format(format)
}

pub fn refusal(configs: impl IntoIterator<Item = OpenTelemetryConfig>) -> String {
    Sink::open(configs).unwrap_err().to_string()
}

pub fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

pub fn span(name: impl ToString) -> Span {
    Span {
        trace_id: vec![1; 16],
        span_id: vec![2; 8],
        name: name.to_string(),
        ..Span::default()
    }
}

pub fn span_with(name: impl ToString, value: Value) -> Span {
    Span {
        attributes: vec![attribute("key", value)],
        ..span(name)
    }
}

pub fn span_of_size(name: impl ToString, bytes: usize) -> Span {
    span_with(name, Value::StringValue("x".repeat(bytes)))
}

pub fn sdk_span(name: impl ToString) -> SpanData {
    SpanData {
        span_context: SpanContext::new(
            1.into(),
            2.into(),
            TraceFlags::SAMPLED,
            false,
            TraceState::NONE,
        ),
        parent_span_id: 0.into(),
        parent_span_is_remote: false,
        span_kind: SpanKind::Internal,
        name: name.to_string().into(),
        start_time: SystemTime::UNIX_EPOCH,
        end_time: SystemTime::UNIX_EPOCH,
        attributes: Vec::new(),
        dropped_attributes_count: 0,
        events: Default::default(),
        links: Default::default(),
        status: Status::Unset,
        instrumentation_scope: Default::default(),
    }
}

pub fn push(sink: &Sink, span: Span) {
    sink.push(&Arc::default(), span).unwrap();
}

/// Writes one record for each name.
pub fn write(sink: &Sink, names: &[&str]) {
    for name in names {
        push(sink, span(name));
        sink.flush().unwrap();
    }
}

/// A command that runs the current test again, where [`child_directory`] gives `directory`.
pub fn child(directory: &Path) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([
        std::thread::current().name().unwrap(),
        "--exact",
        "--nocapture",
        "--quiet",
    ]);
    command.env(CHILD_VARIABLE, directory);
    command
}

pub fn child_directory() -> Option<PathBuf> {
    std::env::var_os(CHILD_VARIABLE).map(PathBuf::from)
}

/// Runs `work` in a process of its own, and gives its folder and its standard error.
pub fn isolated(variables: &[(&str, &str)], work: impl FnOnce(&Path)) -> (Folder, String) {
    if let Some(directory) = child_directory() {
        work(&directory);
        std::process::exit(0);
    }
    let folder = Folder::new();
    let output = child(folder.path())
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{}: {errors}", output.status);
    (folder, errors)
}
