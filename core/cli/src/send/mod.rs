//! `spansink send`.

mod endpoint;

use std::convert::identity;

use anyhow::anyhow;
use clap::Args;
use spansink::{ErrorKind, OpenTelemetryConfig, Sink, TraceDestination};

use self::endpoint::EndpointOptions;
use crate::inputs::{self, Inputs};
use crate::status::Status;
use crate::terminal::{self, count};

/// Publish trace files to a collector
///
/// Options that are not given come from the standard OTEL_EXPORTER_OTLP_* variables. There is no
/// default endpoint. A span that is too large for the server is named, and the rest are sent.
#[derive(Args)]
#[command(after_long_help = "Example:\n  spansink send traces --endpoint http://localhost:4318")]
pub struct Send {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    endpoint: EndpointOptions,
}

impl Send {
    pub fn run(self) -> anyhow::Result<Status> {
        let destination = TraceDestination::Otlp(self.endpoint.settings()?);
        let reader = self.inputs.open()?;
        let respell = |error: spansink::Error| {
            anyhow!(
                error
                    .to_string()
                    .replace("insecure_http_hosts", "--insecure-http-host")
            )
        };
        let sink = Sink::open([OpenTelemetryConfig::new(destination)]).map_err(respell)?;
        let read = inputs::stream(reader, Some("sending"), identity, |record| {
            match sink.write_request(record.request) {
                // A refused span is counted, and reported with the others below.
                Err(error) if error.kind() == ErrorKind::Input => Ok(()),
                outcome => Ok(outcome?),
            }
        });

        // The counts matter most when a later file proves unusable: what was sent stays sent.
        let is_delivered = sink.shutdown().is_ok();
        sink.loss_causes().iter().for_each(terminal::error);
        let stats = sink.stats().remove(0);
        let (sent, address) = (
            count(stats.delivered, "span"),
            terminal::safe(&stats.destination),
        );
        terminal::print(|out| {
            writeln!(
                out,
                "sent {sent} to {address}; {} rejected or undelivered",
                stats.lost
            )
        })?;
        Ok(Status::PROBLEMS.when(read? != Status::FINE || !is_delivered))
    }
}
