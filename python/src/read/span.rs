//! A span that was read. Its members are documented in `_native.pyi`.

use std::ptr;
use std::sync::Arc;

use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyType};
use spansink::Run;
use spansink::read::{FlatJson, Node, ReadSpan, hex};

use super::value::dict;
use crate::exit::CallingPython;

/// One span of a trace file.
#[pyclass(frozen, module = "spansink")]
pub struct Span {
    source: Source,
    attributes: PyOnceLock<Py<PyDict>>,
}

enum Source {
    InRun(Arc<Run>, usize),
    Alone(Box<ReadSpan>),
}

/// A class of `spansink._records`.
macro_rules! record {
    ($py:expr, $name:literal) => {{
        static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        CLASS.import($py, "spansink._records", $name)?
    }};
}

impl Span {
    pub(super) fn in_run(run: &Arc<Run>, index: usize) -> Self {
        Self::of(Source::InRun(run.clone(), index))
    }

    pub(super) fn alone(read: ReadSpan) -> Self {
        Self::of(Source::Alone(Box::new(read)))
    }

    fn of(source: Source) -> Self {
        let attributes = PyOnceLock::new();
        Self { source, attributes }
    }

    fn read(&self) -> &ReadSpan {
        match &self.source {
            Source::InRun(run, index) => &run.spans[*index],
            Source::Alone(read) => read,
        }
    }

    fn node(&self) -> PyResult<(&Arc<Run>, &Node)> {
        match &self.source {
            Source::InRun(run, index) => Ok((run, &run.nodes[*index])),
            Source::Alone(_) => Err(PyAttributeError::new_err(
                "a span from iter_spans has no place in a tree; use read",
            )),
        }
    }
}

#[pymethods]
impl Span {
    #[getter]
    fn trace_id(&self) -> String {
        hex(&self.read().span.trace_id)
    }

    #[getter]
    fn span_id(&self) -> String {
        hex(&self.read().span.span_id)
    }

    #[getter]
    fn parent_span_id(&self) -> Option<String> {
        self.read().parent_id().map(hex)
    }

    #[getter]
    fn name(&self) -> &str {
        &self.read().span.name
    }

    #[getter]
    fn kind(&self) -> &str {
        self.read().kind()
    }

    #[getter]
    fn start_time_unix_nano(&self) -> u64 {
        self.read().span.start_time_unix_nano
    }

    #[getter]
    fn end_time_unix_nano(&self) -> u64 {
        self.read().span.end_time_unix_nano
    }

    #[getter]
    fn duration_nano(&self) -> u64 {
        self.read().duration_nano()
    }

    #[getter]
    fn status(&self) -> &str {
        self.read().status()
    }

    #[getter]
    fn status_message(&self) -> &str {
        self.read().status_message()
    }

    #[getter]
    fn error(&self) -> Option<&str> {
        self.read().error()
    }

    #[getter]
    fn attributes(&self, py: Python<'_>) -> PyResult<Py<PyDict>> {
        // Not `get_or_init`, which gives the GIL up.
        if let Some(attributes) = self.attributes.get(py) {
            return Ok(attributes.clone_ref(py));
        }
        let attributes = dict(py, &self.read().span.attributes)?.unbind();
        let _ = self.attributes.set(py, attributes.clone_ref(py));
        Ok(attributes)
    }

    #[getter]
    fn events<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let _calling = CallingPython::begin(py);
        let class = record!(py, "Event");
        let events = self.read().span.events.iter();
        events
            .map(|it| class.call1((&it.name, it.time_unix_nano, dict(py, &it.attributes)?)))
            .collect()
    }

    #[getter]
    fn links<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let _calling = CallingPython::begin(py);
        let class = record!(py, "Link");
        let links = self.read().span.links.iter().map(|link| {
            let attributes = dict(py, &link.attributes)?;
            class.call1((
                hex(&link.trace_id),
                hex(&link.span_id),
                &link.trace_state,
                attributes,
            ))
        });
        links.collect()
    }

    #[getter]
    fn trace_state(&self) -> &str {
        &self.read().span.trace_state
    }

    #[getter]
    fn flags(&self) -> u32 {
        self.read().span.flags
    }

    #[getter]
    fn dropped_attributes_count(&self) -> u32 {
        self.read().span.dropped_attributes_count
    }

    #[getter]
    fn dropped_events_count(&self) -> u32 {
        self.read().span.dropped_events_count
    }

    #[getter]
    fn dropped_links_count(&self) -> u32 {
        self.read().span.dropped_links_count
    }

    #[getter]
    fn service_name(&self) -> Option<&str> {
        self.read().service_name()
    }

    #[getter]
    fn resource<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        dict(py, self.read().resource())
    }

    #[getter]
    fn scope<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let _calling = CallingPython::begin(py);
        let unnamed = Default::default();
        let scope = self.read().origin.scope.as_ref().unwrap_or(&unnamed);
        record!(py, "Scope").call1((&scope.name, &scope.version, dict(py, &scope.attributes)?))
    }

    #[getter]
    fn file<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let _calling = CallingPython::begin(py);
        (&*self.read().place.path).into_pyobject(py)
    }

    #[getter]
    fn parent(&self) -> PyResult<Option<Self>> {
        let (run, node) = self.node()?;
        Ok(node.parent.map(|index| Self::in_run(run, index)))
    }

    #[getter]
    fn children(&self) -> PyResult<Vec<Self>> {
        let (run, node) = self.node()?;
        let children = node.children.iter();
        Ok(children.map(|index| Self::in_run(run, *index)).collect())
    }

    #[getter]
    fn depth(&self) -> PyResult<usize> {
        Ok(self.node()?.1.depth)
    }

    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let _calling = CallingPython::begin(py);
        let mut text = Vec::new();
        FlatJson::default().write(&mut text, self.read());
        py.import("json")?.call_method1("loads", (&*text,))
    }

    fn __eq__(&self, other: &Self) -> bool {
        ptr::eq(self.read(), other.read())
    }

    fn __hash__(&self) -> usize {
        ptr::from_ref(self.read()).addr()
    }

    fn __repr__(&self) -> String {
        format!("<Span {:?} {}>", self.name(), self.span_id())
    }
}
