//! `spansink._native`: converts values and errors between Python and the core.

mod config;
mod error;
mod exit;
mod read;
mod sdk;
mod sink;
mod text;

#[pyo3::pymodule(gil_used = true)]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    use crate::exit::{self, CallingPython};

    #[pymodule_export]
    use crate::config::{Config, option_schema, read_plugins_toml};
    #[pymodule_export]
    use crate::read::{Records, Run, Span};
    #[pymodule_export]
    use crate::sdk::try_direct_access;
    #[pymodule_export]
    use crate::sink::Sink;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        exit::install(module.py())
    }

    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| spansink_cli::main(arguments))
    }

    /// Unlike `threading`, this also works while `atexit` handlers run.
    #[pyfunction]
    fn call_in_thread(work: Py<PyAny>) -> PyResult<()> {
        std::thread::Builder::new().spawn(move || {
            Python::try_attach(|py| {
                let _calling = CallingPython::begin(py);
                if let Err(error) = work.call0(py) {
                    error.write_unraisable(py, None);
                }
            })
        })?;
        Ok(())
    }
}
