//! `spansink plugins`, run as users run it.

mod edit;
mod menu;
mod report;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

const FILE_SINKS: &str = "[[components.config.opentelemetry.file_sinks]]";
const RELAY: &str = include_str!("relay.toml");

/// A folder with a `plugins.toml`, in which the command runs.
struct Project(TempDir);

#[derive(Debug)]
struct Outcome {
    status: i32,
    out: String,
    errors: String,
}

impl Project {
    fn with(text: &str) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        fs::write(project.file(), text).unwrap();
        project
    }

    fn file(&self) -> PathBuf {
        self.0.path().join("plugins.toml")
    }

    fn text(&self) -> String {
        fs::read_to_string(self.file()).unwrap()
    }

    fn command(&self, action: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spansink"));
        command.current_dir(self.0.path()).args(["plugins", action]);
        command.args((action != "schema").then_some("plugins.toml"));
        command
    }

    fn run(&self, action: &str, arguments: &[&str]) -> Outcome {
        let output = self.command(action).args(arguments).output().unwrap();
        let [out, errors] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome {
            status: output.status.code().unwrap(),
            out,
            errors,
        }
    }

    /// An edit that must succeed, and the text that it leaves.
    fn edit(&self, arguments: &[&str]) -> String {
        let outcome = self.run("edit", arguments);
        assert_eq!(
            outcome.status,
            0,
            "{arguments:?}: {}\n{}",
            outcome.errors,
            self.text()
        );
        self.text()
    }

    fn listing(&self) -> serde_json::Value {
        serde_json::from_str(&self.run("list", &["--json"]).out).unwrap()
    }
}
