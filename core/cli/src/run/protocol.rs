//! How OTLP spells requests and answers, over HTTP and over gRPC.

use std::convert::Infallible;
use std::future::ready;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Method, StatusCode};
use prost::Message;
use serde_json::json;
use spansink::Request;
use spansink::otlp::{ExportTracePartialSuccess, ExportTraceServiceResponse};
use tonic::Code;

use super::body::{self, Compression};

pub type Response = hyper::Response<BoxBody<Bytes, Infallible>>;

const GRPC_PATH: &str = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
const GRPC_ENCODING: HeaderName = HeaderName::from_static("grpc-encoding");
/// A flag for compression, then the message's length.
const GRPC_PREFIX_BYTES: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    HttpProtobuf,
    HttpJson,
    Grpc,
}

/// Why a request was not taken.
pub struct Refusal {
    pub reason: Reason,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    NoToken,
    NotPost,
    OtherSignal,
    WrongPath,
    Unsupported,
    TooLarge,
    Malformed,
    /// The only one that a client should retry.
    NotWritten,
}

impl Reason {
    pub fn because(self, message: impl ToString) -> Refusal {
        Refusal {
            reason: self,
            message: message.to_string(),
        }
    }

    fn statuses(self) -> (StatusCode, Code) {
        match self {
            Self::NoToken => (StatusCode::UNAUTHORIZED, Code::Unauthenticated),
            Self::NotPost => (StatusCode::METHOD_NOT_ALLOWED, Code::Unimplemented),
            Self::OtherSignal | Self::WrongPath => (StatusCode::NOT_FOUND, Code::Unimplemented),
            Self::Unsupported => (StatusCode::UNSUPPORTED_MEDIA_TYPE, Code::Unimplemented),
            Self::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, Code::ResourceExhausted),
            Self::Malformed => (StatusCode::BAD_REQUEST, Code::InvalidArgument),
            Self::NotWritten => (StatusCode::SERVICE_UNAVAILABLE, Code::Unavailable),
        }
    }
}

/// Refuses anything but an export of traces.
pub fn check_route(request: &Parts) -> Result<(), Refusal> {
    let path = request.uri.path();
    let names_other_signal = |part| matches!(part, "metrics" | "logs" | "profiles");
    if request.method != Method::POST {
        Err(Reason::NotPost.because("OTLP requests use POST"))
    } else if matches!(path.trim_matches('/'), "" | "v1/traces") || path == GRPC_PATH {
        Ok(())
    } else if path.split(['/', '.']).any(names_other_signal) {
        Err(Reason::OtherSignal.because("spansink takes traces only"))
    } else {
        Err(Reason::WrongPath.because(format_args!("traces go to /v1/traces, not {path:.80}")))
    }
}

impl Protocol {
    pub fn of(headers: &HeaderMap) -> Result<Self, Refusal> {
        let content_type = lowercase(headers, header::CONTENT_TYPE);
        match content_type.split(';').next().unwrap_or_default().trim() {
            "application/x-protobuf" | "application/protobuf" => Ok(Self::HttpProtobuf),
            "application/json" => Ok(Self::HttpJson),
            "application/grpc" | "application/grpc+proto" => Ok(Self::Grpc),
            other => Err(Reason::Unsupported.because(format_args!(
                "the content type is {other:?}, not application/x-protobuf or application/json"
            ))),
        }
    }

    pub fn compression(self, headers: &HeaderMap) -> Result<Compression, Refusal> {
        Compression::named(&match self {
            Self::Grpc => lowercase(headers, GRPC_ENCODING),
            _ => lowercase(headers, header::CONTENT_ENCODING),
        })
    }

    /// The request's own bytes, without framing or compression.
    pub fn message(self, body: Bytes, compression: Compression) -> Result<Bytes, Refusal> {
        let (message, compression) = match self {
            Self::Grpc => unframe(&body, compression)?,
            _ => (&*body, compression),
        };
        compression.expand(body.slice_ref(message))
    }

