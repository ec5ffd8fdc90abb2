//! Delivers records to a collector, over OTLP/HTTP or OTLP/gRPC.

mod answer;
mod client;
#[cfg(feature = "grpc")]
mod grpc;
mod headers;
mod http;
mod outage;
mod proxy;
mod resolver;
mod retry;
mod split;
mod tls;

use std::sync::Arc;
use std::time::{Duration, Instant};

use self::answer::{Failure, Fault};
use self::client::Client;
use self::outage::Outage;
use crate::config::OtlpEndpointSettings;
use crate::error::{Error, ErrorKind, Result};
use crate::file::Refusal;
use crate::otlp::ExportTracePartialSuccess;
use crate::process::warn;
use crate::writer::{Output, Round, Tally};

/// A proto record is a request after its length.
const LENGTH_BYTES: usize = 4;

/// One collector. While it answers, its writer waits for it; while it is down, nothing does.
pub(crate) struct Endpoint {
    client: Arc<Client>,
    /// Kept until a request gets through again, so that one outage is waited for only once.
    outage: Option<Outage>,
    has_warned: bool,
}

impl Endpoint {
    /// Reads the credentials and certificates. Nothing connects until there are spans to send.
    pub(crate) fn open(settings: &OtlpEndpointSettings) -> Result<Self, Refusal> {
        Ok(Self {
            client: Arc::new(Client::new(settings)?),
            outage: None,
            has_warned: false,
        })
    }

    /// The URL, without anything that may be a credential.
    pub(crate) fn address(&self) -> &str {
        &self.client.address
    }

    fn export(&mut self, request: &[u8], spans: u64, tally: &mut Tally) {
        let started = Instant::now();
        let answer = match &self.outage {
            None => retry::send(&self.client, request),
            Some(outage) if outage.may_be_over() => self.client.send(request, self.client.timeout),
            Some(outage) => return tally.lose(spans, &outage.cause),
        };
        let was_down = self.outage.take().is_some();
        let failure = match answer {
            Ok(partial) => return self.enter_success(&partial, spans, tally),
            Err(failure) => failure,
        };
        match failure.fault {
            Fault::Refused => tally.reject(spans, &self.error(&failure)),
            Fault::TooLarge => match split::halves(request) {
                Ok(halves) => {
                    for (half, spans) in halves {
                        self.export(&half, spans, tally);
                    }
                }
                Err(span) => tally.reject(spans, &self.error(&failure).at(span)),
            },
            _ => {
                // It answered a probe and then kept spans waiting: such tries must stay rare.
                let rest = if was_down {
                    started.elapsed() * 10
                } else {
                    Duration::ZERO
                };
                let outage = Outage::begin(&self.client, &failure, rest, self.error(&failure));
                tally.lose(spans, &outage.cause);
                self.outage = Some(outage);
            }
        }
    }

    fn enter_success(
        &mut self,
        partial: &ExportTracePartialSuccess,
        spans: u64,
        tally: &mut Tally,
    ) {
        let rejected = u64::try_from(partial.rejected_spans)
            .unwrap_or(0)
            .min(spans);
        let (address, remark) = (&self.client.address, &partial.error_message);
        tally.deliver(spans - rejected);
        if rejected > 0 {
            let message = format!("{address} rejected part of a request{remark}");
            tally.reject(rejected, &Error::new(ErrorKind::Io, message));
        } else if !remark.is_empty() && !self.has_warned {
            self.has_warned = true;
            warn(format_args!(
                "{address} took every span, with a warning{remark}"
            ));
        }
    }

    fn error(&self, failure: &Failure) -> Error {
        let message = format!("{} {}{}", self.address(), failure.what, failure.remark);
        Error::new(ErrorKind::Io, message)
    }
}

impl Output for Endpoint {
    fn deliver(&mut self, round: &mut Round) -> Result<()> {
        round.for_each(|record, tally| {
            self.export(&record.bytes()[LENGTH_BYTES..], record.spans(), tally);
        });
        Ok(())
    }
}
