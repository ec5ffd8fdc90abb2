//! `spansink project`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use clap::Args;
use spansink::{ErrorKind, MAX_INPUT_BYTES, OpenTelemetryConfig, Sink, TraceDestination};

use crate::progress::Progress;
use crate::status::Status;
use crate::terminal;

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
        // First, so that a mistyped name overwrites nothing.
        let input = Input::open(&self.events)?;
        input.refuse_as_destination(&configs)?;
        let sink = Sink::open(configs)?;
        let refused = input.project(&sink);
        let delivery = sink.shutdown();
        summarise(&sink);
        delivery?;
        Ok(Status::PROBLEMS.when(refused? > 0))
    }
}

struct Input {
    name: String,
    file: File,
    metadata: std::fs::Metadata,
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
        if metadata.is_dir() {
            bail!("{name} is a directory; name a file of events");
        }
        Ok(Self {
            name,
            file,
            metadata,
        })
    }

    fn refuse_as_destination(&self, configs: &[OpenTelemetryConfig]) -> anyhow::Result<()> {
        let identity = |metadata: &std::fs::Metadata| (metadata.dev(), metadata.ino());
        for config in configs {
            if let TraceDestination::File(settings) = config.destination()
                && let Some(path) = &settings.path
                && let Ok(output) = settings.output_directory.join(path).metadata()
                && identity(&output) == identity(&self.metadata)
            {
                bail!(
                    "{} is also a destination; give that sink another filename",
                    self.name
                );
            }
        }
        Ok(())
    }

    /// Emits every line, and gives the number that were refused.
    fn project(&self, sink: &Sink) -> anyhow::Result<u64> {
        let length = self.metadata.is_file().then_some(self.metadata.len());
        let progress = Progress::new("projecting", length);
        let mut reader = BufReader::with_capacity(256 << 10, &self.file);
        let (mut line, mut done, mut refused) = (Vec::new(), 0, 0);
        for number in 1_u64.. {
            let length = read_line(&mut reader, &mut line);
            match length.with_context(|| format!("cannot read {}", self.name))? {
                0 => break,
                length => done += length as u64,
            }
            progress.set(done);
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
            let text = text.strip_suffix(b"\n").unwrap_or(text);
            if text.trim_ascii().is_empty() {
                continue;
            }
            match sink.emit(text) {
                Err(error) if error.kind() == ErrorKind::Input => {
                    refused += 1;
                    let is_torn = !line.ends_with(b"\n") && line.len() <= MAX_INPUT_BYTES;
                    let hint = if is_torn {
                        "; this last line has no end, so it may be torn"
                    } else {
                        ""
                    };
                    let name = &self.name;
                    progress.suspend(|| {
                        terminal::error(format_args!("{name}, line {number}: {error}{hint}"))
                    });
                }
                result => result?,
            }
        }
        Ok(refused)
    }
}

/// Reads a line and gives its length. Of one past the limit, it keeps only enough to be refused.
fn read_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<usize> {
    let limit = MAX_INPUT_BYTES + 8;
    line.clear();
    let length = reader.by_ref().take(limit as u64).read_until(b'\n', line)?;
    if length == limit && !line.ends_with(b"\n") {
        return Ok(length + reader.skip_until(b'\n')?);
    }
    Ok(length)
}

fn summarise(sink: &Sink) {
    use std::io::Write;
    let unfinished = sink.event_counts().unfinished;
    if unfinished > 0 {
        terminal::warn(format_args!(
            "scopes written as unfinished, since they never ended: {unfinished}"
        ));
    }
    for stats in sink.stats() {
        let noun = if stats.delivered == 1 {
            "span"
        } else {
            "spans"
        };
        let destination = terminal::safe(&stats.destination);
        let _ = writeln!(io::stderr(), "{} {noun} to {destination}", stats.delivered);
    }
}
