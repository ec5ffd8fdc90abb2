//! Errors as a code together with a message, and the barrier that panics stop at.

use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use spansink::read::Problem;
use spansink::{Error, ErrorKind};

use crate::pointer::{free_text, give, give_text, take};

/// What kind of failure an error is. The numbers never change.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum spansink_code {
    /// An option is wrong or does not apply.
    SPANSINK_ERROR_CONFIG = 1,
    /// A request, event or trace file is malformed or past a limit.
    SPANSINK_ERROR_INPUT = 2,
    /// A file or endpoint could not be used.
    SPANSINK_ERROR_IO = 3,
    /// Another writer holds the file.
    SPANSINK_ERROR_LOCKED = 4,
    /// Spans were accepted but not delivered.
    SPANSINK_ERROR_LOST = 5,
    /// The sink was already closed.
    SPANSINK_ERROR_CLOSED = 6,
    /// A file has a torn tail or a damaged record. Reading can go on.
    SPANSINK_ERROR_DAMAGED = 7,
    /// An argument is NULL, not UTF-8 or out of range.
    SPANSINK_ERROR_ARGUMENT = 8,
    /// A fault in spansink itself.
    SPANSINK_ERROR_PANIC = 9,
}

/// A failure.
#[repr(C)]
pub struct spansink_error {
    pub code: spansink_code,
    /// Names the cause and place.
    pub message: *const c_char,
}

/// Frees an error and its message.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_error_free(error: *mut spansink_error) {
    // SAFETY: `guard` made the error and its message, and the caller gives them up.
    unsafe { take(error).inspect(|error| free_text(error.message)) };
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

pub(crate) struct Failure(spansink_code, String);

impl Failure {
    pub fn argument(name: &str, fault: &str) -> Self {
        let message = format!("the argument `{name}` {fault}");
        Self(spansink_code::SPANSINK_ERROR_ARGUMENT, message)
    }

    pub fn damaged(problem: &Problem) -> Self {
        Self(spansink_code::SPANSINK_ERROR_DAMAGED, problem.to_string())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        use spansink_code::*;
        let code = match error.kind() {
            ErrorKind::Config => SPANSINK_ERROR_CONFIG,
            ErrorKind::Input => SPANSINK_ERROR_INPUT,
            ErrorKind::Io => SPANSINK_ERROR_IO,
            ErrorKind::Locked => SPANSINK_ERROR_LOCKED,
            ErrorKind::Lost => SPANSINK_ERROR_LOST,
            ErrorKind::Closed => SPANSINK_ERROR_CLOSED,
        };
        Self(code, error.to_string())
    }
}

/// Runs the body of an exported function.
pub(crate) fn guard(work: impl FnOnce() -> Outcome) -> *mut spansink_error {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str);
        let cause = cause.or(panic.downcast_ref().copied()).unwrap_or("?");
        let message = format!("internal error: spansink panicked: {cause}");
        Err(Failure(spansink_code::SPANSINK_ERROR_PANIC, message))
    });
    match outcome {
        Ok(()) => ptr::null_mut(),
        Err(Failure(code, message)) => give(spansink_error {
            code,
            message: give_text(message),
        }),
    }
}

/// Runs the body of an exported function that cannot fail.
pub(crate) fn guard_quietly(work: impl FnOnce()) {
    let _ = catch_unwind(AssertUnwindSafe(work));
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    #[test]
    fn a_panic_becomes_an_error_with_its_message() {
        let error = guard(|| panic!("a NUL \0 and {}", 7 * std::hint::black_box(6)));
        // SAFETY: a failed `guard` gives a valid error, which is freed once.
        unsafe {
            assert_eq!((*error).code, spansink_code::SPANSINK_ERROR_PANIC);
            assert_eq!(
                CStr::from_ptr((*error).message).to_str().unwrap(),
                "internal error: spansink panicked: a NUL \u{fffd} and 42"
            );
            spansink_error_free(error);
        }
    }
}
