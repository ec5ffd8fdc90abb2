//! An endpoint's URL: what is accepted, where requests go and what may be shown.

use std::net::IpAddr;

use http::Uri;

use super::destination::HIDDEN;
use super::{OtlpEndpointSettings, OtlpTransport};

const HTTP_PATH: &str = "/v1/traces";
const GRPC_PATH: &str = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";

impl OtlpEndpointSettings {
    /// The URL that requests are posted to, or what is wrong with `endpoint`.
    pub(crate) fn url(&self) -> Result<Uri, &'static str> {
        const MALFORMED: &str = "must be a URL that begins with https:// or http://";
        let text = self.endpoint.trim();
        let url: Uri = text.parse().map_err(|_| MALFORMED)?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) =
            (url.scheme_str(), url.authority())
        else {
            return Err(MALFORMED);
        };
        if authority.as_str().contains('@') {
            return Err("must not hold a user name or password; send them in a header");
        }
        if authority.host().is_empty() {
            return Err(MALFORMED);
        }
        if authority.port().is_none() && authority.as_str() != authority.host() {
            return Err("has a port that is not a number up to 65535");
        }
        // `Uri` reports a missing path as `/`, but a written `/` is kept.
        let has_path =
            text[scheme.len() + "://".len() + authority.as_str().len()..].starts_with('/');
        let target = match (self.transport, url.query()) {
            (OtlpTransport::Grpc, _) => GRPC_PATH.into(),
            (OtlpTransport::HttpBinary, _) if has_path => return Ok(url),
            (OtlpTransport::HttpBinary, None) => HTTP_PATH.into(),
            (OtlpTransport::HttpBinary, Some(query)) => format!("{HTTP_PATH}?{query}"),
        };
        let url = format!("{scheme}://{authority}{target}");
        url.parse().map_err(|_| MALFORMED)
    }

    /// The URL without its query, which may hold a key.
    pub(crate) fn shown_url(&self) -> String {
        let Ok(url) = self.url() else {
            return HIDDEN.into();
        };
        let url = url.to_string();
        let url = url.split_once('?').map_or(&*url, |(before, _)| before);
        url.strip_suffix(GRPC_PATH).unwrap_or(url).into()
    }
}

/// A host name or address, in the form in which two are compared.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Host {
    Address(IpAddr),
    Name(String),
}

impl Host {
    /// `None` if `text` holds more than a host, such as a scheme, port or wildcard.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        if let Ok(address) = text.trim_matches(['[', ']']).parse() {
            return Some(Self::Address(address));
        }
        let name = text.strip_suffix('.').unwrap_or(text);
        super::rules::is_dotted_name(name).then(|| Self::Name(name.to_ascii_lowercase()))
    }

    pub(crate) fn is_loopback(&self) -> bool {
        match self {
            Self::Address(address) => address.is_loopback(),
            Self::Name(name) => name == "localhost",
        }
    }
}
