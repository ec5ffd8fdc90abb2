//! Whatever is written reads back the same.

use fastrand::Rng;
use prost::Message;
use spansink::otlp::*;
use spansink::{OpenTelemetryConfig, Request, Sink, decode_request};

use super::protobuf::around;
use super::{FORMATS, encode, read};

fn word(rng: &mut Rng) -> String {
    let letters = [
        'a', 'é', '"', '\\', '\n', '\0', '{', '😀', '\u{2028}', '\u{7f}',
    ];
    (0..rng.usize(..40))
        .map(|_| letters[rng.usize(..letters.len())])
        .collect()
}

fn bytes(rng: &mut Rng, length: usize) -> Vec<u8> {
    (0..length).map(|_| rng.u8(..)).collect()
}

fn several<T>(rng: &mut Rng, mut make: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    (0..rng.usize(..3)).map(|_| make(rng)).collect()
}

fn value(rng: &mut Rng) -> AnyValue {
    let value = match rng.u8(..8) {
        0 => Value::StringValue(word(rng)),
        1 => Value::BoolValue(rng.bool()),
        2 => Value::IntValue(rng.i64(..) >> rng.u8(..64)),
        3 => Value::DoubleValue(
            Some(f64::from_bits(rng.u64(..)))
                .filter(|number| !number.is_nan())
                .unwrap_or(f64::INFINITY),
        ),
        4 => Value::BytesValue(word(rng).into()),
        5 => Value::ArrayValue(ArrayValue {
            values: several(rng, value),
        }),
        6 => Value::KvlistValue(KeyValueList {
            values: attributes(rng),
        }),
        _ => return AnyValue::default(),
    };
    AnyValue { value: Some(value) }
}

fn attributes(rng: &mut Rng) -> Vec<KeyValue> {
    several(rng, |rng| KeyValue {
        key: format!("{}{}", word(rng), rng.u64(..)),
        value: Some(value(rng)),
        key_strindex: 0,
    })
}

fn span(rng: &mut Rng) -> Span {
    Span {
        trace_id: bytes(rng, 16),
        span_id: bytes(rng, 8),
        trace_state: word(rng),
        parent_span_id: bytes(rng, 8),
        flags: rng.u32(..),
        name: word(rng),
        kind: rng.i32(0..8),
        start_time_unix_nano: rng.u64(..),
        end_time_unix_nano: rng.u64(..),
        attributes: attributes(rng),
        dropped_attributes_count: rng.u32(..),
        events: several(rng, |rng| Event {
            time_unix_nano: rng.u64(..),
            name: word(rng),
            attributes: attributes(rng),
            dropped_attributes_count: rng.u32(..),
        }),
        dropped_events_count: rng.u32(..),
        links: several(rng, |rng| Link {
            trace_id: bytes(rng, 16),
            span_id: bytes(rng, 8),
            trace_state: word(rng),
            attributes: attributes(rng),
            dropped_attributes_count: rng.u32(..),
            flags: rng.u32(..),
        }),
        dropped_links_count: rng.u32(..),
        status: Some(Status {
            message: word(rng),
            code: rng.i32(1..3),
        }),
    }
}

fn request(rng: &mut Rng) -> ExportTraceServiceRequest {
    let entity = |rng: &mut Rng| EntityRef {
        schema_url: word(rng),
        r#type: word(rng),
        id_keys: several(rng, word),
        description_keys: several(rng, word),
    };
    let resource = Resource {
        attributes: attributes(rng),
        dropped_attributes_count: rng.u32(1..),
        entity_refs: several(rng, entity),
    };
    let scope = InstrumentationScope {
        name: word(rng),
        version: word(rng),
        attributes: attributes(rng),
        dropped_attributes_count: rng.u32(1..),
    };
    let scope_spans = vec![ScopeSpans {
        scope: Some(scope),
        spans: vec![span(rng), span(rng)],
        schema_url: word(rng),
    }];
    ExportTraceServiceRequest {
        resource_spans: vec![ResourceSpans {
            resource: Some(resource),
            scope_spans,
            schema_url: word(rng),
        }],
    }
}

#[test]
fn every_field_and_value_reads_back_exactly_in_both_formats() {
    for seed in 0..300 {
        let request = request(&mut Rng::with_seed(seed));
        for format in FORMATS {
            let spans = read(encode(format, request.clone())).spans;
            let found = Vec::from_iter(spans.into_iter().map(|read| (read.origin, read.span)));
            assert_eq!(
                found,
                Vec::from_iter(into_spans(request.clone())),
                "seed {seed}, {format:?}"
            );
        }
    }
}

#[test]
fn changed_protobuf_is_decoded_or_refused_as_by_prost() {
    let (mut decoded, mut refused) = (0, 0);
    for seed in 0..4000 {
        let rng = &mut Rng::with_seed(seed);
        let mut bytes = request(rng).encode_to_vec();
        for _ in 0..rng.usize(1..3) {
            // The first bytes tell protobuf from JSON.
            let at = rng.usize(4..bytes.len());
            bytes[at] ^= 1 << rng.u8(..7);
        }
        let ours = decode_request(&bytes);
        let sorted = |mut request: Request| (request.spans(), request.take_refusals());
        assert_eq!(
            Request::from_bytes(&bytes).ok().map(sorted),
            ours.clone().ok().map(Request::from).map(sorted),
            "seed {seed}"
        );
        let ours = ours.map(|request| request.encode_to_vec());
        match ExportTraceServiceRequest::decode(&*bytes) {
            Err(error) if error.to_string().contains("UTF-8") => {}
            // Compared as bytes, since NaN differs from itself.
            Ok(request) if !request.resource_spans.is_empty() => {
                assert_eq!(ours, Ok(request.encode_to_vec()), "seed {seed}");
                decoded += 1;
            }
            _ => {
                assert!(ours.is_err(), "seed {seed}");
                refused += 1;
            }
        }
    }
    assert!(decoded > 500 && refused > 500, "{decoded}, {refused}");
}

/// A sink decodes each span into the memory of the one before it.
#[test]
fn a_queued_protobuf_span_inherits_nothing_from_earlier_ones() {
    let folder = tempfile::tempdir().unwrap();
    let config = |format| OpenTelemetryConfig::file_sink(folder.path()).with_format(format);
    let sink = Sink::open(FORMATS.map(config)).unwrap();
    let mut expected = Vec::new();
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        // Messages in a row are merged, which puts other fields between a span's attributes.
        let mut merged = span(rng).encode_to_vec();
        let later = Span {
            attributes: vec![attribute("later", Value::IntValue(rng.i64(..)))],
            ..Span::default()
        };
        later.encode(&mut merged).unwrap();
        let sparse = Span {
            attributes: vec![KeyValue::default()],
            ..Span::default()
        };
        for bytes in [
            request(rng).encode_to_vec(),
            around(&merged),
            around(&sparse.encode_to_vec()),
        ] {
            sink.write(&bytes).unwrap();
            sink.flush().unwrap();
            expected.extend(into_spans(
                ExportTraceServiceRequest::decode(&*bytes).unwrap(),
            ));
        }
    }
    for path in sink.paths() {
        let spans = read(std::fs::read(&path).unwrap()).spans;
        assert_eq!(spans.len(), expected.len());
        for (found, (origin, span)) in spans.iter().zip(&expected) {
            assert_eq!((&found.origin, &found.span), (origin, span), "{path:?}");
        }
    }
}
