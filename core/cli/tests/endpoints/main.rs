//! Endpoints against receivers that each test starts on loopback. They are tested beside the
//! command because its build always has gRPC.

mod answers;
mod credentials;
mod fan_out;
mod proxies;
mod receiver;
mod send_command;
mod tls;

use std::ops::Range;
use std::sync::Arc;

use spansink::otlp::{Origin, Span, Value, attribute};
use spansink::{OtlpTransport, Sink};

const TRANSPORTS: [OtlpTransport; 2] = [OtlpTransport::HttpBinary, OtlpTransport::Grpc];

fn span(number: u64, text_bytes: usize) -> Span {
    Span {
        trace_id: vec![7; 16],
        span_id: (number + 1).to_be_bytes().into(),
        name: format!("step {number}"),
        attributes: vec![attribute(
            "text",
            Value::StringValue("x".repeat(text_bytes)),
        )],
        ..Span::default()
    }
}

fn spans(numbers: Range<u64>) -> Vec<Span> {
    numbers.map(|number| span(number, 10)).collect()
}

fn push(sink: &Sink, spans: Vec<Span>) {
    let origin = Arc::new(Origin::default());
    for span in spans {
        sink.push(&origin, span).unwrap();
    }
}

fn send(sink: &Sink, spans: Vec<Span>) -> Result<(), String> {
    push(sink, spans);
    sink.flush().map_err(|error| error.to_string())
}

/// The spans delivered to, and lost for, the destination at `index`.
fn counts(sink: &Sink, index: usize) -> (u64, u64) {
    let stats = &sink.stats()[index];
    (stats.delivered, stats.lost)
}
