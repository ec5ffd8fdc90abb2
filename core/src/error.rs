//! The one error type. Bindings map its kind and pass its message on.

use std::path::Path;
use std::{fmt, io};

/// The result of a spansink operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What a caller can do about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// An option is wrong or does not apply.
    Config,
    /// A request, event or trace file is malformed or past a limit.
    Input,
    /// A file or endpoint could not be used.
    Io,
    /// Another writer holds the file.
    Locked,
    /// Spans were accepted but not delivered.
    Lost,
    /// The sink or exporter was already shut down.
    Closed,
}

/// A failure, with a message that names its cause and place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// An error of the given kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, message }
    }

    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The same error, with `place` in front of its message.
    pub fn at(self, place: impl fmt::Display) -> Self {
        Self::new(self.kind, format!("{place}: {}", self.message))
    }

    pub(crate) fn io(action: &str, path: &Path, cause: impl Into<io::Error>) -> Self {
        let message = format!("cannot {action} {path:?}: {}", cause.into());
        Self::new(ErrorKind::Io, message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
