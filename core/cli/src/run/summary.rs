//! The one line that a run adds to standard error.

use std::io::{self, Write};
use std::path::Path;

use super::child::Ending;
use super::environment::given;
use super::receiver::{Outcome, Refused};
use super::store::Destination;
use crate::terminal::{self, count};

pub fn print(outcome: &Outcome, ending: &Ending) {
    let Outcome {
        destinations,
        refused,
    } = outcome;
    let mut parts = Vec::from_iter(destinations.iter().map(account));
    parts.extend(refusals(refused));
    if let Some(signal) = ending.signal {
        parts.push(format!(
            "signal {signal} killed the program, so its last spans may be missing"
        ));
    }
    if ending.left_processes {
        parts.push(
            "processes that it started still run, and are no longer captured (see --grace)".into(),
        );
    }
    let is_empty = destinations.iter().all(|each| each.delivered == 0);
    if is_empty && !outcome.has_losses() && refused.strangers == 0 {
        parts.push(what_to_check());
    }
    // One write, so that runs which share a stream do not mix their lines.
    let line = format!("spansink: {}\n", terminal::safe(&parts.join("; ")));
    let _ = io::stderr().write_all(line.as_bytes());
}

fn account(destination: &Destination) -> String {
    let delivered = count(destination.delivered, "span");
    let account = match destination.is_file {
        true => format!("{delivered} in {}", shorten(&destination.name)),
        false => format!("{delivered} sent to {}", destination.name),
    };
    match (destination.lost, &destination.first_cause) {
        (_, None) => account,
        (0, Some(_)) => format!("{account}, none lost after retries"),
        (lost, Some(cause)) => format!("{account}, {lost} lost: {cause}"),
    }
}

fn refusals(refused: &Refused) -> impl Iterator<Item = String> {
    let own = refused.first_cause.as_ref().map(|cause| {
        let counts = [(refused.requests, "request"), (refused.spans, "span")];
        let counts = counts.into_iter().filter(|&(number, _)| number > 0);
        let counts = Vec::from_iter(counts.map(|(number, noun)| count(number, noun)));
        format!("{} refused and lost: {cause}", counts.join(" and "))
    });
    let strangers = (refused.strangers > 0).then(|| {
        format!(
            "{} refused for lack of the token: check that the program sends OTEL_EXPORTER_OTLP_TRACES_HEADERS",
            count(refused.strangers, "request")
        )
    });
    own.into_iter().chain(strangers)
}

fn what_to_check() -> String {
    let says = |name, part| given(name).is_some_and(|value| value.to_lowercase().contains(part));
    let suspects = [
        ("OTEL_SDK_DISABLED", "true", "turns tracing off"),
        ("OTEL_CONFIG_FILE", "", "overrides the other variables"),
        ("OTEL_TRACES_SAMPLER", "always_off", "drops every span"),
    ];
    match suspects.iter().find(|(name, part, _)| says(name, *part)) {
        Some((name, _, effect)) => format!("check {name}, which {effect}"),
        None => "check that the program sets up an OTLP trace exporter, leaves its endpoint to \
                 OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, and flushes or shuts down its provider before it exits"
            .into(),
    }
}

/// Relative to the working directory, if it lies below that.
fn shorten(path: &str) -> &str {
    let here = std::env::current_dir().ok();
    let relative = here.and_then(|here| Path::new(path).strip_prefix(here).ok());
    relative.and_then(Path::to_str).unwrap_or(path)
}
