//! The core's errors as JavaScript's.

use napi::{Env, JsError};
use spansink::{Error, ErrorKind};

/// Thrown as an `Error` whose `code` is the status.
pub type Result<T> = napi::Result<T, &'static str>;

pub fn thrown(error: Error) -> napi::Error<&'static str> {
    let code = match error.kind() {
        ErrorKind::Config => "ERR_SPANSINK_CONFIG",
        ErrorKind::Input => "ERR_SPANSINK_INPUT",
        ErrorKind::Io => "ERR_SPANSINK_IO",
        ErrorKind::Locked => "ERR_SPANSINK_LOCKED",
        ErrorKind::Lost => "ERR_SPANSINK_LOST",
        ErrorKind::Closed => "ERR_SPANSINK_CLOSED",
    };
    napi::Error::new(code, error)
}

/// The same for a promise. A task's error keeps its code only as a ready-made object.
pub fn rejection(env: Env, error: Error) -> napi::Error {
    JsError::from(thrown(error)).into_unknown(env).into()
}
