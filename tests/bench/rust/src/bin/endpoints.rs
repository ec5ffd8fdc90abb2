//! Spans per second to a loopback receiver, beside `opentelemetry-otlp`.

use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering};

use http::{HeaderMap, Request, Response};
use http_body_util::{BodyExt, Full};
use opentelemetry_otlp::{Protocol, WithExportConfig};
use opentelemetry_sdk::trace::{SpanData, SpanExporter};
use prost::bytes::Bytes;
use spansink::{OpenTelemetryConfig, OtlpTransport, Sink};
use spansink_bench::*;
use tokio::runtime::Runtime;
use tonic::body::Body;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;

const ROUNDS: usize = 5;
const BATCH: usize = 512;
/// A gRPC message follows a flag byte and its length.
const GRPC_PREFIX: [u8; 5] = [0; 5];

static RECEIVED: AtomicUsize = AtomicUsize::new(0);

fn main() {
    let (server, client) = (Runtime::new().unwrap(), Runtime::new().unwrap());
    let url = server.block_on(start_receiver());
    for (transport, name) in [
        (OtlpTransport::HttpBinary, "HTTP"),
        (OtlpTransport::Grpc, "gRPC"),
    ] {
        for workload in [
            Workload::Small,
            Workload::Llm,
            Workload::Mixed,
            Workload::ManyEvents,
        ] {
            let case = format!("{name}, {}", workload.name());
            if !is_selected(&case) {
                continue;
            }
            let spans = workload.spans(workload.usual_count());
            let rate = |seconds: f64| {
                assert_eq!(RECEIVED.swap(0, Ordering::Relaxed), spans.len());
                spans.len() as f64 / seconds
            };
            let [ours, peer] = interleave(
                ROUNDS,
                [&mut || rate(ours(&url, transport, &spans)), &mut || {
                    rate(peer(&client, &url, transport, &spans))
                }],
            );
            Row {
                case,
                unit: "spans/s",
                ours,
                peer_name: "opentelemetry-otlp",
                peer: Some(peer),
                target: Some(1.0),
                ..Row::default()
            }
            .print();
        }
    }
}

fn ours(url: &str, transport: OtlpTransport, spans: &[SpanData]) -> f64 {
    let config = OpenTelemetryConfig::endpoint(url).with_transport(transport);
    timed_through(&Sink::open([config]).unwrap(), spans.to_vec())
}

/// Full batches, one export at a time as the SDK's processor makes them, without that processor's cost.
fn peer(runtime: &Runtime, url: &str, transport: OtlpTransport, spans: &[SpanData]) -> f64 {
    let _context = runtime.enter();
    let builder = opentelemetry_otlp::SpanExporter::builder();
    let exporter = match transport {
        OtlpTransport::HttpBinary => builder
            .with_http()
            .with_protocol(Protocol::HttpBinary)
            .with_endpoint(url)
            .build(),
        OtlpTransport::Grpc => builder.with_tonic().with_endpoint(url).build(),
    };
    let mut exporter = exporter.unwrap();
    exporter.set_resource(&resource());
    let batches = Vec::from_iter(spans.chunks(BATCH).map(<[_]>::to_vec));
    timed(|| {
        for batch in batches {
            runtime.block_on(exporter.export(batch)).unwrap();
        }
    })
}

async fn start_receiver() -> String {
    let incoming = TcpIncoming::bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", incoming.local_addr().unwrap());
    let server = Server::builder().accept_http1(true);
    let incoming = incoming.with_nodelay(Some(true));
    tokio::spawn(async move {
        server
            .serve_with_incoming(tower::service_fn(receive), incoming)
            .await
    });
    url
}

async fn receive(request: Request<Body>) -> Result<Response<Body>, Infallible> {
    let media_type = request.headers()["content-type"].clone();
    let is_grpc = media_type == "application/grpc";
    let body = request.into_body().collect().await.unwrap().to_bytes();
    let message = &body[if is_grpc { GRPC_PREFIX.len() } else { 0 }..];
    RECEIVED.fetch_add(count_request(message), Ordering::Relaxed);
    let body = if is_grpc {
        let status = HeaderMap::from_iter([("grpc-status".parse().unwrap(), 0.into())]);
        Body::new(
            Full::new(Bytes::from_static(&GRPC_PREFIX)).with_trailers(async { Some(Ok(status)) }),
        )
    } else {
        Body::empty()
    };
    Ok(Response::builder()
        .header("content-type", media_type)
        .body(body)
        .unwrap())
}
