//! Opened destinations behind one handle.

mod batching;
mod events;
mod export;
mod item;
mod lane;
mod open;
mod outlets;
mod overrides;
mod processor;
mod queue;
mod request;
mod running;
mod worker;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use self::export::Export;
pub use self::item::DeferredSpan;
use self::item::{Item, Payload};
pub use self::processor::SinkSpanProcessor;
pub use self::request::Request;
use self::running::Running;
use crate::config::{OpenTelemetryConfig, TraceDestination};
use crate::error::{Error, ErrorKind, Result};
use crate::file::{check_unmoved, sibling_settings};
use crate::otlp::{Origin, Span};
use crate::process::PerProcess;
use crate::writer::{DestinationStats, Flush, Since, closed};

/// Sends every span to each of its destinations, and loses none in silence.
///
/// Clones are handles to the same sink, and any thread may use them. Dropping the last one shuts
/// it down, and a process that exits normally flushes it. A forked child writes files of its own
/// beside its parent's.
#[derive(Clone)]
pub struct Sink {
    shared: Arc<Shared>,
}

struct Shared {
    configs: Vec<OpenTelemetryConfig>,
    running: PerProcess<Arc<Running>>,
    is_closed: AtomicBool,
}

impl Sink {
    /// Opens every destination. If one fails, no existing file has changed.
    pub fn open(configs: impl IntoIterator<Item = OpenTelemetryConfig>) -> Result<Self> {
        let mut configs: Vec<_> = configs.into_iter().collect();
        if configs.is_empty() {
            return Err(Error::new(
                ErrorKind::Config,
                "a sink needs at least one destination",
            ));
        }
        configs.iter().try_for_each(OpenTelemetryConfig::validate)?;
        let running = PerProcess::new(Running::start(&mut configs)?);
        let shared = Arc::new(Shared {
            configs,
            running,
            is_closed: AtomicBool::new(false),
        });
        Ok(Self { shared })
    }

    /// Opens the file sinks and trace endpoints of a NeMo Relay `plugins.toml`.
    pub fn from_plugins_toml(path: impl AsRef<Path>) -> Result<Self> {
        Self::open(OpenTelemetryConfig::from_plugins_toml(path)?)
    }

    /// Opens the destinations as a forked child would, with new files beside the named ones.
    /// It is for a worker process that runs its parent's set-up again.
    pub fn open_in_child(configs: impl IntoIterator<Item = OpenTelemetryConfig>) -> Result<Self> {
        let configs: Vec<_> = configs.into_iter().collect();
        configs.iter().try_for_each(OpenTelemetryConfig::validate)?;
        Self::open(for_child(&configs))
    }

    /// A processor for `SdkTracerProvider` that hands its spans to this sink.
    pub fn span_processor(&self) -> SinkSpanProcessor {
        SinkSpanProcessor::new(self.clone())
    }

    /// Queues the spans of one encoded request, protobuf or OTLP/JSON.
    pub fn write(&self, request: &[u8]) -> Result<()> {
        self.write_request(Request::from_bytes(request)?)
    }

    /// Queues a request's spans. If one is refused, the others are still queued.
    pub fn write_request(&self, request: impl Into<Request>) -> Result<()> {
        // Asked only if there is a span, since a forked child opens its files at first use.
        let items = request.into().into_items(|| self.running().batch_size());
        items
            .map(|item| self.enqueue(item))
            .fold(Ok(()), Result::and)
    }

    /// Queues one span, waiting while the queue is full. A refused span is also counted as lost.
    pub fn push(&self, origin: &Arc<Origin>, span: Span) -> Result<()> {
        self.enqueue(Item::new(origin.clone(), Payload::Finished(span)))
    }

    /// Like [`Self::push`], but leaves the span's conversion to an encoder's thread.
    pub fn push_deferred(&self, origin: &Arc<Origin>, span: Arc<dyn DeferredSpan>) -> Result<()> {
        self.enqueue(Item::new(origin.clone(), Payload::Deferred(span)))
    }

