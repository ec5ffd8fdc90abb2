//! `spansink convert`.

use std::convert::identity;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use clap::{Args, ValueHint};
use spansink::otlp::into_spans;
use spansink::read::{Place, Reader};
use spansink::{Encoder, ErrorKind, OpenTelemetryConfig, OtlpFileFormat, Sink};
use tempfile::TempPath;

use crate::inputs::{self, Inputs, STANDARD_STREAM};
use crate::output::{Format, resolve_directory};
use crate::status::Status;
use crate::terminal::{self, DataOutput, count};

const COMPRESSED_EXTENSIONS: [&str; 9] = [
    "gz", "gzip", "tgz", "zst", "zstd", "xz", "bz2", "lz4", "zip",
];

/// Merge trace files and rewrite them as standard OTLP
///
/// Records are split at 1 MiB. The output file appears only once it is whole and synced to disk.
#[derive(Args)]
#[command(after_long_help = "Example:\n  spansink convert traces -o run.otlp.pb")]
pub struct Convert {
    #[command(flatten)]
    inputs: Inputs,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// The output's format [default: proto if FILE ends in .pb or .binpb, else json_lines]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Replace FILE if it exists. An input is never replaced
    #[arg(short, long, alias = "overwrite")]
    force: bool,
}

impl Convert {
    pub fn run(self) -> anyhow::Result<Status> {
        let has_extension = |extensions: &[&str]| {
            let last = self.output.extension().unwrap_or_default();
            extensions
                .iter()
                .any(|each| last.eq_ignore_ascii_case(each))
        };
        ensure!(
            !has_extension(&COMPRESSED_EXTENSIONS),
            "{:?} is named as a compressed file, and spansink does not compress; pipe `-o -` to a compressor",
            self.output
        );
        let format = match (self.format, has_extension(&["pb", "binpb"])) {
            (Some(format), _) => format.into(),
            (None, true) => OtlpFileFormat::Proto,
            (None, false) => OtlpFileFormat::JsonLines,
        };
        let reader = self.inputs.open()?;
        if self.output == Path::new(STANDARD_STREAM) {
            print(reader, format)
        } else {
            self.write(reader, format)
        }
    }

    /// Writes under a hidden name first, so that a failure leaves no half file and replaces nothing.
    fn write(&self, reader: Reader, format: OtlpFileFormat) -> anyhow::Result<Status> {
        let output = &self.output;
        let _lock = self.claim_existing(&reader)?;
        let directory = output
            .parent()
            .filter(|parent| *parent != Path::new(""))
            .unwrap_or(Path::new("."));
        let hidden = format!(
            ".spansink-{}-{}",
            std::process::id(),
            jiff::Timestamp::now().as_nanosecond()
        );
        // Declared first and so removed last, since an open sink makes a deleted file anew.
        let draft;
        let sink = Sink::open([
            OpenTelemetryConfig::file_sink(resolve_directory(directory)?)
                .with_filename(hidden)
                .with_format(format),
        ])?;
        draft = TempPath::try_from_path(sink.paths().remove(0))?;

        let mut refused = Refused::default();
        let status = inputs::stream(reader, Some("converting"), identity, |record| {
            for (origin, span) in into_spans(record.request) {
                match sink.push(&origin, span) {
                    Err(error) if error.kind() == ErrorKind::Input => {
                        refused.add(error, &record.place)
                    }
                    outcome => outcome?,
                }
            }
            Ok(())
        })?;
        let outcome = sink.shutdown();
        let stats = sink.stats().remove(0);
        if stats.lost != refused.0 {
            outcome.with_context(|| format!("{output:?} was not written"))?;
        }

        let published = if self.force {
            draft.persist(output)
        } else {
            draft.persist_noclobber(output)
        };
        let published = published
            .map_err(io::Error::from)
            .and_then(|()| File::open(directory)?.sync_all());
        published.with_context(|| format!("cannot write {output:?}"))?;
        terminal::note(format_args!(
            "wrote {} to {output:?}",
            count(stats.delivered, "span")
        ));
        Ok(Status::PROBLEMS.when(status != Status::FINE || refused.0 > 0))
    }

    /// Checks that a file already at the output may be replaced, and keeps sinks from opening it.
    fn claim_existing(&self, reader: &Reader) -> anyhow::Result<Option<File>> {
        let output = &self.output;
        let names_a_file =
            output.file_name().is_some() && !output.as_os_str().as_encoded_bytes().ends_with(b"/");
        ensure!(
            names_a_file,
            "{output:?} is a directory; name the file to write"
        );
        let Ok(metadata) = fs::metadata(output) else {
            return Ok(None);
        };
        ensure!(
            metadata.is_file(),
            "{output:?} is not a regular file; name a file, or - for standard output"
        );
        inputs::refuse_as_input(reader, &metadata)?;
        ensure!(self.force, "{output:?} exists; pass --force to replace it");
        let file = File::open(output).with_context(|| format!("cannot open {output:?}"))?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            bail!("{output:?} is being written by another process");
        }
        Ok(Some(file))
    }
}

fn print(reader: Reader, format: OtlpFileFormat) -> anyhow::Result<Status> {
    let mut out = DataOutput::lock();
    ensure!(
        format != OtlpFileFormat::Proto || !out.is_terminal,
        "protobuf is binary; redirect it, or name a file"
    );
    let (mut encoder, mut records, mut refused) =
        (Encoder::new(format), Vec::new(), Refused::default());
    let status = inputs::stream(
        reader,
        out.progress_label("converting"),
        identity,
        |record| {
            for (origin, span) in into_spans(record.request) {
                if let Err(error) = encoder.push(&origin, span, &mut records) {
                    refused.add(error, &record.place);
                }
            }
            Ok(records
                .drain(..)
                .try_for_each(|record| out.write(record.bytes()))?)
        },
    );
    encoder
        .finish()
        .map_or(Ok(()), |record| out.write(record.bytes()))?;
    out.finish()?;
    Ok(Status::PROBLEMS.when(status? != Status::FINE || refused.0 > 0))
}

/// Counts the spans that standard OTLP cannot hold.
#[derive(Default)]
struct Refused(u64);

impl Refused {
    fn add(&mut self, error: spansink::Error, place: &Place) {
        self.0 += 1;
        terminal::warn(format_args!("left out a span: {}", error.at(place)));
    }
}
