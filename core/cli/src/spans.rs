//! `spansink spans`.

use clap::Args;
use spansink::read::{FlatJson, Record};

use crate::inputs::{self, Inputs};
use crate::status::Status;
use crate::terminal::DataOutput;

/// Print one flat JSON object per span, for jq, pandas and DuckDB
///
/// Every line has these columns: trace_id, span_id, parent_span_id, name, kind,
/// start_time_unix_nano, end_time_unix_nano, duration_nano, status, status_message, attributes,
/// events, links, trace_state, flags, dropped_attributes_count, dropped_events_count,
/// dropped_links_count, service_name, resource, scope_name, scope_version, scope_attributes, file.
#[derive(Args)]
#[command(
    after_long_help = "Example:\n  spansink spans traces | jq 'select(.status == \"error\") | .name'"
)]
pub struct Spans {
    #[command(flatten)]
    inputs: Inputs,
}

impl Spans {
    pub fn run(self) -> anyhow::Result<Status> {
        let mut out = DataOutput::lock();
        let reader = self.inputs.open()?;
        let status = inputs::stream(reader, out.progress_label("reading"), lines, |lines| {
            Ok(out.write(&lines)?)
        })?;
        out.finish()?;
        Ok(status)
    }
}

fn lines(record: Record) -> Vec<u8> {
    let (mut flat, mut lines) = (FlatJson::default(), Vec::new());
    for span in record.into_spans() {
        flat.write(&mut lines, &span);
        lines.push(b'\n');
    }
    lines
}
