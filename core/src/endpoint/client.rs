//! One attempt at one request, over either transport.

use std::time::Duration;

use ::http::Uri;

use super::answer::{Answer, Failure, Fault};
#[cfg(feature = "grpc")]
use super::grpc::Grpc;
use super::headers::Headers;
use super::http::Http;
use super::proxy;
use super::tls::Tls;
use crate::config::{Host, OtlpEndpointSettings, OtlpTransport};
use crate::error::{Error, ErrorKind};
use crate::file::Refusal;

pub(super) const USER_AGENT: &str = concat!("spansink/", env!("CARGO_PKG_VERSION"));
/// OTLP's recommended limit for a request.
const MAX_REQUEST_BYTES: usize = 64 << 20;
/// As good as never, yet safe to multiply and to add to an `Instant`.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 3600);

pub(super) struct Client {
    /// The URL as it may be shown.
    pub address: String,
    pub url: Uri,
    pub timeout: Duration,
    headers: Headers,
    transport: Transport,
}

enum Transport {
    Http(Http),
    #[cfg(feature = "grpc")]
    Grpc(Box<Grpc>),
}

impl Client {
    pub fn new(settings: &OtlpEndpointSettings) -> Result<Self, Refusal> {
        let url = settings.url().map_err(|fault| refusal("endpoint", fault))?;
        let is_secure = url.scheme_str() == Some("https");
        let tls = is_secure.then(|| Tls::load(&settings.tls)).transpose();
        let tls = tls.map_err(|error| Refusal {
            option: "tls",
            error,
        })?;
        let proxy = proxy::for_url(&url).map_err(|fault| refusal("endpoint", fault))?;
        let transport = match settings.transport {
            OtlpTransport::HttpBinary => Http::new(tls, proxy, settings.gzip).map(Transport::Http),
            #[cfg(feature = "grpc")]
            OtlpTransport::Grpc => Grpc::new(&url, tls, proxy, settings.gzip)
                .map(|grpc| Transport::Grpc(Box::new(grpc))),
            #[cfg(not(feature = "grpc"))]
            OtlpTransport::Grpc => {
                let message = "transport \"grpc\" needs a build of spansink with the cargo feature `grpc` (for C and Go, `make install FEATURES=grpc`)";
                return Err(refusal("transport", message));
            }
        };
        Ok(Self {
            address: settings.shown_url(),
            timeout: settings.timeout.min(LONGEST_WAIT),
            headers: Headers::new(settings)?,
            transport: transport.map_err(|error| Refusal {
                option: "tls",
                error,
            })?,
            url,
        })
    }

    /// The server's words come back ready to append to a message: quoted and free of credentials.
    pub fn send(&self, request: &[u8], timeout: Duration) -> Answer {
        if request.len() > MAX_REQUEST_BYTES {
            return Err(Failure::new(
                Fault::TooLarge,
                "is sent at most 64 MiB in one request",
            ));
        }
        let headers = self.headers.current().map_err(|error| {
            Failure::new(Fault::Unavailable, format!("needs a header: {error}"))
        })?;
        let mut answer = match &self.transport {
            Transport::Http(http) => http.post(&self.url, &headers, request, timeout),
            #[cfg(feature = "grpc")]
            Transport::Grpc(grpc) => grpc.export(&self.url, &headers, request, timeout),
        };
        let remark = match &mut answer {
            Ok(partial) => &mut partial.error_message,
            Err(failure) => &mut failure.remark,
        };
        if !remark.is_empty() {
            *remark = format!(
                ": {}",
                super::headers::quote_safely(remark, &headers, &self.url)
            );
        }
        answer
    }

    /// Whether the server answers a request that has no spans.
    pub fn probe(&self, timeout: Duration) -> Result<(), Failure> {
        match self.send(&[], timeout) {
            Err(failure) if !failure.is_final() => Err(failure),
            _ => Ok(()),
        }
    }
}

pub(super) fn is_loopback(url: &Uri) -> bool {
    url.host()
        .and_then(Host::parse)
        .is_some_and(|host| host.is_loopback())
}

/// Without the brackets that an IPv6 address has in a URL.
pub(super) fn bare_host(url: &Uri) -> &str {
    url.host().unwrap_or_default().trim_matches(['[', ']'])
}

pub(super) fn port(url: &Uri) -> u16 {
    let is_secure = url.scheme_str() == Some("https");
    url.port_u16().unwrap_or(if is_secure { 443 } else { 80 })
}

pub(super) fn refusal(option: &'static str, message: impl Into<String>) -> Refusal {
    let error = Error::new(ErrorKind::Config, message);
    Refusal { option, error }
}
