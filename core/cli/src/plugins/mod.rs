//! `spansink plugins`.

mod draft;
mod edit;
mod field;
mod lines;
mod list;
mod menu;
mod save;
mod splice;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Subcommand;
use serde_json::{Value, json};
use spansink::{ConfigProblem, PluginsToml};

use crate::status::Status;
use crate::terminal::safe;

/// Check, list or edit the destinations in a plugins.toml
#[derive(Subcommand)]
pub enum Plugins {
    /// Report every problem, without touching an output file or the network
    Validate {
        /// The plugins.toml to check
        file: PathBuf,
        /// Print the problems as JSON
        #[arg(long)]
        json: bool,
    },
    /// Show the file sinks and trace endpoints, with credentials hidden
    List {
        /// The plugins.toml to read
        file: PathBuf,
        /// Print every option as JSON, with defaults spelled out
        #[arg(long)]
        json: bool,
    },
    Edit(edit::Edit),
    /// Print the JSON Schema of a plugins.toml, for editors
    Schema,
}

impl Plugins {
    pub fn run(self) -> anyhow::Result<Status> {
        match self {
            Self::Validate { file, json } => validate(&file, json),
            Self::List { file, json } => list::run(&file, json),
            Self::Edit(edit) => edit.run(),
            Self::Schema => print_json(&PluginsToml::schema()).map(|()| Status::FINE),
        }
    }
}

fn validate(file: &Path, as_json: bool) -> anyhow::Result<Status> {
    let plugins = PluginsToml::parse(&PluginsToml::read_text(file)?);
    let problems = Vec::from_iter(plugins.problems.iter().chain(&plugins.inactive));
    let report = if as_json {
        print_json(&json!({ "valid": problems.is_empty(), "problems": problems }))
    } else if problems.is_empty() {
        writeln!(io::stdout(), "{}: valid", safe(&file.to_string_lossy())).map_err(Into::into)
    } else {
        let lines = Vec::from_iter(problems.iter().map(|problem| located(file, problem)));
        writeln!(io::stdout(), "{}", lines.join("\n")).map_err(Into::into)
    };
    // The verdict stands even if its reader stopped listening.
    match problems[..] {
        [] => report.map(|()| Status::FINE),
        _ => Ok(Status::PROBLEMS),
    }
}

/// In the form that editors jump to.
fn located(file: &Path, problem: &ConfigProblem) -> String {
    safe(&format!("{}:{}: {problem}", file.display(), problem.line)).into()
}

fn print_json(value: &Value) -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{value:#}")?)
}
