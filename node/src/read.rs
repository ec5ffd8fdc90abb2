//! Reads trace files off the event loop, in the order in which `lib/read.js` unpacks them.

use std::panic::catch_unwind;
use std::sync::Arc;
use std::vec;

use napi::bindgen_prelude::{AsyncTask, Float64Array, Utf16String};
use napi::{Env, Task};
use napi_derive::napi;
use serde_json::json;
use spansink::otlp::Origin;
use spansink::read::{ReadSpan, Reader, Run, hex};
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
    let traces: Vec<_> = (run.traces.iter())
        .map(|trace| run.summary(trace))
        .collect();
    pages.json(&json!({
        "spans": run.spans.len(),
        "traces": traces.len(),
        "problems": run.problems.len(),
        "complete": run.complete(),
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
        pages.list(&node.children, |pages, child| pages.index(*child));
        previous = Some(read);
    }
    for trace in &traces {
        pages.item();
        pages.json(&json!(trace));
    }
    for problem in &run.problems {
        pages.item();
        pages.json(&json!(problem));
    }
    pages.finish()
}

fn origin(pages: &mut Pages, read: &ReadSpan) {
    let Origin { scope, .. } = &*read.origin;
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
