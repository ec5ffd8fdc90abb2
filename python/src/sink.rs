//! A handle to a sink. Every wait happens without the GIL.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use spansink::{Error, ErrorKind};

use crate::config::Config;
use crate::error::raise;
use crate::exit::CallingPython;
use crate::sdk::{self, Origins};
use crate::text::utf8;
use crate::wait::wait;

type Stats = (String, u64, u64, u64, Option<String>);

#[pyclass(frozen, module = "spansink._native")]
pub struct Sink {
    /// `None` only while being dropped.
    sink: Option<spansink::Sink>,
    origins: Origins,
}

#[pymethods]
impl Sink {
    #[new]
    fn open(py: Python<'_>, configs: Vec<Bound<'_, Config>>, as_child: bool) -> PyResult<Self> {
        let configs: Vec<_> = configs.iter().map(|it| it.get().0.clone()).collect();
        let sink = py.detach(|| match as_child {
            true => spansink::Sink::open_in_child(configs),
            false => spansink::Sink::open(configs),
        });
        sink.map(Self::holding).map_err(raise)
    }

    fn another_handle(&self) -> Self {
        Self::holding(self.sink().clone())
    }

    /// Queues a span. If it is lost, the next flush says so.
    fn push(&self, span: &Bound<'_, PyAny>) -> PyResult<()> {
        let mut interrupt = None;
        self.queue(span, &mut interrupt);
        interrupt.map_or(Ok(()), Err)
    }

    /// Queues spans and waits until they, and all before them, are durable.
    fn export(&self, py: Python<'_>, spans: Vec<Bound<'_, PyAny>>) -> PyResult<()> {
        // A forked child opens and syncs its own files at first use.
        self.paths(py);
        let mut interrupt = None;
        let export = self.sink().start_export();
        for span in &spans {
            self.queue(span, &mut interrupt);
        }
        let flush = export.finish();
        interrupt.map_or_else(|| wait(py, flush, None), Err)
    }

    fn emit(&self, py: Python<'_>, event: &Bound<'_, PyAny>) -> PyResult<()> {
        let event = bytes_of(event)?;
        py.detach(|| self.sink().emit(event)).map_err(raise)
    }

    fn count_lost(&self, py: Python<'_>, cause: String) {
        py.detach(|| self.sink().count_lost(&Error::new(ErrorKind::Input, cause)));
    }

    fn write(&self, py: Python<'_>, request: &Bound<'_, PyAny>) -> PyResult<()> {
        let request = bytes_of(request)?;
        py.detach(|| self.sink().write(&request)).map_err(raise)
    }

    fn flush(&self, py: Python<'_>, timeout_millis: Option<f64>) -> PyResult<()> {
        wait(py, py.detach(|| self.sink().start_flush()), timeout_millis)
    }

    fn shutdown(&self, py: Python<'_>, timeout_millis: Option<f64>) -> PyResult<()> {
        wait(
            py,
            py.detach(|| self.sink().start_shutdown()),
            timeout_millis,
        )
    }

    /// Shuts the sink down if this is its only handle, and otherwise flushes it.
    fn release(&self, py: Python<'_>) -> PyResult<()> {
        wait(py, py.detach(|| self.sink().start_release()), None)
    }

    fn stats(&self, py: Python<'_>) -> Vec<Stats> {
        let stats = py.detach(|| self.sink().stats()).into_iter();
        stats
            .map(|it| {
                (
                    it.destination,
                    it.accepted,
                    it.delivered,
                    it.lost,
                    it.first_cause,
                )
            })
            .collect()
    }

    fn paths(&self, py: Python<'_>) -> Vec<OsString> {
        let paths = py.detach(|| self.sink().paths());
        paths.into_iter().map(PathBuf::into_os_string).collect()
    }
}

impl Sink {
    fn holding(sink: spansink::Sink) -> Self {
        Self {
            sink: Some(sink),
            origins: Origins::default(),
        }
    }

    fn sink(&self) -> &spansink::Sink {
        self.sink.as_ref().expect("the sink is there until drop")
    }

    /// The core counts every failure as a lost span.
    fn queue(&self, span: &Bound<'_, PyAny>, interrupt: &mut Option<PyErr>) {
        let _calling = CallingPython::begin(span.py());
        let sink = self.sink();
        match sdk::convert(span, &self.origins, interrupt) {
            Ok((origin, converted)) => {
                if let Ok(Some(converted)) = sink.try_push(&origin, converted) {
                    let _ = span.py().detach(|| sink.push(&origin, converted));
                }
            }
            Err(cause) => {
                let name = span.getattr("name").and_then(|name| name.extract());
                let name: String = name.unwrap_or_default();
                let name: String = name.chars().take(80).collect();
                let message = format!("cannot convert span {name:?}: {cause}");
                sink.count_lost(&Error::new(ErrorKind::Input, message));
            }
        }
    }
}

impl Drop for Sink {
    /// The last handle waits for the disk.
    fn drop(&mut self) {
        let sink = self.sink.take();
        Python::try_attach(|py| py.detach(|| drop(sink)));
    }
}

fn bytes_of<'a>(data: &'a Bound<'_, PyAny>) -> PyResult<Cow<'a, [u8]>> {
    let Ok(text) = data.cast::<PyString>() else {
        return Ok(data.cast::<PyBytes>()?.as_bytes().into());
    };
    Ok(match utf8(text)? {
        Cow::Borrowed(text) => text.as_bytes().into(),
        Cow::Owned(text) => text.into_bytes().into(),
    })
}
