//! Finds the trace destinations in a NeMo Relay `plugins.toml`.

mod reader;

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use super::report::{Problem, Report, Step, field_name, sentence};
use super::schema::{self, Entry, Section};
use super::source::Source;
use super::{MAX_CONFIG_BYTES, OpenTelemetryConfig, Spelling, TraceDestination};
use crate::{Error, ErrorKind, Result};

/// Something wrong in a `plugins.toml`. It never quotes a credential.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ConfigProblem {
    /// The line, counted from 1.
    pub line: usize,
    /// The option, such as `file_sinks[0].format`; empty if the file as a whole is meant.
    pub field: String,
    /// What is wrong: the rest of a sentence that begins with `field`.
    pub message: String,
    /// The name or value that was probably meant.
    pub suggestion: Option<String>,
}

impl fmt::Display for ConfigProblem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&sentence(
            &self.field,
            &self.message,
            self.suggestion.as_deref(),
        ))
    }
}

/// What a `plugins.toml` says, and everything that is wrong with it.
#[derive(Clone, Debug, Default)]
pub struct PluginsToml {
    /// Faults in the file, by line.
    pub problems: Vec<ConfigProblem>,
    /// Why no destination would be opened even without those: it is switched off, or has none.
    pub inactive: Option<ConfigProblem>,
    /// The components and sections that spansink leaves to others.
    pub not_ours: Vec<String>,
    destinations: Vec<OpenTelemetryConfig>,
}

impl PluginsToml {
    /// The text of a configuration file, which must be UTF-8 and at most 1 MiB.
    pub fn read_text(path: &Path) -> Result<String> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| {
                file.take(MAX_CONFIG_BYTES as u64 + 1)
                    .read_to_end(&mut bytes)
            })
            .map_err(|cause| Error::io("read", path, cause))?;
        let refuse = |fault| Error::new(ErrorKind::Config, format!("{path:?} is {fault}"));
        if bytes.len() > MAX_CONFIG_BYTES {
            return Err(refuse("larger than the limit of 1 MiB for a configuration"));
        }
        String::from_utf8(bytes).map_err(|_| refuse("not UTF-8 text, which TOML requires"))
    }

    /// Checks `text` without touching a file or the network.
    pub fn parse(text: &str) -> Self {
        let source = match Source::parse(text) {
            Ok(source) => source,
            Err((line, message)) => {
                let problems = vec![ConfigProblem {
                    line,
                    field: String::new(),
                    message: format!("invalid TOML: {message}"),
                    suggestion: None,
                }];
                return Self {
                    problems,
                    ..Self::default()
                };
            }
        };
        let mut report = Report::new(Spelling::SnakeCase);
        let found = reader::read(&source.to_value(), &mut report);
        let locate = |problem: Problem| ConfigProblem {
            line: source.line(&problem.path),
            field: short_name(&problem.path),
            message: problem.message,
            suggestion: problem.suggestion,
        };
        let mut problems = Vec::from_iter(report.problems.into_iter().map(locate));
        problems.sort_by_key(|problem| problem.line);
        Self {
            problems,
            inactive: found.inactive.map(locate),
            not_ours: found.not_ours,
            destinations: found.destinations,
        }
    }

    /// The `opentelemetry` section with its defaults spelled out and its credentials hidden.
    /// An empty `file_sinks` or `traces` is left out.
    pub fn to_json(&self) -> Value {
        let mut section = Section {
            enabled: self.inactive.is_none(),
            ..Section::default()
        };
        for config in &self.destinations {
            match &config.destination {
                TraceDestination::File(file) => {
                    section.file_sinks.push(Entry::new(file.clone(), config))
                }
                TraceDestination::Otlp(otlp) => section
                    .traces
                    .push(Entry::new(otlp.without_credentials(), config)),
            }
        }
        serde_json::json!(section)
    }

    /// The JSON Schema of a `plugins.toml`, for editors.
    pub fn schema() -> Value {
        schema::document()
    }
}

impl OpenTelemetryConfig {
    /// The destinations of a `plugins.toml`: its file sinks, then its endpoints. The error lists
    /// every problem with its line. A file with no active destination is an error too.
    pub fn from_plugins_toml(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        let path = path.as_ref();
        let plugins = PluginsToml::parse(&PluginsToml::read_text(path)?);
        let problems = plugins.problems.iter().chain(&plugins.inactive);
        let lines =
            problems.map(|problem| format!("{}:{}: {problem}", path.display(), problem.line));
        match Vec::from_iter(lines).join("\n") {
            message if message.is_empty() => Ok(plugins.destinations),
            message => Err(Error::new(ErrorKind::Config, message)),
        }
    }
}

/// A destination's option is named from its list on; anything else by its whole path.
fn short_name(path: &[Step]) -> String {
    let section = path
        .iter()
        .position(|step| *step == Step::from(reader::SECTION));
    match section.map(|section| &path[section + 1..]) {
        Some(inner @ [_, Step::Index(_), ..]) => field_name(inner),
        _ => field_name(path),
    }
}
