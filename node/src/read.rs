//! Reads trace files off the event loop, in the order in which `lib/read.js` unpacks them.

use std::panic::catch_unwind;
use std::sync::Arc;
use std::vec;

use napi::bindgen_prelude::{AsyncTask, Float64Array, Utf16String};
use napi::{Env, Task};
use napi_derive::napi;
use serde_json::json;
use spansink::read::{ReadSpan, Reader, Run, TraceSummary, Usage, hex};
use spansink::{Error, ErrorKind};

use crate::error::rejection;
use crate::page::{Page, Pages};

#[napi(catch_unwind)]
pub fn read(paths: Vec<String>) -> AsyncTask<Read> {
    AsyncTask::new(Read(paths))
}

pub struct Read(Vec<String>);

impl Task for Read {
    type Output = spansink::Result<Vec<Page>>;
    type JsValue = PackedRun;

    fn compute(&mut self) -> napi::Result<Self::Output> {
        let read = || Run::collect(Reader::open(&self.0)?).map(pack);
        let panicked = |_| {
            Err(Error::new(
                ErrorKind::Io,
                "internal error: spansink panicked",
            ))
        };
        Ok(catch_unwind(read).unwrap_or_else(panicked))
    }

    fn resolve(&mut self, env: Env, pages: Self::Output) -> napi::Result<PackedRun> {
        let pages = pages.map_err(|error| rejection(env, error))?;
        Ok(PackedRun(pages.into_iter()))
    }
}

#[napi]
pub struct PackedRun(vec::IntoIter<Page>);

#[napi]
impl PackedRun {
    #[napi(catch_unwind)]
    pub fn next_page(&mut self) -> Option<(Float64Array, Utf16String)> {
        let Page { numbers, text } = self.0.next()?;
        Some((numbers.into(), text.into()))
    }
}

fn pack(run: Run) -> Vec<Page> {
    let mut pages = Pages::default();
    let skipped_files = run.skipped_files.iter().map(|path| path.to_string_lossy());
    pages.json(&json!({
        "spans": run.spans.len(),
        "traces": run.traces.len(),
        "problems": run.problems.len(),
        "complete": run.complete(),
        "skipped_records": run.skipped_records,
        "skipped_files": skipped_files.collect::<Vec<_>>(),
    }));
    let mut previous: Option<&ReadSpan> = None;
    for (read, node) in run.spans.iter().zip(&run.nodes) {
        pages.item();
        let is_new = previous.is_none_or(|previous| !Arc::ptr_eq(&previous.origin, &read.origin));
        pages.number(is_new);
        if is_new {
            origin(&mut pages, read);
        }
        span(&mut pages, read);
        pages.index(node.depth);
        pages.indexes(&node.children);
        previous = Some(read);
    }
    for each in &run.traces {
        pages.item();
        trace(&mut pages, &run.summary(each));
    }
    for problem in &run.problems {
        pages.item();
        pages.json(&json!(problem));
    }
    pages.finish()
}

fn origin(pages: &mut Pages, read: &ReadSpan) {
    let scope = &read.origin.scope;
    pages.symbol(&read.place.path.to_string_lossy());
    pages.json(&json!(read.service_name()));
    pages.attributes(read.resource());
    pages.symbol(scope.as_ref().map_or("", |scope| &scope.name));
    pages.symbol(scope.as_ref().map_or("", |scope| &scope.version));
    pages.attributes(scope.as_ref().map_or(&[], |scope| &scope.attributes));
}

fn span(pages: &mut Pages, read: &ReadSpan) {
    let span = &read.span;
    pages.string(&hex(&span.trace_id));
    pages.string(&hex(&span.span_id));
    pages.string(&hex(read.parent_id().unwrap_or_default()));
    pages.symbol(&span.name);
    pages.symbol(read.kind());
    pages.time(span.start_time_unix_nano);
    pages.time(span.end_time_unix_nano);
    pages.time(read.duration_nano());
    pages.symbol(read.status());
    pages.string(read.status_message());
    pages.attributes(&span.attributes);
    pages.list(&span.events, |pages, event| {
        pages.symbol(&event.name);
        pages.time(event.time_unix_nano);
        pages.attributes(&event.attributes);
    });
    pages.list(&span.links, |pages, link| {
        pages.string(&hex(&link.trace_id));
        pages.string(&hex(&link.span_id));
        pages.string(&link.trace_state);
        pages.attributes(&link.attributes);
    });
    pages.string(&span.trace_state);
    pages.number(span.flags);
    pages.number(span.dropped_attributes_count);
    pages.number(span.dropped_events_count);
    pages.number(span.dropped_links_count);
}

fn trace(pages: &mut Pages, summary: &TraceSummary) {
    let trace = summary.trace;
    pages.string(&trace.trace_id);
    pages.indexes(&trace.roots);
    pages.indexes(&trace.spans);
    pages.time(trace.start_time_unix_nano);
    pages.time(trace.end_time_unix_nano);
    pages.list(&summary.tool_calls, |pages, call| {
        pages.index(call.span);
        pages.symbol(&call.name);
        pages.json(&json!(call.call_id));
        pages.json(call.arguments.as_ref().unwrap_or_default());
        pages.json(call.result.as_ref().unwrap_or_default());
        pages.json(&json!(call.error));
    });
    pages.list(&summary.llm_calls, |pages, call| {
        pages.index(call.span);
        pages.json(&json!(call.model));
        usage(pages, &call.usage);
        pages.json(&json!(call.error));
    });
    pages.indexes(&summary.errors);
    usage(pages, &summary.usage);
}

fn usage(pages: &mut Pages, usage: &Usage) {
    pages.number(usage.input_tokens as f64);
    pages.number(usage.output_tokens as f64);
    pages.number(usage.total_tokens as f64);
    pages.number(usage.cache_read_tokens as f64);
    pages.number(usage.cache_write_tokens as f64);
}
