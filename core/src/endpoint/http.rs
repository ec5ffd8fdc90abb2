//! OTLP/HTTP with protobuf bodies, on a blocking client.

use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use flate2::Compression;
use flate2::write::GzEncoder;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderMap, HeaderValue, Response, Uri};
use prost::Message;
use serde_json::Value;
use ureq::tls::{Certificate, ClientCert, PrivateKey, TlsConfig};
use ureq::unversioned::transport::DefaultConnector;
use ureq::{Agent, Body, Proxy};

use super::answer::{Answer, Failure, Fault, MAX_RESPONSE_BYTES, speaks_of_size};
use super::client::{LONGEST_WAIT, USER_AGENT};
use super::resolver::RememberingResolver;
use super::tls::{self, Tls};
use crate::error::Result;
use crate::otlp::{ExportTracePartialSuccess, ExportTraceServiceResponse};

const PROTOBUF: &str = "application/x-protobuf";

pub(super) struct Http {
    agent: Agent,
    gzip: bool,
}

/// `google.rpc.Status`, the body of an error. The library that has it needs gRPC.
#[derive(Message)]
struct RpcStatus {
    #[prost(string, tag = "2")]
    message: String,
}

impl Http {
    pub fn new(tls: Option<Tls>, proxy: Option<Proxy>, gzip: bool) -> Result<Self> {
        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            // A redirect would take the credentials and the spans somewhere the user did not name.
            .max_redirects(0)
            .proxy(proxy)
            .user_agent(USER_AGENT);
        if let Some(tls) = tls {
            config = config.tls_config(tls_config(tls)?);
        }
        let (connector, resolver) = (DefaultConnector::new(), RememberingResolver::default());
        let agent = Agent::with_parts(config.build(), connector, resolver);
        Ok(Self { agent, gzip })
    }

    pub fn post(&self, url: &Uri, headers: &HeaderMap, body: &[u8], timeout: Duration) -> Answer {
        let mut request = self.agent.post(url).content_type(PROTOBUF);
        for (name, value) in headers {
            request = request.header(name, value);
        }
        let request = request.config().timeout_global(Some(timeout)).build();
        let response = match self.gzip {
            true => request
                .header(CONTENT_ENCODING, "gzip")
                .send(compress(body)),
            false => request.send(body),
        };
        interpret(response.map_err(unanswered)?)
    }
}

fn compress(body: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    let compressed = encoder.write_all(body).and_then(|()| encoder.finish());
    compressed.expect("writing to memory cannot fail")
}

fn interpret(mut response: Response<Body>) -> Answer {
    let body = response
        .body_mut()
        .with_config()
        .limit(MAX_RESPONSE_BYTES as u64)
        .read_to_vec();
    let media_type = response
        .headers()
        .get(CONTENT_TYPE)
        .and_then(|value| value.to_str().ok());
    let media_type = media_type.unwrap_or_default().to_ascii_lowercase();
    let status = response.status();
    if status.is_success() {
        return success(&body.map_err(unanswered)?, &media_type);
    }
    let body = body.unwrap_or_default();
    let remark = match RpcStatus::decode(&*body) {
        // These may repeat a credential in a form that cannot be recognised.
        _ if status.is_redirection() || matches!(status.as_u16(), 401 | 403 | 407) => String::new(),
        Ok(status) if media_type.starts_with(PROTOBUF) => status.message,
        _ => String::from_utf8_lossy(&body).into_owned(),
    };
    let delay = response.headers().get(RETRY_AFTER).and_then(delay);
    let fault = match status.as_u16() {
        413 => Fault::TooLarge,
        400 if speaks_of_size(&remark) => Fault::TooLarge,
        429 => Fault::Throttled,
        503 if delay.is_some() => Fault::Throttled,
        502..=504 => Fault::Unavailable,
        _ => Fault::Refused,
    };
    let note = if status.is_redirection() {
        ", and redirects are not followed"
    } else {
        ""
    };
    Err(Failure {
        remark,
        delay: delay.unwrap_or_default(),
        ..Failure::new(fault, format!("answered {status}{note}"))
    })
}

fn success(body: &[u8], media_type: &str) -> Answer {
    if media_type.starts_with("text/html") && body.trim_ascii_start().starts_with(b"<") {
        return Err(Failure::new(
            Fault::Refused,
            "answered with a web page, so it is not a collector",
        ));
    }
    if let Ok(response) = ExportTraceServiceResponse::decode(body) {
        return Ok(response.partial_success.unwrap_or_default());
    }
    // OTLP asks for an answer in the request's encoding, but some servers always use JSON.
    let response: Value = serde_json::from_slice(body).unwrap_or_default();
    let partial = &response["partialSuccess"];
    let rejected = &partial["rejectedSpans"];
    Ok(ExportTracePartialSuccess {
        rejected_spans: rejected
            .as_i64()
            .or_else(|| rejected.as_str()?.parse().ok())
            .unwrap_or(0),
        error_message: partial["errorMessage"].as_str().unwrap_or_default().into(),
    })
}

/// `Retry-After` holds seconds or a date.
fn delay(retry_after: &HeaderValue) -> Option<Duration> {
    let text = retry_after.to_str().ok()?.trim();
    let until_date = || {
        httpdate::parse_http_date(text)
            .ok()?
            .duration_since(SystemTime::now())
            .ok()
    };
    let delay = text
        .parse()
        .ok()
        .map(Duration::from_secs)
        .or_else(until_date)?;
    Some(delay.min(LONGEST_WAIT))
}

fn unanswered(error: ureq::Error) -> Failure {
    match error {
        ureq::Error::Timeout(_) => Failure::timed_out(),
        ureq::Error::BodyExceedsLimit(_) => {
            Failure::new(Fault::Refused, "answered with more than 4 MiB")
        }
        ureq::Error::Io(cause) => Failure::disconnected(&cause),
        other => Failure::disconnected(&other),
    }
}

fn tls_config(tls: Tls) -> Result<TlsConfig> {
    let convert = |der: rustls::pki_types::CertificateDer| Certificate::from_der(&der).to_owned();
    let authorities = match &tls.authorities {
        Some(pem) => tls::certificates(pem).collect(),
        None => rustls_native_certs::load_native_certs().certs,
    };
    if authorities.is_empty() {
        return Err(tls::unusable(
            "the system has no trusted certificates; name some in tls.certificate",
        ));
    }
    let identity = tls.identity.map(|identity| {
        let key = PrivateKey::from_pem(&identity.key)
            .map_err(|cause| tls::unusable(cause.to_string()))?;
        let chain = Vec::from_iter(tls::certificates(&identity.chain).map(convert));
        Ok(ClientCert::new_with_certs(&chain, key))
    });
    Ok(TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(tls::provider()))
        .root_certs(authorities.into_iter().map(convert).into())
        .client_cert(identity.transpose()?)
        .build())
}
