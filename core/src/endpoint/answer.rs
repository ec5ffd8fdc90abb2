//! What came of one request, in terms that both transports share.

use std::error::Error;
use std::io;
use std::time::Duration;

use crate::otlp::ExportTracePartialSuccess;

/// The most of a response that is read, as OTLP recommends.
pub(super) const MAX_RESPONSE_BYTES: usize = 4 << 20;

pub(super) type Answer = Result<ExportTracePartialSuccess, Failure>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fault {
    /// The server said no, and OTLP forbids asking again.
    Refused,
    /// The same, because of the request's size.
    TooLarge,
    /// The server works, and wants requests to come more slowly or says when to come back.
    Throttled,
    /// The server said that it cannot take requests now.
    Unavailable,
    /// Nothing listens on the port.
    NobodyThere,
    /// The connection failed or ended without an answer.
    Disconnected,
    TimedOut,
}

pub(super) struct Failure {
    pub fault: Fault,
    /// The rest of a sentence that begins with the endpoint's address.
    pub what: String,
    /// The server's own words.
    pub remark: String,
    /// How long the server asked to be left alone.
    pub delay: Duration,
}

impl Failure {
    pub fn new(fault: Fault, what: impl Into<String>) -> Self {
        Self {
            fault,
            what: what.into(),
            remark: String::new(),
            delay: Duration::ZERO,
        }
    }

    pub fn timed_out() -> Self {
        Self::new(Fault::TimedOut, "did not answer within the timeout")
    }

    /// Describes a broken connection by its innermost cause.
    pub fn disconnected(mut cause: &(dyn Error + 'static)) -> Self {
        while let Some(source) = cause.source() {
            cause = source;
        }
        let fault = match cause.downcast_ref().map(io::Error::kind) {
            Some(io::ErrorKind::ConnectionRefused) => Fault::NobodyThere,
            _ => Fault::Disconnected,
        };
        Self::new(fault, format!("cannot be reached: {cause}"))
    }

    pub fn is_final(&self) -> bool {
        matches!(self.fault, Fault::Refused | Fault::TooLarge)
    }
}

/// Only HTTP has a status for excess size, and the Collector does not use it: the words tell.
pub(super) fn speaks_of_size(remark: &str) -> bool {
    ["too large", "larger than max", "exceeds maximum size"]
        .iter()
        .any(|words| remark.contains(words))
}
