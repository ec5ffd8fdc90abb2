//! A scope's status, and the error that it takes over from its children.

use super::event::Event;
use crate::otlp::{Status, StatusCode};

/// The error type when nobody named one.
pub const OTHER: &str = "_OTHER";

#[derive(Clone, Default)]
pub struct Failure {
    pub error_type: Option<String>,
    pub exception_type: Option<String>,
}

impl Failure {
    /// Why the scope failed, if it did. What its end leaves unsaid comes from its children.
    pub fn of(end: &Event, of_children: Self) -> Option<Self> {
        if end.metadata.str("otel.status_code") != Some("ERROR") {
            return None;
        }
        let stated = |name| end.metadata.str(name).map(String::from);
        let error_type = stated("error.type").or(of_children.error_type);
        Some(Self {
            error_type: error_type.or_else(|| Some(OTHER.into())),
            exception_type: stated("exception.type").or(of_children.exception_type),
        })
    }

    /// The first child to name each type decides it.
    pub fn offer(&mut self, child: Self) {
        self.error_type = self.error_type.take().or(child.error_type);
        self.exception_type = self.exception_type.take().or(child.exception_type);
    }
}

pub fn status(end: &Event) -> Status {
    let (code, message) = match end.metadata.str("otel.status_code") {
        Some("OK") => (StatusCode::Ok, None),
        Some("ERROR") => (
            StatusCode::Error,
            end.metadata.str("otel.status_description"),
        ),
        _ => (StatusCode::Unset, None),
    };
    Status {
        code: code.into(),
        message: message.unwrap_or_default().into(),
    }
}
