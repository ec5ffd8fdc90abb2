//! Options, which arrive as one JSON object.

use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use spansink::{OpenTelemetryConfig, OptionSet, Spelling};

use crate::error::raise;

/// One validated destination.
#[pyclass(frozen, eq, module = "spansink._native")]
#[derive(PartialEq)]
pub struct Config(pub OpenTelemetryConfig);

#[pymethods]
impl Config {
    #[new]
    fn new(kind: &str, options: &str) -> PyResult<Self> {
        OpenTelemetryConfig::from_json_as(options, Spelling::SnakeCase, option_set(kind)?)
            .map(Self)
            .map_err(raise)
    }

    /// The destination, with its credentials hidden.
    fn __repr__(&self) -> String {
        format!("{:?}", self.0.destination())
    }
}

#[pyfunction]
pub fn read_plugins_toml(py: Python<'_>, path: PathBuf) -> PyResult<Vec<Config>> {
    let configs = py.detach(|| OpenTelemetryConfig::from_plugins_toml(path));
    Ok(configs.map_err(raise)?.into_iter().map(Config).collect())
}

#[pyfunction]
pub fn option_schema(kind: &str) -> PyResult<String> {
    Ok(option_set(kind)?.schema().to_string())
}

fn option_set(kind: &str) -> PyResult<OptionSet> {
    match kind {
        "file_sink" => Ok(OptionSet::FileSink),
        "endpoint" => Ok(OptionSet::Endpoint),
        "file_settings" => Ok(OptionSet::FileSettings),
        _ => Err(PyValueError::new_err(format!("no option set {kind:?}"))),
    }
}
