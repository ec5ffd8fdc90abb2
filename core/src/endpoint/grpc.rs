//! OTLP/gRPC, on a private runtime that runs only while a request is under way.

use std::error::Error;
use std::sync::Mutex;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::uri::PathAndQuery;
use http::{HeaderMap, Uri};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use prost::Message;
use prost::bytes::BufMut;
use tokio::runtime::{Builder, Runtime};
use tonic::codec::{Codec, CompressionEncoding, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::metadata::MetadataMap;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity};
use tonic::{Code, Request, Status};
use tonic_types::StatusExt;
use ureq::Proxy;

use super::answer::{Answer, Failure, Fault, MAX_RESPONSE_BYTES, speaks_of_size};
use super::client::{LONGEST_WAIT, USER_AGENT, bare_host};
use super::tls::{self, Tls};
use crate::error::Result;
use crate::otlp::ExportTraceServiceResponse;
use crate::process::lock;

pub(super) struct Grpc {
    endpoint: Endpoint,
    tunnel: Option<Tunnel<HttpConnector>>,
    gzip: bool,
    /// Made on first use, off the application's threads, which may be inside another runtime.
    connection: Mutex<Option<Connection>>,
}

struct Connection {
    channel: Channel,
    runtime: Runtime,
}

impl Grpc {
    pub fn new(url: &Uri, tls: Option<Tls>, proxy: Option<Proxy>, gzip: bool) -> Result<Self> {
        let endpoint = Endpoint::from(url.clone()).user_agent(USER_AGENT);
        let endpoint = match tls {
            Some(tls) => endpoint.and_then(|endpoint| endpoint.tls_config(tls_config(url, tls))),
            None => endpoint,
        };
        let endpoint = endpoint
            .map_err(|error| tls::unusable(error.source().unwrap_or(&error).to_string()))?;
        Ok(Self {
            endpoint,
            tunnel: proxy.as_ref().map(tunnel),
            gzip,
            connection: Mutex::new(None),
        })
    }

    pub fn export(&self, url: &Uri, headers: &HeaderMap, body: &[u8], timeout: Duration) -> Answer {
        let kept = lock(&self.connection).take();
        let connection = match kept {
            Some(connection) => connection,
            None => self
                .connect()
                .map_err(|cause| Failure::disconnected(&cause))?,
        };
        let mut request = Request::new(body.to_vec());
        *request.metadata_mut() = MetadataMap::from_headers(headers.clone());
        let method = url
            .path_and_query()
            .cloned()
            .unwrap_or(PathAndQuery::from_static("/"));
        let mut client = tonic::client::Grpc::new(connection.channel.clone())
            .max_decoding_message_size(MAX_RESPONSE_BYTES);
        if self.gzip {
            client = client.send_compressed(CompressionEncoding::Gzip);
        }
        let call = async {
            client
                .ready()
                .await
                .map_err(|cause| Failure::disconnected(&cause))?;
            let response = client
                .unary(request, method, Encoded)
                .await
                .map_err(|status| interpret(&status))?;
            Ok(response.into_inner().partial_success.unwrap_or_default())
        };
        let answer = connection
            .runtime
            .block_on(async { tokio::time::timeout(timeout, call).await });
        let answer: Answer = answer.unwrap_or_else(|_| Err(Failure::timed_out()));
        if answer.is_ok() {
            *lock(&self.connection) = Some(connection);
        } else {
            // The connection may be dead without knowing it, and a name lookup may still be running.
            connection.runtime.shutdown_background();
        }
        answer
    }

    fn connect(&self) -> std::io::Result<Connection> {
        let runtime = Builder::new_current_thread()
            .enable_io()
            .enable_time()
            .build()?;
        let channel = runtime.block_on(async {
            match self.tunnel.clone() {
                Some(tunnel) => self.endpoint.connect_with_connector_lazy(tunnel),
                None => self.endpoint.connect_lazy(),
            }
        });
        Ok(Connection { channel, runtime })
    }
}

fn tunnel(proxy: &Proxy) -> Tunnel<HttpConnector> {
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    let tunnel = Tunnel::new(proxy.uri().clone(), connector);
    let Some(user) = proxy.username() else {
        return tunnel;
    };
    let secret = format!("{user}:{}", proxy.password().unwrap_or_default());
    let header = format!("Basic {}", BASE64_STANDARD.encode(secret));
    tunnel.with_auth(header.try_into().expect("base64 is ASCII"))
}

fn interpret(status: &Status) -> Failure {
    // Only a status that tonic made up for a broken connection has a source.
    if let Some(cause) = status.source() {
        return Failure::disconnected(cause);
    }
    let advice = status.get_details_retry_info();
    let delay = advice.map(|advice| advice.retry_delay.unwrap_or_default().min(LONGEST_WAIT));
    let fault = match status.code() {
        Code::Unavailable | Code::ResourceExhausted if delay.is_some() => Fault::Throttled,
        Code::ResourceExhausted | Code::OutOfRange if speaks_of_size(status.message()) => {
            Fault::TooLarge
        }
        Code::Cancelled
        | Code::DeadlineExceeded
        | Code::Aborted
        | Code::OutOfRange
        | Code::Unavailable
        | Code::DataLoss => Fault::Unavailable,
        _ => Fault::Refused,
    };
    let remark = match status.code() {
        // These may repeat a credential in a form that cannot be recognised.
        Code::Unauthenticated | Code::PermissionDenied => "",
        _ => status.message(),
    };
    Failure {
        remark: remark.into(),
        delay: delay.unwrap_or_default(),
        ..Failure::new(
            fault,
            format!("answered with gRPC status {:?}", status.code()),
        )
    }
}

fn tls_config(url: &Uri, tls: Tls) -> ClientTlsConfig {
    let config = ClientTlsConfig::new().domain_name(bare_host(url));
    let config = match tls.authorities {
        Some(pem) => config.ca_certificate(Certificate::from_pem(pem)),
        None => config.with_native_roots(),
    };
    match tls.identity {
        Some(identity) => config.identity(Identity::from_pem(identity.chain, identity.key)),
        None => config,
    }
}

/// A codec for requests that are already encoded.
struct Encoded;

impl Codec for Encoded {
    type Encode = Vec<u8>;
    type Decode = ExportTraceServiceResponse;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Encoded {
    type Item = Vec<u8>;
    type Error = Status;

    fn encode(&mut self, request: Vec<u8>, buffer: &mut EncodeBuf) -> Result<(), Status> {
        buffer.put_slice(&request);
        Ok(())
    }
}

impl Decoder for Encoded {
    type Item = ExportTraceServiceResponse;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf) -> Result<Option<Self::Item>, Status> {
        let response = Message::decode(buffer).map_err(|cause| Status::internal(cause.to_string()));
        response.map(Some)
    }
}
