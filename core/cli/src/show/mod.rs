//! `spansink show`.

mod measure;
mod notes;
mod rows;
mod waterfall;

use std::io::{self, Write};

use anyhow::ensure;
use clap::Args;
use spansink::read::{Record, Run, hex};

use self::waterfall::Waterfall;
use crate::inputs::{self, Inputs};
use crate::status::Status;
use crate::terminal::{self, BAD, count, safe};

const MOST_PROBLEMS: usize = 20;

/// Draw the spans under their parents, on a timeline
///
/// Lines are fitted to the terminal, or to COLUMNS if that is set. Exits with 1 if the evidence has
/// problems, which are listed at the end.
#[derive(Args)]
pub struct Show {
    #[command(flatten)]
    inputs: Inputs,
    /// Show only the traces whose id begins with this; may be repeated
    #[arg(short, long = "trace", value_name = "ID")]
    traces: Vec<String>,
    /// Show only the spans that failed, and their ancestors
    #[arg(short, long)]
    errors: bool,
    /// Also show each span's id, attributes, events and links
    #[arg(short, long)]
    attributes: bool,
}

impl Show {
    pub fn run(self) -> anyhow::Result<Status> {
        let prefixes: Vec<_> = self
            .traces
            .iter()
            .map(|id| id.trim().to_ascii_lowercase())
            .collect();
        let select = move |record: Record| {
            let is_wanted = |id: &[u8]| {
                prefixes.is_empty() || prefixes.iter().any(|prefix| hex(id).starts_with(prefix))
            };
            (
                record
                    .into_spans()
                    .filter(|read| is_wanted(&read.span.trace_id))
                    .collect(),
                (),
            )
        };
        let run = inputs::gather(self.inputs.open()?, select, drop)?;
        ensure!(
            self.traces.is_empty() || !run.traces.is_empty(),
            "no trace's id begins with {}",
            self.traces.join(" or ")
        );
        terminal::print(|out| self.write(&run, out))?;
        Ok(Status::PROBLEMS.when(!run.complete()))
    }

    fn write(&self, run: &Run, out: &mut dyn Write) -> io::Result<()> {
        let width = measure::screen_width();
        let mut gap = "";
        for trace in &run.traces {
            let rows = rows::select(run, trace, self.errors);
            if !rows.is_empty() {
                write!(out, "{}", std::mem::replace(&mut gap, "\n"))?;
                Waterfall::new(run, trace, &rows, width).write(out, self.attributes)?;
            }
        }
        if gap.is_empty() && self.errors {
            writeln!(out, "no errors in {}", count(run.traces.len(), "trace"))?;
        }
        if run.complete() {
            return Ok(());
        }
        writeln!(
            out,
            "{gap}{BAD}incomplete{BAD:#}: {}",
            count(run.problems.len(), "problem")
        )?;
        let problems = run
            .problems
            .iter()
            .take(MOST_PROBLEMS)
            .map(ToString::to_string);
        let more = (run.problems.len() > MOST_PROBLEMS)
            .then(|| "`spansink check` lists the rest".to_owned());
        problems
            .chain(more)
            .try_for_each(|text| writeln!(out, "{}", measure::wrap(&safe(&text), "  ", width)))
    }
}
