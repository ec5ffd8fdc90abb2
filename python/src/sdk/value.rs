//! Attribute values. No value, however odd, costs its span.

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyBytes, PyDict, PyFloat, PyInt, PyMapping, PySequence, PyString, PyTuple,
};
use spansink::MAX_INPUT_BYTES;
use spansink::otlp::{AnyValue, ArrayValue, KeyValue, KeyValueList, Value};

use crate::text::utf8;

/// Deeper than the SDK itself goes at Python's recursion limit, yet safe for any thread's stack.
const MAX_NESTING: usize = 1000;

/// Converts the values of one span.
#[derive(Default)]
pub struct Values {
    /// At least this many bytes have been copied.
    bytes: usize,
    /// The addresses of the containers around the value at hand.
    enclosing: Vec<usize>,
}

impl Values {
    /// The items of a mapping, or none for `None`.
    pub fn pairs(&mut self, mapping: &Bound<'_, PyAny>) -> PyResult<Vec<KeyValue>> {
        if mapping.is_none() {
            return Ok(Vec::new());
        }
        // A snapshot, since a value's `__str__` lets other code run.
        let snapshot = match mapping.cast_exact::<PyDict>() {
            Ok(dict) => dict.copy()?,
            Err(_) => PyDict::from_sequence(&mapping.call_method0("items")?)?,
        };
        let mut pairs = Vec::with_capacity(snapshot.len());
        for (key, value) in snapshot {
            pairs.push(KeyValue {
                key: self.text(&key)?,
                value: Some(self.any(&value)?),
                ..KeyValue::default()
            });
        }
        Ok(pairs)
    }

    /// Any object as text, and `None` as none.
    pub fn text(&mut self, object: &Bound<'_, PyAny>) -> PyResult<String> {
        if object.is_none() {
            return Ok(String::new());
        }
        if let Ok(text) = object.cast::<PyString>() {
            return self.string(text);
        }
        match if_sensible(object.py(), object.str())? {
            Some(text) => self.string(&text),
            None => Ok(format!("<unprintable {}>", object.get_type().name()?)),
        }
    }

    fn any(&mut self, object: &Bound<'_, PyAny>) -> PyResult<AnyValue> {
        let value = if let Ok(text) = object.cast::<PyString>() {
            Value::StringValue(self.string(text)?)
        } else if let Ok(flag) = object.cast_exact::<PyBool>() {
            Value::BoolValue(flag.is_true())
        } else if object.is_instance_of::<PyInt>() {
            match object.extract() {
                Ok(number) => Value::IntValue(number),
                Err(_) => Value::StringValue(self.digits(object)?),
            }
        } else if let Ok(number) = object.cast::<PyFloat>() {
            Value::DoubleValue(number.value())
        } else if object.is_none() {
            return Ok(AnyValue::default());
        } else if let Ok(bytes) = object.cast::<PyBytes>() {
            self.count(bytes.as_bytes().len())?;
            Value::BytesValue(bytes.as_bytes().into())
        } else {
            self.container(object)?
        };
        Ok(AnyValue { value: Some(value) })
    }

    fn container(&mut self, object: &Bound<'_, PyAny>) -> PyResult<Value> {
        let address = object.as_ptr().addr();
        if self.enclosing.contains(&address) {
            return Ok(Value::StringValue("<cycle>".into()));
        }
        if self.enclosing.len() == MAX_NESTING {
            return Ok(Value::StringValue("<too deep>".into()));
        }
        self.enclosing.push(address);
        let value = if object.is_instance_of::<PyTuple>() || object.is_instance_of::<PySequence>() {
            let mut values = Vec::new();
            for item in object.try_iter()? {
                self.count(2)?;
                values.push(self.any(&item?)?);
            }
            Value::ArrayValue(ArrayValue { values })
        } else if object.is_instance_of::<PyMapping>() {
            let values = self.pairs(object)?;
            Value::KvlistValue(KeyValueList { values })
        } else {
            Value::StringValue(self.text(object)?)
        };
        self.enclosing.pop();
        Ok(value)
    }

    fn string(&mut self, text: &Bound<'_, PyString>) -> PyResult<String> {
        self.count(text.len()?)?;
        Ok(utf8(text)?.into_owned())
    }

    /// `str` refuses integers of thousands of digits, and a subclass may print something else.
    fn digits(&mut self, number: &Bound<'_, PyAny>) -> PyResult<String> {
        let decimal = number.py().import("decimal")?;
        self.text(&decimal.call_method1("Decimal", (number,))?)
    }

    /// Stops before copying what the core would refuse.
    fn count(&mut self, bytes: usize) -> PyResult<()> {
        self.bytes += bytes;
        if self.bytes > MAX_INPUT_BYTES {
            let limit = MAX_INPUT_BYTES >> 20;
            let message = format!("it is larger than the limit of {limit} MiB");
            return Err(PyValueError::new_err(message));
        }
        Ok(())
    }
}

/// Gives `None` for an ordinary exception, but lets `KeyboardInterrupt` and its kind through.
pub fn if_sensible<T>(py: Python<'_>, outcome: PyResult<T>) -> PyResult<Option<T>> {
    match outcome {
        Err(error) if error.is_instance_of::<PyException>(py) => Ok(None),
        outcome => outcome.map(Some),
    }
}
