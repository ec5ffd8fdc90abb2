//! A request's bytes, held to one limit both as sent and as expanded.

use std::io::{self, Read};

use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use http_body_util::BodyExt;
use hyper::body::{Body, Bytes, Incoming};
use spansink::MAX_INPUT_BYTES;

use super::protocol::{Reason, Refusal};

/// What expands to more than this is measured before it gets any more memory.
const TRUSTED_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Compression {
    Identity,
    Gzip,
    Deflate,
}

pub async fn read(body: &mut Incoming) -> Result<Bytes, Refusal> {
    let declared = body.size_hint().lower();
    check_size(declared)?;
    let mut bytes = Vec::with_capacity(declared as usize);
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|_| Reason::Malformed.because("the request was cut short"))?;
        if let Some(data) = frame.data_ref() {
            check_size((bytes.len() + data.len()) as u64)?;
            bytes.extend_from_slice(data);
        }
    }
    Ok(bytes.into())
}

/// Reads on after a refusal. Most clients look for an answer only once they have sent everything,
/// and would take a closed connection as a reason to retry.
pub async fn discard(mut body: Incoming) {
    while let Some(Ok(_)) = body.frame().await {}
}

pub fn check_size(bytes: u64) -> Result<(), Refusal> {
    if bytes <= MAX_INPUT_BYTES as u64 {
        return Ok(());
    }
    Err(Reason::TooLarge.because(format_args!(
        "the request is larger than the limit of {} MiB; lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE",
        MAX_INPUT_BYTES >> 20
    )))
}

impl Compression {
    pub fn named(name: &str) -> Result<Self, Refusal> {
        match name {
            "" | "identity" => Ok(Self::Identity),
            "gzip" | "x-gzip" => Ok(Self::Gzip),
            "deflate" => Ok(Self::Deflate),
            _ => Err(Reason::Unsupported.because(format_args!(
                "the compression is {name:?}; set OTEL_EXPORTER_OTLP_TRACES_COMPRESSION=gzip"
            ))),
        }
    }

    pub fn expand(self, bytes: Bytes) -> Result<Bytes, Refusal> {
        match self {
            Self::Identity => Ok(bytes),
            Self::Gzip => expand(|| MultiGzDecoder::new(&*bytes)).map(Bytes::from),
            Self::Deflate => expand(|| ZlibDecoder::new(&*bytes)).map(Bytes::from),
        }
    }
}

fn expand<R: Read>(open: impl Fn() -> R) -> Result<Vec<u8>, Refusal> {
    let damaged = |error| Reason::Malformed.because(format_args!("cannot decompress: {error}"));
    let mut expanded = Vec::new();
    let mut reader = open().take(TRUSTED_BYTES);
    reader.read_to_end(&mut expanded).map_err(damaged)?;
    if reader.limit() == 0 {
        let mut whole = open().take(MAX_INPUT_BYTES as u64 + 1);
        let size = io::copy(&mut whole, &mut io::sink()).map_err(damaged)?;
        check_size(size)?;
        expanded.reserve_exact(size as usize - expanded.len());
        let mut rest = reader.into_inner();
        rest.read_to_end(&mut expanded).map_err(damaged)?;
    }
    Ok(expanded)
}
