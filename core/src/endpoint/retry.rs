//! Repeats a request for as long as OTLP and the timeout allow.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::answer::{Answer, Failure, Fault};
use super::client::Client;
use crate::format::MAX_RECORD_BYTES;

/// A server that asks for a slower pace is up, so it is waited for this many timeouts.
const TIMEOUTS_WHILE_THROTTLED: u32 = 10;

pub(super) fn send(client: &Client, request: &[u8]) -> Answer {
    let (started, timeout) = (Instant::now(), client.timeout);
    let mut backoff = Backoff::up_to(timeout / 8);
    let mut deadline = started + timeout;
    let mut allowed = timeout;
    loop {
        let mut failure = match client.send(request, allowed) {
            Err(failure) if !failure.is_final() => failure,
            answer => return answer,
        };
        if backoff.has_waited() && hung_up_on_size(client, request, &failure, deadline) {
            failure.fault = Fault::TooLarge;
            return Err(failure);
        }
        let is_throttled = failure.fault == Fault::Throttled;
        if is_throttled {
            deadline = started + timeout * TIMEOUTS_WHILE_THROTTLED;
        }
        let pause = backoff.next_pause().max(failure.delay);
        // An attempt with almost no time left would only hide the cause behind a timeout.
        let Some(left) = deadline
            .checked_duration_since(Instant::now() + pause)
            .filter(|left| *left > timeout / 16)
        else {
            return Err(failure);
        };
        sleep(pause);
        if is_throttled {
            // Should the server go down now, it is waited for only as long as any other.
            deadline = Instant::now() + timeout;
        }
        // A server that answers may be slow each time, and is given its whole timeout again.
        let has_answered = matches!(failure.fault, Fault::Throttled | Fault::Unavailable);
        allowed = if has_answered {
            timeout
        } else {
            left.min(timeout)
        };
    }
}

/// A server may hang up on an upload past its limit, and its answer is then never read.
fn hung_up_on_size(client: &Client, request: &[u8], failure: &Failure, deadline: Instant) -> bool {
    failure.fault == Fault::Disconnected
        && request.len() > MAX_RECORD_BYTES
        && client
            .probe(deadline.saturating_duration_since(Instant::now()))
            .is_ok()
}

/// Pauses that double, with jitter so that many clients do not return at once.
pub(super) struct Backoff {
    pauses: u32,
    longest: Duration,
}

impl Backoff {
    const FIRST: Duration = Duration::from_millis(20);

    pub fn up_to(longest: Duration) -> Self {
        Self { pauses: 0, longest }
    }

    pub fn next_pause(&mut self) -> Duration {
        let pause = Self::FIRST * 2_u32.saturating_pow(self.pauses);
        self.pauses = self.pauses.saturating_add(1);
        pause.min(self.longest).mul_f64(0.5 + fastrand::f64() / 2.0)
    }

    fn has_waited(&self) -> bool {
        self.pauses > 0
    }
}
