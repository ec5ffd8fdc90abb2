//! The core's errors as the exceptions of `spansink._errors`.

use pyo3::{PyErr, import_exception};
use spansink::{Error, ErrorKind};

import_exception!(spansink._errors, ClosedError);
import_exception!(spansink._errors, ConfigError);
import_exception!(spansink._errors, InputError);
import_exception!(spansink._errors, IoError);
import_exception!(spansink._errors, LockedError);
import_exception!(spansink._errors, LostError);

pub fn raise(error: Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Closed => ClosedError::new_err(message),
        ErrorKind::Config => ConfigError::new_err(message),
        ErrorKind::Input => InputError::new_err(message),
        ErrorKind::Io => IoError::new_err(message),
        ErrorKind::Locked => LockedError::new_err(message),
        ErrorKind::Lost => LostError::new_err(message),
    }
}
