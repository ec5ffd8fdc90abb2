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
use spansink::{ErrorKind, MAX_INPUT_BYTES, OpenTelemetryConfig, Sink, TraceDestination};

use crate::progress::Progress;
use crate::status::Status;
use crate::terminal::{self, count};

const STOP_SIGNALS: [i32; 2] = [SIGINT, SIGTERM];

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
        let input = Input::open(&self.events)?;
        input.refuse_as_destination(&configs)?;
        let sink = Sink::open(configs)?;
        let status = input.project_until_stopped(sink.clone());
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
        let mut input = Self {
            name,
            metadata,
            reader,
        };
        // A pipe may stay silent for long, and a faulty destination should be named at once.
        if input.metadata.is_file() || input.metadata.is_dir() {
            input.refuse_other_formats()?;
        }
        Ok(input)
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
    fn project_until_stopped(self, sink: Sink) -> anyhow::Result<Status> {
        let mut signals = Signals::new(STOP_SIGNALS)?;
        let waiting = signals.handle();
        let reading = thread::spawn(move || {
            let status = self.project(&sink);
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

    fn project(mut self, sink: &Sink) -> anyhow::Result<Status> {
        self.refuse_other_formats()?;
        let length = self.metadata.is_file().then_some(self.metadata.len());
        let progress = Progress::new("projecting", length);
        let (name, mut line, mut done, mut status) = (self.name, Vec::new(), 0, Status::FINE);
        for number in 1_u64.. {
            let length = read_line(&mut self.reader, &mut line);
            match length.with_context(|| format!("cannot read {name}"))? {
                0 => break,
                length => done += length as u64,
            }
            progress.set(done);
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
            let text = text.strip_suffix(b"\n").unwrap_or(text);
            if text.trim_ascii().is_empty() && text.len() <= MAX_INPUT_BYTES {
                continue;
            }
            match sink.emit(text) {
                Err(error) if error.kind() == ErrorKind::Input => {
                    status = Status::PROBLEMS;
                    let is_torn = !line.ends_with(b"\n") && line.len() <= MAX_INPUT_BYTES;
                    let hint = if is_torn {
                        "; the last line seems torn"
                    } else {
                        ""
                    };
                    let message = format!("{name}, line {number}: {error}{hint}");
                    progress.suspend(|| terminal::error(message));
                }
                result => result?,
            }
        }
        Ok(status)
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
