//! `spansink run`: a private OTLP receiver that lives as long as one command.

mod body;
mod child;
mod environment;
mod node;
mod program;
mod protocol;
mod receiver;
mod server;
mod signals;
mod store;
mod summary;
mod turns;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use clap::{ArgGroup, Args, ValueHint};
use spansink::OpenTelemetryConfig;

use self::child::Child;
use self::receiver::Receiver;
use self::server::Server;
use self::store::Store;
use crate::output::{Format, resolve_directory};
use crate::status::Status;

/// Run a program and capture the traces that it exports
///
/// The program's standard OpenTelemetry variables point at a private OTLP receiver, for HTTP and
/// gRPC, that answers each request once it is on disk. The exit status is the program's, or 1 if
/// it succeeded but spans were lost.
#[derive(Args)]
#[command(
    group = ArgGroup::new("destination").required(true),
    after_long_help = "Example:\n  spansink run -o traces -- python agent.py"
)]
pub struct Run {
    /// Write a new trace file in this directory
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath, group = "destination")]
    output: Option<PathBuf>,
    /// Send to the destinations of this plugins.toml instead
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, group = "destination")]
    config: Option<PathBuf>,
    /// The trace file's format
    #[arg(
        long,
        conflicts_with = "config",
        default_value = "json_lines",
        ignore_case = true
    )]
    format: Format,
    /// How long to wait for processes that the program leaves running
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
    grace: Duration,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

impl Run {
    pub fn run(self) -> anyhow::Result<Status> {
        let destinations = self.destinations()?;
        // Before opening, which creates files and may empty them.
        program::check_startable(&self.command[0])?;
        // This thread moves bytes and signals; the others decode.
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(std::thread::available_parallelism().map_or(1, usize::from))
            .build()?;
        runtime.block_on(self.capture(destinations))
    }

    fn destinations(&self) -> anyhow::Result<Vec<OpenTelemetryConfig>> {
        let Some(output) = &self.output else {
            let config = self.config.as_ref().expect("the group is required");
            return Ok(OpenTelemetryConfig::from_plugins_toml(config)?);
        };
        let file = OpenTelemetryConfig::file_sink(resolve_directory(output)?);
        Ok(vec![file.with_format(self.format.into())])
    }

    async fn capture(&self, destinations: Vec<OpenTelemetryConfig>) -> anyhow::Result<Status> {
        let server = Server::bind().await.context("cannot listen on loopback")?;
        let receiver = Arc::new(Receiver::new(Store::open(destinations)?)?);
        let variables =
            environment::for_child(&self.command, server.address()?, &receiver.credential());
        let child = Child::start(&self.command, variables)?;
        let ending = server.serve(&receiver, child.wait(self.grace)).await?;

        let outcome = receiver.finish();
        summary::print(&outcome, &ending);
        ending.pass_on_interrupt();
        Ok(match ending.status {
            Status::FINE => Status::PROBLEMS.when(outcome.has_losses()),
            status => status,
        })
    }
}

fn seconds(text: &str) -> anyhow::Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
