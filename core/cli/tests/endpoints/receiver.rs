//! A collector on an ephemeral loopback port: hyper for HTTP and tonic for gRPC, answering by script.

use std::convert::Infallible;
use std::io::Read;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use flate2::read::GzDecoder;
use http::{HeaderMap, Request, Response};
use http_body_util::{BodyExt, Full};
use prost::Message;
use spansink::otlp::{
    ExportTracePartialSuccess, ExportTraceServiceRequest, ExportTraceServiceResponse, Span,
    into_spans,
};
use spansink::{OpenTelemetryConfig, OtlpTransport};
use tokio::net::TcpSocket;
use tokio::sync::oneshot;
use tonic::body::Body;
use tonic::codec::CompressionEncoding;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Server, ServerTlsConfig};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};
use tower::service_fn;

#[derive(Clone)]
pub struct Seen {
    /// How many requests came before this one.
    pub number: usize,
    pub at: Instant,
    pub target: String,
    pub headers: HeaderMap,
    pub bytes: usize,
    pub spans: usize,
}

pub enum Reply {
    Accept,
    AcceptAfter(Duration),
    Hang,
    Partial(i64, String),
    /// An HTTP status or a gRPC code, with a message and perhaps a delay in seconds.
    Fail(u16, Code, String, Option<u64>),
    /// An HTTP status, one header and a body.
    Http(u16, &'static str, String, &'static str),
}

impl Reply {
    pub fn unavailable(delay: Option<u64>) -> Self {
        Self::Fail(503, Code::Unavailable, String::new(), delay)
    }
}

struct State {
    script: Box<dyn Fn(&Seen) -> Reply + Send + Sync>,
    seen: Mutex<Vec<Seen>>,
    spans: Mutex<Vec<Span>>,
}

pub struct Receiver {
    pub address: SocketAddr,
    /// Holds the port, which refuses connections until [`Self::listen`].
    socket: Option<TcpSocket>,
    state: Arc<State>,
    _running: Option<oneshot::Sender<()>>,
}

impl Receiver {
    pub fn start(script: impl Fn(&Seen) -> Reply + Send + Sync + 'static) -> Self {
        let mut receiver = Self::down(script);
        receiver.listen(None);
        receiver
    }

    pub fn down(script: impl Fn(&Seen) -> Reply + Send + Sync + 'static) -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
        let state = State {
            script: Box::new(script),
            seen: Mutex::default(),
            spans: Mutex::default(),
        };
        Self {
            address: socket.local_addr().unwrap(),
            socket: Some(socket),
            state: Arc::new(state),
            _running: None,
        }
    }

    pub fn listen(&mut self, tls: Option<ServerTlsConfig>) {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime.block_on(async { self.socket.take().unwrap().listen(64).unwrap() });
        let mut server = Server::builder().accept_http1(true);
        if let Some(tls) = tls {
            server = server.tls_config(tls).unwrap();
        }
        let state = self.state.clone();
        let service = service_fn(move |request| serve(state.clone(), request));
        let (running, dropped) = oneshot::channel();
        self._running = Some(running);
        thread::spawn(move || {
            let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
            runtime.spawn(async move { server.serve_with_incoming(service, incoming).await });
            let _ = runtime.block_on(dropped);
        });
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// With a timeout that a busy machine will not reach.
    pub fn config(&self, transport: OtlpTransport) -> OpenTelemetryConfig {
        OpenTelemetryConfig::endpoint(self.url())
            .with_transport(transport)
            .with_timeout(Duration::from_secs(30))
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.state.seen.lock().unwrap().clone()
    }

    /// The spans of the requests that were accepted whole.
    pub fn spans(&self) -> Vec<Span> {
        self.state.spans.lock().unwrap().clone()
    }
}

async fn serve(state: Arc<State>, request: Request<Body>) -> Result<Response<Body>, Infallible> {
    let (target, headers) = (
        request.uri().path_and_query().unwrap().to_string(),
        request.headers().clone(),
    );
    let is_grpc = headers["content-type"] == "application/grpc";
    let is_compressed = headers.contains_key("content-encoding");
    let decide = move |request| decide(state.clone(), target.clone(), headers.clone(), request);
    if is_grpc {
        let method = service_fn(|request: tonic::Request<_>| {
            let reply = decide(request.into_inner());
            async { grpc_answer(reply.await).map(tonic::Response::new) }
        });
        let mut server = tonic::server::Grpc::new(tonic_prost::ProstCodec::default())
            .accept_compressed(CompressionEncoding::Gzip);
        return Ok(server.unary(method, request).await);
    }
    let mut body = request.into_body().collect().await.unwrap().to_bytes();
    if is_compressed {
        let mut expanded = Vec::new();
        GzDecoder::new(&*body).read_to_end(&mut expanded).unwrap();
        body = expanded.into();
    }
    Ok(http_answer(decide(Message::decode(body).unwrap()).await))
}

async fn decide(
    state: Arc<State>,
    target: String,
    headers: HeaderMap,
    request: ExportTraceServiceRequest,
) -> Reply {
    let bytes = request.encoded_len();
    let spans = Vec::from_iter(into_spans(request).map(|(_, span)| span));
    let reply = {
        let mut all = state.seen.lock().unwrap();
        let number = all.len();
        all.push(Seen {
            number,
            at: Instant::now(),
            target,
            headers,
            bytes,
            spans: spans.len(),
        });
        (state.script)(&all[number])
    };
    match reply {
        Reply::Accept => {}
        Reply::AcceptAfter(delay) => tokio::time::sleep(delay).await,
        Reply::Hang => std::future::pending().await,
        other => return other,
    }
    state.spans.lock().unwrap().extend(spans);
    Reply::Accept
}

fn grpc_answer(reply: Reply) -> Result<ExportTraceServiceResponse, Status> {
    match reply {
        Reply::Partial(rejected_spans, error_message) => Ok(ExportTraceServiceResponse {
            partial_success: Some(ExportTracePartialSuccess {
                rejected_spans,
                error_message,
            }),
        }),
        Reply::Fail(_, code, message, None) => Err(Status::new(code, message)),
        Reply::Fail(_, code, message, delay) => {
            let details = ErrorDetails::with_retry_info(delay.map(Duration::from_secs));
            Err(Status::with_error_details(code, message, details))
        }
        _ => Ok(ExportTraceServiceResponse::default()),
    }
}

fn http_answer(reply: Reply) -> Response<Body> {
    let protobuf = Response::builder().header("content-type", "application/x-protobuf");
    let (response, body) = match reply {
        Reply::Http(status, name, value, body) => (
            Response::builder().status(status).header(name, value),
            body.into(),
        ),
        Reply::Fail(status, _, message, delay) => {
            let response = delay.into_iter().fold(protobuf, |response, delay| {
                response.header("retry-after", delay)
            });
            let body = tonic_types::Status {
                message,
                ..Default::default()
            };
            (response.status(status), body.encode_to_vec())
        }
        success => (protobuf, grpc_answer(success).unwrap().encode_to_vec()),
    };
    response
        .body(Body::new(Full::new(prost::bytes::Bytes::from(body))))
        .unwrap()
}