    /// Like [`Self::push`], but gives the span back rather than wait.
    pub fn try_push(&self, origin: &Arc<Origin>, span: Span) -> Result<Option<Span>> {
        let running = self.running();
        let item = running.admit(Item::new(origin.clone(), Payload::Finished(span)))?;
        let is_full = !running.has_room_for(&item);
        match item.span {
            Payload::Finished(span) if is_full => Ok(Some(span)),
            _ => running.fan_out(item, false).map(|()| None),
        }
    }

    /// Counts a span that a binding could not convert as lost, so that flushes report it.
    pub fn count_lost(&self, cause: &Error) {
        self.running().refuse(cause);
    }

    /// Waits until every span queued so far is durable. Fails if any was lost since the last flush.
    pub fn flush(&self) -> Result<()> {
        self.start_flush().wait()
    }

    /// Flushes and releases the destinations. Fails if any span was ever lost, each time it is called.
    pub fn shutdown(&self) -> Result<()> {
        self.start_shutdown().wait()
    }

    /// [`Self::flush`] without the wait.
    pub fn start_flush(&self) -> Flush {
        self.begin_flush(Since::LastFlush, false)
    }

    /// A flush that fails if any span was ever lost, as when one of the sink's processors shuts down.
    pub fn start_final_flush(&self) -> Flush {
        self.begin_flush(Since::Opening, false)
    }

    /// [`Self::shutdown`] without the wait.
    pub fn start_shutdown(&self) -> Flush {
        self.shared.is_closed.store(true, Ordering::Release);
        self.begin_flush(Since::Opening, true)
    }

    /// What a processor's shutdown does: [`Self::start_shutdown`] if this is the sink's only
    /// handle, and otherwise [`Self::start_final_flush`].
    pub fn start_release(&self) -> Flush {
        match Arc::strong_count(&self.shared) {
            1 => self.start_shutdown(),
            _ => self.start_final_flush(),
        }
    }

    /// Whether shutdown has begun.
    pub fn is_closed(&self) -> bool {
        self.shared.is_closed.load(Ordering::Acquire)
    }

    /// Each destination's counts in this process, in the order of the configurations.
    pub fn stats(&self) -> Vec<DestinationStats> {
        self.running()
            .opened
            .ledgers
            .iter()
            .map(|ledger| ledger.stats())
            .collect()
    }

    /// The different reasons for which spans were lost: at most 100 for each destination.
    pub fn loss_causes(&self) -> Vec<Error> {
        let ledgers = &self.running().opened.ledgers;
        ledgers.iter().flat_map(|ledger| ledger.causes()).collect()
    }

    /// The absolute paths of the files that this process writes.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.running().opened.paths.clone()
    }

    // The whole way in is inlined, since each call would copy the span.
    #[inline(always)]
    fn enqueue(&self, item: Result<Item>) -> Result<()> {
        let running = self.running();
        running.fan_out(running.admit(item)?, true)
    }

    fn begin_flush(&self, since: Since, then_close: bool) -> Flush {
        match self.shared.running.get() {
            Some(running) => running.start_flush(since, then_close),
            // A forked child with no spans needs no file.
            None => Flush::begin(&[], since).0,
        }
    }

    fn running(&self) -> &Running {
        let start = || self.start_in_forked_child().unwrap_or_else(Running::failed);
        self.shared.running.get_or_init(start)
    }

    fn start_in_forked_child(&self) -> Result<Arc<Running>> {
        if self.is_closed() {
            return Err(closed());
        }
        for config in &self.shared.configs {
            if let TraceDestination::File(settings) = &config.destination {
                check_unmoved(&settings.output_directory)?;
            }
        }
        Running::start(&mut for_child(&self.shared.configs))
    }
}

impl fmt::Debug for Sink {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("Sink")
            .field(&self.shared.configs)
            .finish()
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if let Some(running) = self.running.get() {
            running.abandon(true);
        }
    }
}

fn for_child(configs: &[OpenTelemetryConfig]) -> Vec<OpenTelemetryConfig> {
    let mut configs = configs.to_vec();
    for config in &mut configs {
        if let TraceDestination::File(settings) = &mut config.destination {
            *settings = sibling_settings(settings);
        }
    }
    configs
}
