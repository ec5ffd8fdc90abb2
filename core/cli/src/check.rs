//! `spansink check`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;
use spansink::read::{Departure, Place, Problem, ReadSpan, Record};

use crate::inputs::{self, Inputs};
use crate::status::Status;
use crate::terminal::{self, BAD, DOUBTFUL, GOOD, count, safe};

/// Say whether the evidence is whole
///
/// Names each torn tail, damaged record, missing parent or root, parent cycle, repeated span id,
/// dropped count and unfinished span, with its place. Exits with 1 if there is any, or if
/// a directory's trace files hold no span.
#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    inputs: Inputs,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    /// Also name departures from the OTLP specification, and exit with 1 if there is any
    #[arg(long)]
    strict: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    complete: bool,
    spans: usize,
    traces: usize,
    records: u64,
    skipped_records: u64,
    skipped_files: Vec<String>,
    problems: &'a [Problem],
    #[serde(skip_serializing_if = "Option::is_none")]
    departures: Option<Vec<Departed>>,
}

/// One kind of departure in one file, and where it first occurs.
#[derive(Serialize)]
struct Departed {
    kind: Departure,
    message: &'static str,
    #[serde(flatten)]
    place: Place,
    records: u64,
}

impl Check {
    pub fn run(self) -> anyhow::Result<Status> {
        let strict = self.strict;
        let outline = move |record: Record| {
            let departures = strict.then(|| (record.departures(), record.place.clone()));
            (
                record.into_spans().map(ReadSpan::into_outline).collect(),
                departures,
            )
        };
        let mut departed: BTreeMap<(Arc<Path>, Departure), Departed> = BTreeMap::new();
        let run = inputs::gather(self.inputs.open()?, outline, |departures| {
            let Some((kinds, place)) = departures else {
                return;
            };
            for kind in kinds.iter() {
                let first = || Departed {
                    kind,
                    message: kind.description(),
                    place: place.clone(),
                    records: 0,
                };
                departed
                    .entry((place.path.clone(), kind))
                    .or_insert_with(first)
                    .records += 1;
            }
        })?;
        let status = Status::PROBLEMS.when(!run.complete() || !departed.is_empty());
        let report = Report {
            complete: run.complete(),
            spans: run.spans.len(),
            traces: run.traces.len(),
            records: run.records,
            skipped_records: run.skipped_records,
            skipped_files: run
                .skipped_files
                .iter()
                .map(|path| path.display().to_string())
                .collect(),
            problems: &run.problems,
            departures: strict.then(|| departed.into_values().collect()),
        };
        terminal::print(|out| {
            if self.json {
                report.write_json(out)
            } else {
                report.write_text(out)
            }
        })?;
        Ok(status)
    }
}

impl Report<'_> {
    fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut json = serde_json::to_vec(self)?;
        json.push(b'\n');
        out.write_all(&terminal::safe_json(&json))
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for problem in self.problems {
            writeln!(out, "{}", safe(&problem.to_string()))?;
        }
        let departures = self.departures.as_deref().unwrap_or_default();
        for Departed {
            message,
            place,
            records,
            ..
        } in departures
        {
            let (place, records) = (place.to_string(), count(*records, "record"));
            writeln!(
                out,
                "{}: not standard: {message} (in {records})",
                safe(&place)
            )?;
        }
        let (spans, traces) = (count(self.spans, "span"), count(self.traces, "trace"));
        if self.complete {
            write!(out, "{GOOD}complete{GOOD:#}: {spans} in {traces}")?;
        } else {
            let problems = count(self.problems.len(), "problem");
            write!(
                out,
                "{BAD}incomplete{BAD:#}: {problems}; {spans} in {traces}"
            )?;
        }
        if !departures.is_empty() {
            write!(
                out,
                "; {DOUBTFUL}{} from OTLP{DOUBTFUL:#}",
                count(departures.len(), "departure")
            )?;
        }
        writeln!(out)
    }
}
