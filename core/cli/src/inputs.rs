//! The trace files that a command reads, with the progress and warnings that go with them.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use clap::{Args, ValueHint};
use spansink::read::{Item, ProblemKind, ReadSpan, Reader, Record, Run, Skipped};

use crate::progress::Progress;
use crate::status::Status;
use crate::terminal::{self, count};

pub const STANDARD_STREAM: &str = "-";

#[derive(Args)]
pub struct Inputs {
    /// Trace files, directories of them, or - for standard input
    #[arg(required = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
}

impl Inputs {
    pub fn open(&self) -> anyhow::Result<Reader> {
        let reader = Reader::open(&self.paths)?;
        if let Some(output) = stream_metadata(io::stdout()).filter(Metadata::is_file) {
            refuse_as_input(&reader, &output)?;
        }
        Ok(reader)
    }
}

fn stream_metadata(stream: impl AsFd) -> Option<Metadata> {
    File::from(stream.as_fd().try_clone_to_owned().ok()?)
        .metadata()
        .ok()
}

pub fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

/// Fails if `output` is among the reader's files, by whatever path.
pub fn refuse_as_input(reader: &Reader, output: &Metadata) -> anyhow::Result<()> {
    for path in reader.paths() {
        let input = if path == Path::new(STANDARD_STREAM) {
            stream_metadata(io::stdin())
        } else {
            fs::metadata(path).ok()
        };
        let is_same = input.is_some_and(|input| is_same_file(&input, output));
        ensure!(
            !is_same,
            "the output is also an input, {path:?}; write it somewhere else"
        );
    }
    Ok(())
}

/// Passes each record through `prepare`, on the decoding threads, and then to `consume`, in flat
/// memory. Warns of whatever cannot be read.
pub fn stream<T: Send + 'static>(
    reader: Reader,
    action: Option<&'static str>,
    prepare: impl Fn(Record) -> T + Send + Sync + 'static,
    mut consume: impl FnMut(T) -> anyhow::Result<()>,
) -> anyhow::Result<Status> {
    let mut reader = reader.map_records(prepare);
    let progress = action.map_or_else(Progress::hidden, |action| {
        Progress::new(action, reader.total_bytes())
    });
    let (mut status, mut other_records, mut other_files) = (Status::FINE, 0, Vec::new());
    while let Some(item) = reader.next() {
        progress.set(reader.bytes_read());
        match item? {
            Item::Record(record) => consume(record)?,
            // These commands pass spans on, and none has been left behind.
            Item::Problem(problem) if problem.kind == ProblemKind::NoSpans => {
                let path = problem.place.path;
                progress.suspend(|| terminal::warn(format_args!("found no spans in {path:?}")));
            }
            Item::Problem(problem) => {
                status = Status::PROBLEMS;
                progress.suspend(|| terminal::warn(terminal::safe(&problem.to_string())));
            }
            Item::Skipped(Skipped::Record(_)) => other_records += 1,
            Item::Skipped(Skipped::File(path)) => other_files.push(path.to_path_buf()),
        }
    }
    drop(progress);
    warn_of_gaps(other_records, &other_files);
    Ok(status)
}

/// Reads everything into traces. `select` runs on the decoding threads, and `note` on this one.
pub fn gather<N: Send + 'static>(
    reader: Reader,
    select: impl Fn(Record) -> (Vec<ReadSpan>, N) + Send + Sync + 'static,
    mut note: impl FnMut(N),
) -> anyhow::Result<Run> {
    let mut reader = reader.map_records(select);
    let progress = Progress::new("reading", reader.total_bytes());
    let items = std::iter::from_fn(|| {
        progress.set(reader.bytes_read());
        reader.next()
    });
    let run = Run::collect_with(items, |(spans, noted)| {
        note(noted);
        spans
    })?;
    drop(progress);
    warn_of_gaps(run.skipped_records, &run.skipped_files);
    Ok(run)
}

fn warn_of_gaps(other_records: u64, other_files: &[PathBuf]) {
    if other_records > 0 {
        terminal::warn(format_args!(
            "skipped {} of logs or metrics",
            count(other_records, "record")
        ));
    }
    if let [first, ..] = other_files {
        let files = count(other_files.len(), "file");
        terminal::warn(format_args!(
            "skipped {files} with no OTLP, such as {first:?}"
        ));
    }
}
