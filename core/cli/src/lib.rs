//! The `spansink` command, as a library so that the Python package can ship it too.

mod check;
mod completions;
mod convert;
mod inputs;
mod output;
mod plugins;
mod progress;
mod project;
mod run;
mod send;
mod show;
mod spans;
mod status;
mod terminal;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

use status::Status;

/// Capture, inspect and forward OTLP trace files
#[derive(Parser)]
#[command(
    name = "spansink",
    bin_name = "spansink",
    version,
    arg_required_else_help = true,
    max_term_width = 100,
    after_help = "Exit status: 0 fine, 1 problems found or spans undelivered, 2 unusable input or arguments."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

/// Each command's help is the doc comment of its arguments.
#[derive(Subcommand)]
enum Command {
    Show(show::Show),
    Spans(spans::Spans),
    Check(check::Check),
    Convert(convert::Convert),
    Send(send::Send),
    Project(project::Project),
    #[command(subcommand)]
    Plugins(plugins::Plugins),
    Run(run::Run),
    Completions(completions::Completions),
}

impl Command {
    fn run(self) -> anyhow::Result<Status> {
        match self {
            Self::Show(command) => command.run(),
            Self::Spans(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Convert(command) => command.run(),
            Self::Send(command) => command.run(),
            Self::Project(command) => command.run(),
            Self::Plugins(command) => command.run(),
            Self::Run(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}

/// Runs the command line, whose first item is the program's name, and returns its exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let status = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments.command.run().unwrap_or_else(Status::report),
        Err(error) => {
            let _ = error.print();
            Status::UNUSABLE.when(error.use_stderr())
        }
    };
    status.0
}
