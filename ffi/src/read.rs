//! Reading trace files back.

use std::collections::VecDeque;
use std::ffi::c_char;
use std::ptr;
use std::sync::Mutex;

use prost::Message;
use serde_json::json;
use spansink::read::{FlatJson, Item, ProblemKind, ReadSpan, Reader, Record};

use crate::error::{Failure, Outcome, guard, guard_quietly, spansink_error};
use crate::pointer::{
    free_text, give, give_list, give_text, output, required, take, take_list, text,
};

/// Reads spans in the order of the files, in flat memory. A forked child must open its own.
pub struct spansink_reader(Mutex<Cursor>);

struct Cursor {
    reader: Reader,
    /// What is left of the last record.
    spans: VecDeque<ReadSpan>,
    json: FlatJson,
}

/// Opens a trace file of either format, or a directory of them. They may still be being written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_reader_open(
    path: *const c_char,
    reader: *mut *mut spansink_reader,
) -> *mut spansink_error {
    guard(|| {
        // SAFETY: the header's rules for pointers.
        let (path, reader) = unsafe { (text(path, "path")?, output(reader, "reader")?) };
        reader.write(give(spansink_reader(Mutex::new(Cursor {
            reader: Reader::open([path])?,
            spans: VecDeque::new(),
            json: FlatJson::default(),
        }))));
        Ok(())
    })
}

/// Gives the next span as the flat JSON object that `spansink spans` prints, or NULL at the end.
/// Free it with spansink_text_free.
///
/// After SPANSINK_ERROR_DAMAGED the next call reads on. Any other error ends the reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_reader_next_span(
    reader: Option<&spansink_reader>,
    span_json: *mut *mut c_char,
) -> *mut spansink_error {
    guard(|| {
        // SAFETY: the header's rules for pointers.
        let span_json = unsafe { output(span_json, "span_json") }?;
        let span = required(reader, "reader")?.0.lock().unwrap().next_span()?;
        span_json.write(span.map_or(ptr::null_mut(), give_text));
        Ok(())
    })
}

/// Like spansink_reader_next_span, but gives a whole record as a protobuf
/// `ExportTraceServiceRequest`, whatever the file's format. Free it with spansink_bytes_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_reader_next_request(
    reader: Option<&spansink_reader>,
    request: *mut *mut u8,
    length: *mut usize,
) -> *mut spansink_error {
    guard(|| {
        // SAFETY: the header's rules for pointers.
        let (request, length) = unsafe { (output(request, "request")?, output(length, "length")?) };
        let record = required(reader, "reader")?
            .0
            .lock()
            .unwrap()
            .next_record()?;
        let bytes = record.map(|record| record.request.encode_to_vec());
        give_list(bytes.unwrap_or_default(), request, length);
        Ok(())
    })
}

/// Frees a reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_reader_free(reader: *mut spansink_reader) {
    // SAFETY: `spansink_reader_open` gave the handle, and the caller gives it up.
    guard_quietly(|| drop(unsafe { take(reader) }));
}

/// Reads a file or directory whole, and gives a JSON object: `complete`, `problems`, and `traces`
/// with their calls, errors and token usage. Free it with spansink_text_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_summarize(
    path: *const c_char,
    summary_json: *mut *mut c_char,
) -> *mut spansink_error {
    guard(|| {
        // SAFETY: the header's rules for pointers.
        let (path, out) = unsafe { (text(path, "path")?, output(summary_json, "summary_json")?) };
        let run = spansink::read(path)?;
        let traces = Vec::from_iter(run.traces.iter().map(|trace| run.summary(trace)));
        let summary = json!({
            "complete": run.complete(),
            "problems": run.problems,
            "traces": traces,
        });
        out.write(give_text(summary.to_string()));
        Ok(())
    })
}

/// Frees text that the library gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_text_free(text: *mut c_char) {
    // SAFETY: the library made the text, and the caller gives it up.
    unsafe { free_text(text) }
}

/// Frees what spansink_reader_next_request gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_bytes_free(bytes: *mut u8, length: usize) {
    // SAFETY: the library made the bytes, and the caller gives them up.
    drop(unsafe { take_list(bytes, length) });
}

impl Cursor {
    fn next_record(&mut self) -> Outcome<Option<Record>> {
        for item in &mut self.reader {
            match item? {
                // It has no bytes, which would read as the end.
                Item::Record(record) if record.request.resource_spans.is_empty() => {}
                Item::Record(record) => return Ok(Some(record)),
                // An empty stream says that itself; the summary has it as a problem.
                Item::Problem(problem) if problem.kind == ProblemKind::NoSpans => {}
                Item::Problem(problem) => return Err(Failure::damaged(&problem)),
                Item::Skipped(_) => {}
            }
        }
        Ok(None)
    }

    fn next_span(&mut self) -> Outcome<Option<Vec<u8>>> {
        while self.spans.is_empty()
            && let Some(record) = self.next_record()?
        {
            self.spans.extend(record.into_spans());
        }
        Ok(self.spans.pop_front().map(|span| {
            let mut text = Vec::new();
            self.json.write(&mut text, &span);
            text
        }))
    }
}
