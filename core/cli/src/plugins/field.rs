//! What an edit names, such as `file_sinks[0].format`, and the values that it takes.

use std::fmt;
use std::sync::LazyLock;

use anyhow::{Context, bail};
use serde_json::Value;
use spansink::PluginsToml;
use toml_edit::Key;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Key(String),
    Index(usize),
}

impl From<&str> for Step {
    fn from(key: &str) -> Self {
        Self::Key(key.into())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum List {
    FileSinks,
    Traces,
}

impl List {
    pub const ALL: [Self; 2] = [Self::FileSinks, Self::Traces];

    pub fn name(self) -> &'static str {
        match self {
            Self::FileSinks => "file_sinks",
            Self::Traces => "traces",
        }
    }
}

/// A path from the `opentelemetry` section. It is never empty, and `endpoints` is spelled `traces`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field(Vec<Step>);

impl Field {
    /// The one option that stands beside the section rather than in it.
    pub const HOSTS: &str = "insecure_http_hosts";

    pub fn new(key: &str) -> Self {
        Self(vec![
            if key == "endpoints" {
                List::Traces.name()
            } else {
                key
            }
            .into(),
        ])
    }

    pub fn join(&self, step: impl Into<Step>) -> Self {
        Self([&self.0[..], &[step.into()]].concat())
    }

    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    pub fn parse(text: &str) -> anyhow::Result<Self> {
        match Self::parse_start(text) {
            Some((field, "")) => Ok(field),
            _ => bail!("a field is written like file_sinks[0] or file_sinks[0].format"),
        }
    }

    /// Reads `FIELD=VALUE`. The error does not quote it, since the value may be a credential.
    pub fn parse_assignment(text: &str) -> anyhow::Result<(Self, &str)> {
        let parts = Self::parse_start(text)
            .and_then(|(field, rest)| Some((field, rest.strip_prefix('=')?.trim())));
        parts.context("--set takes FIELD=VALUE, like file_sinks[0].format=proto")
    }

    fn parse_start(text: &str) -> Option<(Self, &str)> {
        let (first, mut rest) = split_key(text.trim_start())?;
        let mut field = Self::new(first);
        loop {
            if let Some(after) = rest.strip_prefix('[') {
                let index;
                (index, rest) = after.split_once(']')?;
                field = field.join(Step::Index(index.parse().ok()?));
            } else if let Some(after) = rest.strip_prefix('.') {
                // The user's own keys, such as `deployment.environment`, need no quotes.
                let key;
                (key, rest) = match field.schema()["additionalProperties"].is_object()
                    && !after.starts_with(['"', '\''])
                {
                    true => after.split_at(after.find(['=', ' ']).unwrap_or(after.len())),
                    false => split_key(after)?,
                };
                field = field.join(key);
            } else {
                return Some((field, rest.trim_start()));
            }
        }
    }

    /// Null for what is not an option.
    pub fn schema(&self) -> &'static Value {
        static DOCUMENT: LazyLock<Value> = LazyLock::new(PluginsToml::schema);
        let config = &DOCUMENT["definitions"]["observability"]["properties"]["config"];
        let start = if self.0[0] == Self::HOSTS.into() {
            config
        } else {
            &config["properties"]["opentelemetry"]
        };
        self.0.iter().fold(start, |schema, step| match step {
            Step::Index(_) => &schema["items"],
            Step::Key(_) if schema["additionalProperties"].is_object() => {
                &schema["additionalProperties"]
            }
            Step::Key(key) => &schema["properties"][key],
        })
    }

    /// `text` as a value of this field's type. Text needs no quotes, nor a list of texts brackets.
    /// What does not fit becomes a string, for validation to describe.
    pub fn value(&self, text: &str) -> toml_edit::Value {
        let schema = self.schema();
        match text.parse::<toml_edit::Value>() {
            Ok(value) if value.is_array() && schema["type"] == "array" => value,
            _ if schema["items"]["type"] == "string" => text
                .split(',')
                .map(str::trim)
                .filter(|item| !item.is_empty())
                .collect(),
            Ok(value) if value.is_str() || schema["type"] != "string" => value,
            _ => text.into(),
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .enumerate()
            .try_for_each(|(depth, step)| match step {
                Step::Index(index) => write!(formatter, "[{index}]"),
                Step::Key(key) => write!(
                    formatter,
                    "{}{}",
                    if depth == 0 { "" } else { "." },
                    Key::new(key)
                ),
            })
    }
}

fn split_key(text: &str) -> Option<(&str, &str)> {
    match text.chars().next()? {
        quote @ ('"' | '\'') => text[1..].split_once(quote),
        _ => Some(text.split_at(text.find(['.', '[', '=', ' ']).unwrap_or(text.len())))
            .filter(|(key, _)| !key.is_empty()),
    }
}
