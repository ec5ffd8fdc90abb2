//! One trace on the screen: a heading, then a name, duration, bar and note for each span.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use jiff::Timestamp;
use spansink::read::{ReadSpan, Run, Trace};
use unicode_width::UnicodeWidthStr;

use super::measure::{UNLIMITED, duration, fit, wrap};
use super::notes::{FAINT, details, notes, tokens};
use super::rows::{Guides, Row};
use crate::terminal::count;

const STRONG: Style = Style::new().bold();
const BAR: Style = AnsiColor::Cyan.on_default();
const FAILED: Style = AnsiColor::Red.on_default();

/// A duration and the spaces around it.
const DURATION_WIDTH: usize = 12;
/// The columns are laid out for at most this width.
const WIDEST: usize = 140;
const WIDEST_BAR: usize = 40;

pub struct Waterfall<'a> {
    run: &'a Run,
    trace: &'a Trace,
    rows: &'a [Row],
    width: usize,
    deepest: usize,
    name_width: usize,
    bar_width: usize,
}

impl<'a> Waterfall<'a> {
    pub fn new(run: &'a Run, trace: &'a Trace, rows: &'a [Row], width: usize) -> Self {
        let room = width.min(WIDEST) - DURATION_WIDTH;
        let row_notes = rows.iter().flat_map(|row| notes(&run.spans[row.span]));
        let note_widths = row_notes.map(|(_, note)| fit(&note, room).width() + 2);
        // A longer note goes on a line of its own.
        let note_width = note_widths
            .filter(|needed| *needed <= room / 3)
            .max()
            .unwrap_or(0);
        let room = room - note_width;
        let widest_name = room * 2 / 3;
        let needed = |row: &Row| {
            row.depth * Guides::LEVEL_WIDTH
                + fit(&run.spans[row.span].span.name, widest_name).width()
        };
        let name_width = rows.iter().map(needed).max().unwrap_or(0).min(widest_name);
        let bar_width = (room - name_width).min(WIDEST_BAR);
        let deepest = widest_name.saturating_sub(10) * 3 / 4 / Guides::LEVEL_WIDTH;
        Self {
            run,
            trace,
            rows,
            width,
            deepest,
            name_width,
            bar_width,
        }
    }

    pub fn write(&self, out: &mut dyn Write, with_details: bool) -> io::Result<()> {
        self.write_heading(out)?;
        let mut guides = Guides::new(self.deepest);
        for row in self.rows {
            let read = &self.run.spans[row.span];
            let (before_name, before_details) = guides.next(row);
            let mut lines = self.write_row(out, &before_name, read)?;
            if with_details {
                lines.extend(details(read).into_iter().map(|line| (Style::new(), line)));
            }
            for (style, line) in lines {
                let line = fit(&line, self.width - before_details.width());
                writeln!(
                    out,
                    "{FAINT}{before_details}{FAINT:#}{style}{line}{style:#}"
                )?;
            }
        }
        Ok(())
    }

    fn write_heading(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { run, trace, .. } = self;
        let id = if trace.trace_id.is_empty() {
            "without an id"
        } else {
            &trace.trace_id
        };
        let service = run.spans[trace.spans[0]]
            .service_name()
            .map(|name| fit(name, 40));
        let start = Timestamp::from_nanosecond(trace.start_time_unix_nano.into()).ok();
        let start = start
            .filter(|start| !start.is_zero())
            .map(|start| start.strftime("%F %T UTC").to_string());
        let title = [Some(format!("trace {}", fit(id, 64))), service, start];
        let title = wrap(
            &Vec::from_iter(title.into_iter().flatten()).join("  "),
            "",
            self.width,
        );
        writeln!(out, "{STRONG}{title}{STRONG:#}")?;

        let counts = [
            (trace.spans.len(), "span"),
            (run.llm_calls(trace).len(), "LLM call"),
            (run.tool_calls(trace).len(), "tool call"),
            (run.errors(trace).len(), "error"),
        ];
        let counts = counts
            .into_iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, noun)| count(number, noun));
        let facts = Vec::from_iter(counts.chain(tokens(run.usage(trace)))).join(", ");
        writeln!(out, "{FAINT}{}{FAINT:#}", wrap(&facts, "", self.width))
    }

    /// Returns the notes that need a line of their own.
    fn write_row(
        &self,
        out: &mut dyn Write,
        before_name: &str,
        read: &ReadSpan,
    ) -> io::Result<Vec<(Style, String)>> {
        let room = self.name_width.saturating_sub(before_name.width());
        let name = fit(
            &read.span.name,
            if self.width == UNLIMITED {
                UNLIMITED
            } else {
                room
            },
        );
        let padding = room.saturating_sub(name.width());
        let (name_style, bar_style) = if read.is_error() {
            (FAILED, FAILED)
        } else {
            (Style::new(), BAR)
        };
        let (time, (offset, bar)) = (duration(read.duration_nano()), self.bar(read));
        write!(
            out,
            "{FAINT}{before_name}{FAINT:#}{name_style}{name}{name_style:#}{:padding$}",
            ""
        )?;
        write!(
            out,
            "{time:>10}  {:offset$}{bar_style}{bar}{bar_style:#}",
            ""
        )?;

        let mut room = self.width - self.name_width - DURATION_WIDTH - self.bar_width;
        let mut padding = self.bar_width - offset - bar.width();
        let mut overflow = Vec::new();
        for (style, note) in notes(read) {
            let shown = fit(&note, room);
            if let Some(rest) = room.checked_sub(shown.width() + 2) {
                write!(out, "{:padding$}  {style}{shown}{style:#}", "")?;
                (room, padding) = (rest, 0);
            } else {
                overflow.push((style, note));
            }
        }
        writeln!(out)?;
        Ok(overflow)
    }

    /// The blank cells before a span's bar, and the bar, drawn in half cells.
    fn bar(&self, read: &ReadSpan) -> (usize, String) {
        let (origin, halves) = (self.trace.start_time_unix_nano, 2 * self.bar_width);
        let whole = self.trace.end_time_unix_nano.saturating_sub(origin).max(1);
        let half = |time: u64| {
            (time.saturating_sub(origin) as f64 / whole as f64 * halves as f64).round() as usize
        };
        let start = half(read.span.start_time_unix_nano).min(halves - 1);
        let covered = start..half(read.span.end_time_unix_nano).clamp(start + 1, halves);
        let cell = |cell: usize| match (
            covered.contains(&(2 * cell)),
            covered.contains(&(2 * cell + 1)),
        ) {
            (true, true) => '━',
            (true, false) => '╸',
            (false, _) => '╺',
        };
        (
            start / 2,
            (start / 2..covered.end.div_ceil(2)).map(cell).collect(),
        )
    }
}
