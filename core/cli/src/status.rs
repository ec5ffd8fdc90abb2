//! Exit statuses, and the one place where a command's error is printed.

use std::io;

use spansink::ErrorKind;

use crate::terminal;

/// An exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(pub u8);

impl Status {
    pub const FINE: Self = Self(0);
    /// Problems were found, or spans were not delivered.
    pub const PROBLEMS: Self = Self(1);
    /// The input or the arguments cannot be used.
    pub const UNUSABLE: Self = Self(2);

    /// This status if `condition` holds, else [`Self::FINE`].
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::FINE }
    }

    /// Prints the error that ended a command. A reader that stopped listening is no error.
    pub fn report(error: anyhow::Error) -> Self {
        if error.downcast_ref().is_some_and(is_closed_pipe) {
            return Self::FINE;
        }
        terminal::error(format_args!("{error:#}"));
        match error.downcast_ref().map(spansink::Error::kind) {
            Some(ErrorKind::Lost) => Self::PROBLEMS,
            _ => Self::UNUSABLE,
        }
    }
}

pub fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}
