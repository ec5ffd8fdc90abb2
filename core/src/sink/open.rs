//! Activation: every destination opens, or none changes anything.

use std::mem::discriminant;
use std::path::PathBuf;
use std::sync::Arc;

use super::batching::Batching;
use super::lane::Lane;
use super::outlets::Outlet;
use crate::config::{OpenTelemetryConfig, TraceDestination};
use crate::endpoint::Endpoint;
use crate::error::{Error, ErrorKind, Result};
use crate::file::{Refusal, TraceFile};
use crate::format::OtlpFileFormat;
use crate::writer::{Ledger, Writer};

/// A sink's destinations, with their threads running.
pub(super) struct Opened {
    pub(super) lanes: Vec<Lane>,
    /// In the order of the configurations.
    pub(super) ledgers: Vec<Arc<Ledger>>,
    pub(super) paths: Vec<PathBuf>,
}

enum Destination {
    File(TraceFile),
    Endpoint(Endpoint),
}

/// Opens the destinations, and resolves the directories in `configs` for child processes.
pub(super) fn open(configs: &mut [OpenTelemetryConfig]) -> Result<Opened> {
    let mut destinations = Vec::new();
    for index in 0..configs.len() {
        destinations.push(claim(configs, index, &destinations)?);
    }
    // Emptying comes last, so that a failed repair has destroyed nothing.
    for append in [true, false] {
        for (config, destination) in configs.iter_mut().zip(&mut destinations) {
            if let Destination::File(file) = destination
                && file.settings().append == append
            {
                file.activate()
                    .map_err(|error| placed(config, "filename", error))?;
                config.destination = TraceDestination::File(file.settings().clone());
            }
        }
    }

    let (mut ledgers, mut paths) = (Vec::new(), Vec::new());
    let mut plans: Vec<LanePlan> = Vec::new();
    for (config, destination) in configs.iter().zip(destinations) {
        let (format, writer) = match destination {
            Destination::File(file) => {
                let ledger = Arc::new(Ledger::new(file.path().display().to_string()));
                paths.push(file.path());
                (file.settings().format, Writer::start(file, ledger)?)
            }
            Destination::Endpoint(endpoint) => {
                let ledger = Arc::new(Ledger::new(endpoint.address().into()));
                (OtlpFileFormat::Proto, Writer::start(endpoint, ledger)?)
            }
        };
        ledgers.push(writer.ledger.clone());
        let batching = Batching::of(config);
        let known = plans.iter().position(|plan| plan.suits(config, batching));
        let at = known.unwrap_or_else(|| {
            plans.push(LanePlan {
                config,
                batching,
                outlets: Vec::new(),
            });
            plans.len() - 1
        });
        plans[at].add(format, writer);
    }
    let lanes = plans
        .into_iter()
        .map(|plan| Lane::start(plan.config, plan.batching, plan.outlets));
    Ok(Opened {
        lanes: lanes.collect::<Result<_>>()?,
        ledgers,
        paths,
    })
}

struct LanePlan<'a> {
    config: &'a OpenTelemetryConfig,
    batching: Batching,
    outlets: Vec<Outlet>,
}

impl LanePlan<'_> {
    /// Files share no lane with endpoints, whose outages would keep queued spans off the disk.
    fn suits(&self, config: &OpenTelemetryConfig, batching: Batching) -> bool {
        discriminant(&self.config.destination) == discriminant(&config.destination)
            && self.batching == batching
            && self.config.projection == config.projection
            && self.config.resource == config.resource
    }

    fn add(&mut self, format: OtlpFileFormat, writer: Writer) {
        match (self.outlets.iter_mut()).find(|outlet| outlet.format == format) {
            Some(outlet) => outlet.writers.push(writer),
            None => self.outlets.push(Outlet {
                format,
                writers: vec![writer],
            }),
        }
    }
}

fn claim(
    configs: &[OpenTelemetryConfig],
    index: usize,
    earlier: &[Destination],
) -> Result<Destination> {
    match &configs[index].destination {
        TraceDestination::File(settings) => {
            let holder =
                earlier
                    .iter()
                    .enumerate()
                    .find_map(|(at, destination)| match destination {
                        Destination::File(file) if file.is_named_by(settings) => {
                            Some((at, file.path()))
                        }
                        _ => None,
                    });
            if let Some((at, path)) = holder {
                let (first, second) = (label(configs, at), label(configs, index));
                let message = format!(
                    "{first} and {second} both write to {path:?}; leave out `filename`, since default names never collide"
                );
                return Err(Error::new(ErrorKind::Config, message));
            }
            let refused = |Refusal { option, error }| placed(&configs[index], option, error);
            TraceFile::claim(settings)
                .map(Destination::File)
                .map_err(refused)
        }
        TraceDestination::Otlp(settings) => Endpoint::open(settings)
            .map(Destination::Endpoint)
            .map_err(|Refusal { option, error }| placed(&configs[index], option, error)),
    }
}

fn label(configs: &[OpenTelemetryConfig], index: usize) -> String {
    configs[index]
        .place()
        .map_or_else(|| format!("destination {index}"), str::to_owned)
}

fn placed(config: &OpenTelemetryConfig, option: &str, error: Error) -> Error {
    match config.place() {
        Some(place) => error.at(format_args!("{place}.{option}")),
        None => error,
    }
}
