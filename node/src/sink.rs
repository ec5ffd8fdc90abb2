//! The core's sink.

use napi::bindgen_prelude::{Either, Function, Utf16String};
use napi_derive::napi;
use spansink::{Error, ErrorKind, OpenTelemetryConfig, OptionSet, Spelling};

use crate::error::{Result, thrown};
use crate::flush::Flush;
use crate::origin::SharedOrigin;
use crate::unpack::PackedSpan;

/// A worker's end drops it, which flushes it and releases its files.
#[napi]
pub struct Sink(pub(crate) spansink::Sink);

#[napi(catch_unwind)]
pub fn open(options: String) -> Result<Sink> {
    let configs = OpenTelemetryConfig::from_json(&options, Spelling::CamelCase);
    let sink = configs.and_then(spansink::Sink::open);
    sink.map(Sink).map_err(thrown)
}

#[napi(catch_unwind)]
pub fn open_file(settings: String) -> Result<Sink> {
    let set = OptionSet::FileSettings;
    let config = OpenTelemetryConfig::from_json_as(&settings, Spelling::CamelCase, set);
    let sink = config.and_then(|config| spansink::Sink::open([config]));
    sink.map(Sink).map_err(thrown)
}

#[napi(catch_unwind)]
pub fn open_plugins_toml(path: String) -> Result<Sink> {
    let sink = spansink::Sink::from_plugins_toml(path);
    sink.map(Sink).map_err(thrown)
}

#[napi]
impl Sink {
    #[napi(catch_unwind)]
    pub fn emit(&self, event: Either<String, &[u8]>) -> Result<()> {
        self.0.emit(event).map_err(thrown)
    }

    #[napi(catch_unwind)]
    pub fn write(&self, request: &[u8]) -> Result<()> {
        self.0.write(request).map_err(thrown)
    }

    #[napi(catch_unwind)]
    pub fn push(&self, origin: &SharedOrigin, numbers: &[f64], count: u32, text: Utf16String) {
        // A failure is counted, and the next flush reports it.
        let _ = (self.0).push_deferred(origin, PackedSpan::new(numbers, count, text));
    }

    #[napi(catch_unwind)]
    pub fn count_lost(&self, cause: String) {
        self.0.count_lost(&Error::new(ErrorKind::Input, cause));
    }

    #[napi(catch_unwind)]
    pub fn start_export(&self, push_spans: Function<(), ()>) -> napi::Result<Flush> {
        let export = self.0.start_export();
        let pushed = push_spans.call(());
        let flush = export.finish();
        pushed.map(|()| flush.into())
    }

    #[napi(catch_unwind)]
    pub fn start_flush(&self) -> Flush {
        self.0.start_flush().into()
    }

    #[napi(catch_unwind)]
    pub fn start_final_flush(&self) -> Flush {
        self.0.start_final_flush().into()
    }

    #[napi(catch_unwind)]
    pub fn start_shutdown(&self) -> Flush {
        self.0.start_shutdown().into()
    }

    #[napi(catch_unwind)]
    pub fn stats(&self) -> Vec<DestinationStats> {
        let stats = self.0.stats().into_iter();
        let stats = stats.map(|stats| DestinationStats {
            destination: stats.destination,
            accepted: stats.accepted as f64,
            delivered: stats.delivered as f64,
            lost: stats.lost as f64,
            first_cause: stats.first_cause,
        });
        stats.collect()
    }

    #[napi(catch_unwind)]
    pub fn paths(&self) -> Vec<String> {
        let paths = self.0.paths().into_iter();
        paths.map(|path| path.display().to_string()).collect()
    }
}

#[napi(object, object_from_js = false)]
pub struct DestinationStats {
    pub destination: String,
    pub accepted: f64,
    pub delivered: f64,
    pub lost: f64,
    pub first_cause: Option<String>,
}
