//! One request's way from its headers to its answer, and a tally of those that were turned away.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::anyhow;
use hyper::Request;
use hyper::body::{Body, Bytes, Incoming};
use hyper::http::request::Parts;
use spansink::otlp::ExportTracePartialSuccess;
use subtle::ConstantTimeEq;

use super::body;
use super::protocol::{self, Protocol, Reason, Refusal, Response};
use super::store::{Destination, Store, Submission};
use super::turns::Turns;

const TOKEN_HEADER: &str = "x-spansink-token";

pub struct Receiver {
    token: String,
    store: Store,
    turns: Turns,
    refused: Mutex<Refused>,
}

/// What never reached the store.
#[derive(Default)]
pub struct Refused {
    /// Requests without the token. Anyone can send them, so they cannot fail a run.
    pub strangers: u64,
    /// The command's own requests, whose spans are lost.
    pub requests: u64,
    /// Spans left out of requests that were otherwise taken.
    pub spans: u64,
    pub first_cause: Option<String>,
}

/// What became of all that was sent.
pub struct Outcome {
    pub destinations: Vec<Destination>,
    pub refused: Refused,
}

impl Outcome {
    pub fn has_losses(&self) -> bool {
        let has_lost = |destination: &Destination| destination.lost > 0;
        self.refused.first_cause.is_some() || self.destinations.iter().any(has_lost)
    }
}

impl Receiver {
    pub fn new(store: Store) -> anyhow::Result<Self> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| anyhow!("cannot make a token: {error}"))?;
        Ok(Self {
            token: const_hex::encode(random),
            store,
            turns: Turns::new(),
            refused: Mutex::default(),
        })
    }

    /// The header that requests must have, as `name=value`.
    pub fn credential(&self) -> String {
        format!("{TOKEN_HEADER}={}", self.token)
    }

    pub async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Response {
        let (head, mut body) = request.into_parts();
        let protocol = Protocol::of(&head.headers).unwrap_or(Protocol::HttpProtobuf);
        let bytes = body.size_hint().lower();
        match self.turns.take(bytes, self.take(&head, &mut body)).await {
            Ok(partial_success) => protocol.accept(partial_success),
            Err(refusal) => {
                self.count(&refusal);
                tokio::spawn(body::discard(body));
                protocol.refuse(refusal)
            }
        }
    }

    /// Closes the destinations.
    pub fn finish(&self) -> Outcome {
        Outcome {
            destinations: self.store.close(),
            refused: std::mem::take(&mut self.refused()),
        }
    }

    async fn take(
        self: &Arc<Self>,
        head: &Parts,
        body: &mut Incoming,
    ) -> Result<Option<ExportTracePartialSuccess>, Refusal> {
        self.check_token(head)?;
        protocol::check_route(head)?;
        let protocol = Protocol::of(&head.headers)?;
        let compression = protocol.compression(&head.headers)?;
        let bytes = body::read(body).await?;

        let receiver = self.clone();
        let submitting = tokio::task::spawn_blocking(move || {
            let message = protocol.message(bytes, compression)?;
            receiver.submit(protocol.decode(&message)?, message)
        });
        let panicked = |error| Reason::Malformed.because(error);
        let (submission, partial_success) = submitting.await.map_err(panicked)??;
        let settled = self.store.settle(submission).await;
        let undelivered = settled.map_err(|error| Reason::NotWritten.because(error))?;

        if let Some(partial) = &partial_success {
            let mut refused = self.refused();
            refused.spans += partial.rejected_spans as u64;
            refused.note(&partial.error_message);
        }
        Ok(partial_success
            .into_iter()
            .chain(undelivered)
            .reduce(|mut all, more| {
                all.rejected_spans += more.rejected_spans;
                all.error_message += &format!("; {}", more.error_message);
                all
            }))
    }

    fn check_token(&self, head: &Parts) -> Result<(), Refusal> {
        let mut offered = head.headers.get_all(TOKEN_HEADER).iter();
        if offered.any(|token| token.as_bytes().ct_eq(self.token.as_bytes()).into()) {
            return Ok(());
        }
        Err(Reason::NoToken.because("send the header given in OTEL_EXPORTER_OTLP_TRACES_HEADERS"))
    }

    /// Queues a request. A bad span does not cost the others, but a request of nothing else is refused.
    fn submit(
        &self,
        mut request: spansink::Request,
        message: Bytes,
    ) -> Result<(Submission, Option<ExportTracePartialSuccess>), Refusal> {
        let refusals = request.take_refusals();
        let rejected = refusals.first().map(|first| ExportTracePartialSuccess {
            rejected_spans: refusals.len() as i64,
            error_message: first.to_string(),
        });
        match rejected {
            Some(all) if request.spans() == 0 => Err(Reason::Malformed.because(all.error_message)),
            _ => Ok((self.store.submit(request, message), rejected)),
        }
    }

    fn count(&self, refusal: &Refusal) {
        let mut refused = self.refused();
        match refusal.reason {
            Reason::NoToken => refused.strangers += 1,
            // These held no spans, or the store keeps track of them.
            Reason::NotPost | Reason::OtherSignal | Reason::NotWritten => {}
            Reason::WrongPath | Reason::Unsupported | Reason::TooLarge | Reason::Malformed => {
                refused.requests += 1;
                refused.note(&refusal.message);
            }
        }
    }

    fn refused(&self) -> MutexGuard<'_, Refused> {
        self.refused.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Refused {
    fn note(&mut self, cause: &str) {
        self.first_cause.get_or_insert_with(|| cause.into());
    }
}
