//! `spansink._native`: converts values and errors between Python and the core.

mod config;
mod error;
mod exit;
mod read;
mod sdk;
mod sink;
mod text;
mod wait;

/// A span is many small allocations that another thread frees, at which the C library is slower.
/// It holds its locks across a fork, so a child can go on allocating.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule(gil_used = true)]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::config::{Config, option_schema, read_plugins_toml};
    #[pymodule_export]
    use crate::exit::call_in_thread;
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
        crate::exit::install(module.py())
    }

    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| spansink_cli::main(arguments))
    }
}
