//! Trace files read back. Spans become Python objects lazily; the rest crosses as JSON.

mod span;
mod value;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use pyo3::prelude::*;
use serde::Serialize;
use spansink::read::{Item, Query, Reader};

pub use self::span::Span;
use crate::error::raise;
use crate::sdk::Values;
use crate::wait::SIGNAL_INTERVAL;

#[pyclass(frozen, module = "spansink._native")]
pub struct Run(Arc<spansink::Run>);

#[pymethods]
impl Run {
    #[new]
    fn read(py: Python<'_>, paths: Vec<PathBuf>) -> PyResult<Self> {
        let mut signals = Ok(());
        let run = py.detach(|| {
            let mut checked = Instant::now();
            spansink::Run::collect(Reader::open(paths)?.take_while(|_| {
                if checked.elapsed() > SIGNAL_INTERVAL {
                    signals = Python::attach(|py| py.check_signals());
                    checked = Instant::now();
                }
                signals.is_ok()
            }))
        });
        signals?;
        Ok(Self(Arc::new(run.map_err(raise)?)))
    }

    fn spans(&self) -> Vec<Span> {
        let indexes = 0..self.0.spans.len();
        indexes.map(|index| Span::in_run(&self.0, index)).collect()
    }

    fn trace_count(&self) -> usize {
        self.0.traces.len()
    }

    fn trace(&self, trace: usize) -> (&str, &[usize], &[usize], u64, u64) {
        let trace = &self.0.traces[trace];
        let (start, end) = (trace.start_time_unix_nano, trace.end_time_unix_nano);
        (&trace.trace_id, &trace.roots, &trace.spans, start, end)
    }

    fn summary_json(&self, py: Python<'_>, trace: usize) -> String {
        py.detach(|| json(&self.0.summary(&self.0.traces[trace])))
    }

    fn problems_json(&self) -> Vec<(String, String)> {
        self.0.problems.iter().map(described).collect()
    }

    fn skipped(&self) -> (u64, &[PathBuf]) {
        (self.0.skipped_records, &self.0.skipped_files)
    }

    fn find(
        &self,
        trace: Option<usize>,
        name: Option<String>,
        attributes: &Bound<'_, PyAny>,
        error: Option<bool>,
    ) -> PyResult<Vec<usize>> {
        let pairs = Values::default().pairs(attributes)?.into_iter();
        let query = Query {
            name,
            attributes: pairs
                .map(|pair| (pair.key, pair.value.and_then(|any| any.value)))
                .collect(),
            error,
        };
        Ok(self.0.find(trace.map(|at| &self.0.traces[at]), &query))
    }
}

/// Each step gives the spans of one record, or one problem.
#[pyclass(frozen, module = "spansink._native")]
pub struct Records(Mutex<Reader<Vec<Span>>>);

#[derive(IntoPyObject)]
enum Step {
    Spans(Vec<Span>),
    Problem((String, String)),
}

#[pymethods]
impl Records {
    #[new]
    fn open(py: Python<'_>, paths: Vec<PathBuf>) -> PyResult<Self> {
        let reader = py.detach(|| Reader::open(paths)).map_err(raise)?;
        let reader = reader.map_records(|record| record.into_spans().map(Span::alone).collect());
        Ok(Self(Mutex::new(reader)))
    }

    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<Option<Step>> {
        let item = py.detach(|| self.0.lock().unwrap_or_else(PoisonError::into_inner).next());
        Ok(item.transpose().map_err(raise)?.map(|item| match item {
            Item::Record(spans) => Step::Spans(spans),
            Item::Problem(problem) => Step::Problem(described(&problem)),
            Item::Skipped(_) => Step::Spans(Vec::new()),
        }))
    }
}

/// A problem as JSON and as a sentence.
fn described(problem: &spansink::read::Problem) -> (String, String) {
    (json(problem), problem.to_string())
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the core's types have string keys")
}