    pub fn decode(self, message: &Bytes) -> Result<Request, Refusal> {
        let request = match self {
            Self::HttpJson => Request::from_json(message),
            _ => Request::from_protobuf(message.clone()),
        };
        request.map_err(|error| Reason::Malformed.because(error))
    }

    pub fn accept(self, partial_success: Option<ExportTracePartialSuccess>) -> Response {
        let response = ExportTraceServiceResponse { partial_success };
        match (self, &response.partial_success) {
            (Self::HttpProtobuf, _) => self.respond(response.encode_to_vec(), None),
            (Self::HttpJson, None) => self.respond("{}", None),
            (Self::HttpJson, Some(partial)) => {
                let partial = json!({
                    "rejectedSpans": partial.rejected_spans.to_string(),
                    "errorMessage": partial.error_message,
                });
                self.respond(json!({ "partialSuccess": partial }).to_string(), None)
            }
            (Self::Grpc, _) => {
                let message = response.encode_to_vec();
                let length = (message.len() as u32).to_be_bytes();
                let trailers = grpc_status(Code::Ok, String::new());
                self.respond([&[0][..], &length, &message].concat(), Some(trailers))
            }
        }
    }

    pub fn refuse(self, Refusal { reason, message }: Refusal) -> Response {
        let (status, code) = reason.statuses();
        let mut response = match self {
            Self::Grpc => {
                // With no message, the status goes in the headers.
                let mut response = self.respond("", None);
                response.headers_mut().extend(grpc_status(code, message));
                return response;
            }
            Self::HttpJson => {
                let status = json!({ "code": code as i32, "message": message });
                self.respond(status.to_string(), None)
            }
            Self::HttpProtobuf => {
                let status = tonic_types::Status {
                    code: code as i32,
                    message,
                    details: Vec::new(),
                };
                self.respond(status.encode_to_vec(), None)
            }
        };
        *response.status_mut() = status;
        let advice = match reason {
            Reason::NotWritten => Some((header::RETRY_AFTER, HeaderValue::from(1))),
            Reason::NotPost => Some((header::ALLOW, HeaderValue::from_static("POST"))),
            _ => None,
        };
        response.headers_mut().extend(advice);
        response
    }

    fn respond(self, body: impl Into<Bytes>, trailers: Option<HeaderMap>) -> Response {
        let content_type = match self {
            Self::HttpProtobuf => "application/x-protobuf",
            Self::HttpJson => "application/json",
            Self::Grpc => "application/grpc",
        };
        let body = Full::new(body.into());
        let mut response = Response::new(match trailers {
            Some(trailers) => body.with_trailers(ready(Some(Ok(trailers)))).boxed(),
            None => body.boxed(),
        });
        let content_type = HeaderValue::from_static(content_type);
        response
            .headers_mut()
            .insert(header::CONTENT_TYPE, content_type);
        response
    }
}

/// The one message of a gRPC call, and how it is compressed.
fn unframe(body: &[u8], declared: Compression) -> Result<(&[u8], Compression), Refusal> {
    let malformed = || Reason::Malformed.because("the body is not one whole gRPC message");
    let ([flag, length @ ..], message) = body
        .split_first_chunk::<GRPC_PREFIX_BYTES>()
        .ok_or_else(malformed)?;
    let length = u32::from_be_bytes(*length) as usize;
    body::check_size(length as u64)?;
    match flag {
        _ if length != message.len() => Err(malformed()),
        0 => Ok((message, Compression::Identity)),
        1 if declared != Compression::Identity => Ok((message, declared)),
        _ => Err(malformed()),
    }
}

fn grpc_status(code: Code, message: String) -> HeaderMap {
    let mut headers = HeaderMap::new();
    let status = tonic::Status::new(code, message);
    status
        .add_header(&mut headers)
        .expect("any message can be percent-encoded");
    headers
}

fn lowercase(headers: &HeaderMap, name: HeaderName) -> String {
    let value = headers.get(name).map(HeaderValue::as_bytes);
    String::from_utf8_lossy(value.unwrap_or_default()).to_ascii_lowercase()
}
