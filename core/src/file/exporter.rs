//! The SDK's `SpanExporter` for one file.

use std::fmt;
use std::mem;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::{OTelSdkError, OTelSdkResult};
use opentelemetry_sdk::trace::{SpanData, SpanExporter};

use super::{EXPORT_PART_BYTES, TraceFile, check_unmoved, sibling_settings};
use crate::config::OtlpFileSinkSettings;
use crate::error::Result;
use crate::format::Encoder;
use crate::otlp::Origin;
use crate::process::{PerProcess, lock};
use crate::sdk::{Converter, provider_origin};
use crate::writer::{Export, Flush, Ledger, Parcel, Since, Writer, closed};

/// Writes batches to one file. An export completes once its spans are synced to disk, under any
/// executor or none, and concurrent exports share one sync.
///
/// Use it with a processor of your choice. The SDK's batch processor drops spans when
/// its queue is full and still reports success; [`Sink::span_processor`](crate::Sink::span_processor)
/// never does.
pub struct FileSpanExporter {
    settings: OtlpFileSinkSettings,
    provider: Arc<Origin>,
    file: PerProcess<Result<OpenFile>>,
    is_closed: AtomicBool,
}

struct OpenFile {
    path: PathBuf,
    writer: Writer,
    /// Kept from the latest export, since they know its resource and scopes.
    spare: Mutex<Option<(Converter, Encoder)>>,
}

impl FileSpanExporter {
    /// Opens and locks the file.
    pub fn new(settings: OtlpFileSinkSettings) -> Result<Self> {
        settings.validate()?;
        let file = claim(&settings)?;
        Ok(Self {
            settings: file.settings().clone(),
            provider: provider_origin(&Resource::builder_empty().build()),
            file: PerProcess::new(Ok(OpenFile::start(file)?)),
            is_closed: AtomicBool::new(false),
        })
    }

    /// The file that this process writes.
    pub fn path(&self) -> Result<PathBuf> {
        Ok(self.file()?.path.clone())
    }

    fn file(&self) -> Result<&OpenFile> {
        let file = self
            .file
            .get_or_init(|| match self.is_closed.load(Ordering::Acquire) {
                true => Err(closed()),
                false => {
                    check_unmoved(&self.settings.output_directory)?;
                    OpenFile::start(claim(&sibling_settings(&self.settings))?)
                }
            });
        file.as_ref().map_err(Clone::clone)
    }

    fn start_flush(&self, since: Since) -> Result<Option<(Flush, &Writer)>> {
        if self.file.get().is_none() {
            return Ok(None);
        }
        let writer = &self.file()?.writer;
        let (flush, token) = Flush::begin(std::slice::from_ref(&writer.ledger), since);
        writer.send(Arc::new(Parcel {
            records: Vec::new(),
            more_follows: false,
            _until_settled: token,
        }));
        Ok(Some((flush, writer)))
    }
}

impl SpanExporter for FileSpanExporter {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let OpenFile { writer, spare, .. } = self.file()?;
        let mut export = Export::new(writer, batch.len());
        let fresh = || (Converter::default(), Encoder::new(self.settings.format));
        let (mut converter, mut encoder) = lock(spare).take().unwrap_or_else(fresh);
        let (mut spans, mut records) = (batch.into_iter(), Vec::new());
        while let Some(span) = spans.next() {
            let encoded = converter.convert(&self.provider, span, |origin, span| {
                encoder.push(origin, span, &mut records)
            });
            if let Err(cause) = encoded {
                export.refuse_span(cause);
            }
            // The disk takes one part while the next is encoded.
            if encoder.size() >= EXPORT_PART_BYTES {
                records.extend(encoder.finish());
            }
            if !records.is_empty() && spans.len() > 0 {
                export.submit(mem::take(&mut records)).await?;
            }
        }
        records.extend(encoder.finish());
        export.submit(records).await?;
        converter.release_lists();
        *lock(spare) = Some((converter, encoder));
        Ok(export.outcome().await?)
    }

    fn force_flush(&self) -> OTelSdkResult {
        match self.start_flush(Since::LastFlush)? {
            Some((flush, _)) => Ok(flush.wait()?),
            None => Ok(()),
        }
    }

    fn shutdown_with_timeout(&self, timeout: Duration) -> OTelSdkResult {
        self.is_closed.store(true, Ordering::Release);
        let Some((mut flush, writer)) = self.start_flush(Since::Opening)? else {
            return Ok(());
        };
        if let late @ Err(OTelSdkError::Timeout(_)) = flush.wait_for_sdk(timeout) {
            return late;
        }
        writer.close();
        // Asked again, for exports that came in meanwhile.
        Ok(flush.wait()?)
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.provider = provider_origin(resource);
    }
}

impl fmt::Debug for FileSpanExporter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("FileSpanExporter")
            .field(&self.settings)
            .finish()
    }
}

impl OpenFile {
    fn start(mut file: TraceFile) -> Result<Self> {
        file.activate()?;
        let path = file.path();
        let writer = Writer::start(file, Arc::new(Ledger::new(path.display().to_string())))?;
        Ok(Self {
            path,
            writer,
            spare: Mutex::default(),
        })
    }
}

fn claim(settings: &OtlpFileSinkSettings) -> Result<TraceFile> {
    TraceFile::claim(settings).map_err(|refusal| refusal.error)
}
