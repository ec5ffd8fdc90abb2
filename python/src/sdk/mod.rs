//! From the SDK's `ReadableSpan` to OTLP, as the SDK's own protobuf encoder does it.

mod origins;
mod span;
mod value;

use std::sync::{Arc, OnceLock};

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::PyType;
use spansink::otlp::{Origin, Span};

pub use self::origins::Origins;
use self::span::Access;
pub use self::value::Values;

/// The class whose private fields were seen to say the same as its properties.
static DIRECT_CLASS: OnceLock<Py<PyType>> = OnceLock::new();

/// Properties cost several times as much as the fields behind them. Those are private, so they are
/// used only if this SDK's `sample` converts to the same span either way.
#[pyfunction]
pub fn try_direct_access(sample: &Bound<'_, PyAny>) -> PyResult<bool> {
    let public = span::convert(sample, Access::Public, &Origins::default())?;
    let direct = span::convert(sample, Access::Direct, &Origins::default());
    let agree = direct.is_ok_and(|direct| direct == public);
    if agree {
        let _ = DIRECT_CLASS.set(sample.get_type().unbind());
    }
    Ok(agree)
}

/// Converts one span. A signal's exception, such as `KeyboardInterrupt`, is put in `interrupt` for
/// the caller to raise once the span is safe.
pub fn convert(
    span: &Bound<'_, PyAny>,
    origins: &Origins,
    interrupt: &mut Option<PyErr>,
) -> PyResult<(Arc<Origin>, Span)> {
    let py = span.py();
    let access = match DIRECT_CLASS.get() {
        Some(class) if span.is_exact_instance(class.bind(py)) => Access::Direct,
        _ => Access::Public,
    };
    // Direct access also fails where another processor has put something else in a field.
    span::convert(span, access, origins).or_else(|error| {
        if !error.is_instance_of::<PyException>(py) {
            *interrupt = Some(error);
        }
        span::convert(span, Access::Public, origins)
    })
}
