//! `spansink project`.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use anyhow::{Context, bail};
use clap::Args;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use spansink::read::foreign_encoding;
use spansink::{
    ErrorKind, MAX_INPUT_BYTES, OpenTelemetryConfig, Sink, TraceDestination, check_event,
};

use crate::progress::Progress;
use crate::status::Status;
use crate::terminal::{self, count};

const STOP_SIGNALS: [i32; 2] = [SIGINT, SIGTERM];
/// How many of the malformed lines before the first event are named.
const MOST_HELD_FAULTS: usize = 100;

/// Turn NeMo Relay's recorded events into traces
///
/// Every destination in the configuration gets its own projection of the events. Scopes that never
/// end are written as unfinished. A malformed line is named and skipped, and the exit status is then 1.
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
        let mut input = Input::open(&self.events)?;
        input.refuse_other_formats()?;
        input.refuse_as_destination(&configs)?;
        let status = input.find_first_event()?;
        let sink = Sink::open(configs)?;
        let status = input.project_until_stopped(sink.clone(), status);
        let delivery = sink.shutdown();
        summarise(&sink);
        delivery?;
        status
    }
}

struct Input {
    name: String,
    metadata: Metadata,
    reader: BufReader<File>,
    /// The current line, which is empty at the end of the input.
    line: Vec<u8>,
    line_number: u64,
    bytes_read: u64,
}

impl Input {
    fn open(path: &Path) -> anyhow::Result<Self> {
        let (name, file) = if path == Path::new("-") {
            let stdin = io::stdin().as_fd().try_clone_to_owned();
            ("standard input".to_owned(), stdin.map(File::from))
        } else {
            (path.display().to_string(), File::open(path))
        };
        let file = file.with_context(|| format!("cannot read {name}"))?;
        let metadata = file.metadata()?;
        let reader = BufReader::with_capacity(256 << 10, file);
        Ok(Self {
            name,
            metadata,
            reader,
            line: Vec::new(),
            line_number: 0,
            bytes_read: 0,
        })
    }

    /// Stops at the first event, or at the end of an empty input. Any other input is refused.
    fn find_first_event(&mut self) -> anyhow::Result<Status> {
        self.advance()?;
        let first = self.text().trim_ascii();
        if matches!(first, b"{" | b"[") || first.starts_with(b"[{") {
            bail!(
                "{} is a JSON array or is pretty-printed, but events go one to a line; \
                 pass it through `jq -c 'arrays[], objects'` first",
                self.name
            );
        }
        let (mut faults, mut unnamed) = (Vec::new(), 0_u64);
        while !self.line.is_empty()
            && let Err(error) = check_event(self.text())
        {
            match faults.len() {
                MOST_HELD_FAULTS => unnamed += 1,
                _ => faults.push(self.describe(&error)),
            }
            self.advance()?;
        }
        if let Some(first) = faults.first().filter(|_| self.line.is_empty()) {
            bail!("found none of Relay's events; {first}");
        }
        faults.iter().for_each(terminal::error);
        if unnamed > 0 {
            let lines = count(unnamed, "more malformed line");
            terminal::error(format_args!(
                "{}: {lines} before the first event",
                self.name
            ));
        }
        Ok(Status::PROBLEMS.when(!faults.is_empty()))
    }

    fn refuse_other_formats(&mut self) -> anyhow::Result<()> {
        let name = &self.name;
        let head = self
            .reader
            .fill_buf()
            .with_context(|| format!("cannot read {name}"))?;
        if let Some(advice) = foreign_encoding(head) {
            bail!("{name}: {advice}");
        }
        if head.starts_with(br#"{"resourceSpans""#) {
            bail!("{name} holds spans, not Relay's events; `spansink convert` and `send` take it");
        }
        Ok(())
    }

    fn refuse_as_destination(&self, configs: &[OpenTelemetryConfig]) -> anyhow::Result<()> {
        let identity = |metadata: &Metadata| (metadata.dev(), metadata.ino());
        for config in configs {
            if let TraceDestination::File(settings) = config.destination()
                && let Some(path) = &settings.path
                && let Ok(output) = settings.output_directory.join(path).metadata()
                && identity(&output) == identity(&self.metadata)
            {
                let name = &self.name;
                bail!("{name} is also a destination; give that sink another filename");
            }
        }
        Ok(())
    }

    /// A followed file never ends, so a signal must still let the sink shut down.
    fn project_until_stopped(self, sink: Sink, status: Status) -> anyhow::Result<Status> {
        let mut signals = Signals::new(STOP_SIGNALS)?;
        let waiting = signals.handle();
        let reading = thread::spawn(move || {
            let status = self.project(&sink, status);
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
    fn project(mut self, sink: &Sink, mut status: Status) -> anyhow::Result<Status> {
        let length = self.metadata.is_file().then_some(self.metadata.len());
        let progress = Progress::new("projecting", length);
        while !self.line.is_empty() {
            progress.set(self.bytes_read);
            match sink.emit(self.text()) {
                Err(error) if error.kind() == ErrorKind::Input => {
                    status = Status::PROBLEMS;
                    progress.suspend(|| terminal::error(self.describe(&error)));
                }
                result => result?,
            }
            self.advance()?;
        }
        Ok(status)
    }

    /// Moves to the next line that is not blank.
    fn advance(&mut self) -> anyhow::Result<()> {
        loop {
            let length = read_line(&mut self.reader, &mut self.line);
            let length = length.with_context(|| format!("cannot read {}", self.name))?;
            self.bytes_read += length as u64;
            self.line_number += 1;
            let text = self.text();
            if length == 0 || !text.trim_ascii().is_empty() || text.len() > MAX_INPUT_BYTES {
                return Ok(());
            }
        }
    }

    fn text(&self) -> &[u8] {
        let line = &self.line;
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        text.strip_suffix(b"\n").unwrap_or(text)
    }

    fn describe(&self, error: &spansink::Error) -> String {
        let is_torn = !self.line.ends_with(b"\n") && self.line.len() <= MAX_INPUT_BYTES;
        let hint = if is_torn {
            "; the last line seems torn"
        } else {
            ""
        };
        format!("{}, line {}: {error}{hint}", self.name, self.line_number)
    }
}

/// Reads a line and gives its length. Of one past the limit, it keeps only enough to be refused.
fn read_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<usize> {
    let limit = MAX_INPUT_BYTES + "\u{feff}\r\n".len();
    line.clear();
    let length = reader.by_ref().take(limit as u64).read_until(b'\n', line)?;
    if length == limit && !line.ends_with(b"\n") {
        return Ok(length + reader.skip_until(b'\n')?);
    }
    Ok(length)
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
