//! `spansink project`.

mod lines;

use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use anyhow::bail;
use clap::Args;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use spansink::read::foreign_encoding;
use spansink::{ErrorKind, OpenTelemetryConfig, Sink, TraceDestination, check_event};

use self::lines::Lines;
use crate::inputs::is_same_file;
use crate::progress::Progress;
use crate::status::Status;
use crate::terminal::{self, count};

const STOP_SIGNALS: [i32; 2] = [SIGINT, SIGTERM];
/// How many of the malformed lines before the first event are named.
const MOST_HELD_FAULTS: usize = 100;

/// Turn NeMo Relay's recorded events into traces
///
/// Every destination in the configuration gets its own projection of the events. Scopes that never
/// end are written as unfinished. A malformed line, or an end without a start, is named and skipped,
/// and the exit status is then 1.
#[derive(Args)]
pub struct Project {
    /// The plugins.toml that names the destinations
    #[arg(long, short, value_name = "FILE")]
    config: PathBuf,
    /// ATOF events, one JSON object per line, or - for standard input
    events: PathBuf,
}

impl Project {
    pub fn run(self) -> anyhow::Result<Status> {
        let configs = OpenTelemetryConfig::from_plugins_toml(&self.config)?;
        // First, so that the wrong input overwrites nothing.
        let mut lines = Lines::open(&self.events)?;
        refuse_other_formats(&mut lines)?;
        refuse_as_destination(&lines, &configs)?;
        let status = find_first_event(&mut lines)?;
        let sink = Sink::open(configs)?;
        let status = project_until_stopped(lines, sink.clone(), status);
        let delivery = sink.shutdown();
        summarise(&sink);
        delivery?;
        status
    }
}

fn refuse_other_formats(lines: &mut Lines) -> anyhow::Result<()> {
    let name = lines.name.clone();
    let head = lines.peek()?;
    if let Some(advice) = foreign_encoding(head) {
        bail!("{name}: {advice}");
    }
    if head.starts_with(br#"{"resourceSpans""#) {
        bail!("{name} holds spans, not Relay's events; `spansink convert` and `send` take it");
    }
    Ok(())
}

fn refuse_as_destination(lines: &Lines, configs: &[OpenTelemetryConfig]) -> anyhow::Result<()> {
    for config in configs {
        if let TraceDestination::File(settings) = config.destination()
            && let Some(path) = &settings.path
            && let Ok(output) = settings.output_directory.join(path).metadata()
            && is_same_file(&output, &lines.metadata)
        {
            let name = &lines.name;
            bail!("{name} is also a destination; give that sink another filename");
        }
    }
    Ok(())
}

/// Stops at the first event, or at the end of an empty input. Any other input is refused.
fn find_first_event(lines: &mut Lines) -> anyhow::Result<Status> {
    lines.advance()?;
    let name = lines.name.clone();
    let first = lines.text().unwrap_or_default().trim_ascii();
    if matches!(first, b"{" | b"[") || first.starts_with(b"[{") {
        bail!(
            "{name} is a JSON array or is pretty-printed, but events go one to a line; \
             pass it through `jq -c 'arrays[], objects'` first"
        );
    }
    let (mut faults, mut unnamed) = (Vec::new(), 0_u64);
    while !lines.at_end
        && let Err(error) = lines.text().and_then(check_event)
    {
        match faults.len() {
            MOST_HELD_FAULTS => unnamed += 1,
            _ => faults.push(lines.describe(error)),
        }
        lines.advance()?;
    }
    if let Some(first) = faults.first().filter(|_| lines.at_end) {
        bail!("found none of Relay's events; {first}");
    }
    faults.iter().for_each(terminal::error);
    if unnamed > 0 {
        let more = count(unnamed, "more malformed line");
        terminal::error(format_args!("{name}: {more} before the first event"));
    }
    Ok(Status::PROBLEMS.when(!faults.is_empty()))
}

/// A followed file never ends, so a signal must still let the sink shut down.
fn project_until_stopped(lines: Lines, sink: Sink, status: Status) -> anyhow::Result<Status> {
    let mut signals = Signals::new(STOP_SIGNALS)?;
    let waiting = signals.handle();
    let reading = thread::spawn(move || {
        let status = project(lines, &sink, status);
        waiting.close();
        status
    });
    let signal = signals.forever().next();
    for signal in STOP_SIGNALS {
        signal_hook::flag::register_conditional_default(signal, Arc::new(true.into()))?;
    }
    match signal {
        Some(signal) => Ok(Status(128 + signal as u8)),
        None => reading.join().expect("reading does not panic"),
    }
}

/// Projects the current line and all that follow.
fn project(mut lines: Lines, sink: &Sink, mut status: Status) -> anyhow::Result<Status> {
    let length = lines.metadata.is_file().then_some(lines.metadata.len());
    let progress = Progress::new("projecting", length);
    while !lines.at_end {
        progress.set(lines.bytes_read);
        match lines.text().and_then(|event| sink.emit(event)) {
            Err(error) if error.kind() == ErrorKind::Input => {
                status = Status::PROBLEMS;
                progress.suspend(|| terminal::error(lines.describe(error)));
            }
            result => result?,
        }
        lines.advance()?;
    }
    Ok(status)
}

fn summarise(sink: &Sink) {
    let unfinished = sink.event_counts().unfinished;
    if unfinished > 0 {
        let scopes = count(unfinished, "scope");
        terminal::warn(format_args!("{scopes} never ended; written as unfinished"));
    }
    for stats in sink.stats() {
        let spans = count(stats.delivered, "span");
        terminal::note(format_args!("{spans} to {}", stats.destination));
    }
}
