//! Any bytes are refused, or give traces that hold each span once and rows that are valid JSON.

#![no_main]

use std::io::Cursor;

use spansink::read::{FlatJson, Item, Reader, Run};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let items = Reader::from_stream("input", Cursor::new(bytes.to_vec())).inspect(|item| {
        if let Ok(Item::Record(record)) = item {
            record.departures();
        }
    });
    let Ok(run) = Run::collect(items) else { return };
    assert!(
        run.problems
            .iter()
            .all(|problem| problem.place.offset < bytes.len().max(1) as u64)
    );

    let summaries = run.traces.iter().map(|trace| run.summary(trace));
    let mut walked = Vec::from_iter(summaries.flat_map(|summary| summary.trace.spans.clone()));
    walked.sort();
    assert!(walked.into_iter().eq(0..run.spans.len()));

    let mut flat = FlatJson::default();
    for span in &run.spans {
        let mut row = Vec::new();
        flat.write(&mut row, span);
        serde_json::from_slice::<serde_json::Value>(&row).unwrap();
    }
});
