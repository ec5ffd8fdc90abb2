//! Reading trace files: spellings, damage, directories, trees and calls.

mod arbitrary;
mod calls;
mod damage;
mod directories;
mod foreign;
mod protobuf;
mod samples;
mod spellings;
mod traces;

use std::io::Cursor;

use prost::Message;
use spansink::otlp::{
    AnyValue, ArrayValue, ExportTraceServiceRequest, ResourceSpans, ScopeSpans, Span, Value,
    attribute, into_spans,
};
use spansink::read::{ProblemKind, Reader, Run};
use spansink::{Encoder, OtlpFileFormat};

const FORMATS: [OtlpFileFormat; 2] = [OtlpFileFormat::JsonLines, OtlpFileFormat::Proto];

/// A span that starts at its number. Parent 0 is none.
fn span(number: u64, parent: u64) -> Span {
    Span {
        trace_id: vec![7; 16],
        span_id: number.to_be_bytes().into(),
        parent_span_id: if parent == 0 {
            Vec::new()
        } else {
            parent.to_be_bytes().into()
        },
        name: number.to_string(),
        start_time_unix_nano: number,
        end_time_unix_nano: number + 1000,
        ..Span::default()
    }
}

fn with(mut span: Span, attributes: &[(&str, Value)]) -> Span {
    span.attributes.extend(
        attributes
            .iter()
            .map(|(key, value)| attribute(*key, value.clone())),
    );
    span
}

fn text(text: &str) -> Value {
    Value::StringValue(text.into())
}

fn nest(levels: usize, innermost: Value) -> Value {
    (0..levels).fold(innermost, |value, _| {
        Value::ArrayValue(ArrayValue {
            values: vec![AnyValue { value: Some(value) }],
        })
    })
}

fn request(spans: impl IntoIterator<Item = Span>) -> ExportTraceServiceRequest {
    let scope = ScopeSpans {
        spans: spans.into_iter().collect(),
        ..ScopeSpans::default()
    };
    ExportTraceServiceRequest {
        resource_spans: vec![ResourceSpans {
            scope_spans: vec![scope],
            ..ResourceSpans::default()
        }],
    }
}

fn frame(message: &[u8]) -> Vec<u8> {
    [&(message.len() as u32).to_be_bytes(), message].concat()
}

/// The request as spansink writes it.
fn encode(format: OtlpFileFormat, request: ExportTraceServiceRequest) -> Vec<u8> {
    let (mut encoder, mut records) = (Encoder::new(format), Vec::new());
    into_spans(request)
        .for_each(|(origin, span)| encoder.push(&origin, span, &mut records).unwrap());
    records.extend(encoder.finish());
    records
        .iter()
        .flat_map(|record| record.bytes())
        .copied()
        .collect()
}

/// A record of one root span.
fn record(format: OtlpFileFormat, number: u64) -> Vec<u8> {
    encode(format, request([span(number, 0)]))
}

fn line(number: u64) -> String {
    String::from_utf8(record(OtlpFileFormat::JsonLines, number)).unwrap()
}

fn try_read(bytes: impl Into<Vec<u8>>) -> Result<Run, String> {
    Run::collect(Reader::from_stream("input", Cursor::new(bytes.into())))
        .map_err(|error| error.to_string())
}

fn read(bytes: impl Into<Vec<u8>>) -> Run {
    try_read(bytes).unwrap()
}

fn read_spans(spans: impl IntoIterator<Item = Span>) -> Run {
    read(frame(&request(spans).encode_to_vec()))
}

fn names(run: &Run) -> Vec<&str> {
    run.spans.iter().map(|read| &*read.span.name).collect()
}

fn names_at<'a>(run: &'a Run, indexes: &[usize]) -> Vec<&'a str> {
    indexes
        .iter()
        .map(|index| &*run.spans[*index].span.name)
        .collect()
}

fn kinds(run: &Run) -> Vec<ProblemKind> {
    run.problems.iter().map(|problem| problem.kind).collect()
}
