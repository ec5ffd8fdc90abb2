//! OTLP values as Python's own.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList};
use spansink::otlp::{AnyValue, KeyValue, Value};

use crate::text::python_str;

pub fn dict<'py>(py: Python<'py>, pairs: &[KeyValue]) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    for pair in pairs {
        dict.set_item(&pair.key, object(py, pair.value.as_ref())?)?;
    }
    Ok(dict)
}

fn object<'py>(py: Python<'py>, any: Option<&AnyValue>) -> PyResult<Bound<'py, PyAny>> {
    match any.and_then(|any| any.value.as_ref()) {
        Some(Value::StringValue(text)) => python_str(py, text),
        Some(Value::BoolValue(flag)) => flag.into_bound_py_any(py),
        Some(Value::IntValue(number)) => number.into_bound_py_any(py),
        Some(Value::DoubleValue(number)) => number.into_bound_py_any(py),
        Some(Value::BytesValue(bytes)) => Ok(PyBytes::new(py, bytes).into_any()),
        Some(Value::ArrayValue(array)) => {
            let list = PyList::empty(py);
            for item in &array.values {
                list.append(object(py, Some(item))?)?;
            }
            Ok(list.into_any())
        }
        Some(Value::KvlistValue(map)) => Ok(dict(py, &map.values)?.into_any()),
        Some(Value::StringValueStrindex(_)) | None => Ok(py.None().into_bound(py)),
    }
}
