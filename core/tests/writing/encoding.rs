//! The bytes: what they carry, how they are framed, and where they are split.

use std::fs;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use opentelemetry::trace::{self, SpanContext, SpanKind, TraceFlags, TraceState};
use opentelemetry::{Array, InstrumentationScope as SdkScope, Value as SdkValue};
use opentelemetry_proto::transform::trace::tonic::group_spans_by_resource_and_scope;
use opentelemetry_sdk::trace::{SpanData, SpanExporter};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use prost::Message;
use spansink::otlp::*;
use spansink::{
    Encoder, ErrorKind, FileSpanExporter, OtlpFileFormat, OtlpFileSinkSettings, Record,
};

use crate::decode;
use crate::support::*;

const MIB: usize = 1 << 20;

fn text() -> impl Strategy<Value = String> {
    let odd = prop::sample::select(
        &[
            '"', '\\', '\n', '\0', '\u{85}', '\u{2028}', '\u{2029}', ',', '}',
        ][..],
    );
    let letter = prop_oneof![any::<char>(), odd];
    prop_oneof![9 => vec(letter.clone(), 0..8), 1 => vec(letter, 100..200)]
        .prop_map(String::from_iter)
}

fn double() -> impl Strategy<Value = f64> {
    prop_oneof![
        any::<f64>(),
        prop::sample::select(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0][..])
    ]
}

fn attributes() -> impl Strategy<Value = Vec<opentelemetry::KeyValue>> {
    let value = prop_oneof![
        any::<bool>().prop_map(SdkValue::from),
        any::<i64>().prop_map(SdkValue::from),
        double().prop_map(SdkValue::from),
        text().prop_map(SdkValue::from),
        vec(any::<bool>(), 0..3).prop_map(|items| SdkValue::Array(items.into())),
        vec(any::<i64>(), 0..3).prop_map(|items| SdkValue::Array(items.into())),
        vec(double(), 0..3).prop_map(|items| SdkValue::Array(items.into())),
        vec(text().prop_map_into(), 0..3).prop_map(|items| SdkValue::Array(Array::String(items))),
    ];
    let pairs = btree_map(text(), value, 0..5);
    pairs.prop_map(|pairs| {
        pairs
            .into_iter()
            .map(|(key, value)| opentelemetry::KeyValue::new(key, value))
            .collect()
    })
}

fn time() -> impl Strategy<Value = SystemTime> {
    any::<u64>().prop_map(|nanos| SystemTime::UNIX_EPOCH + Duration::from_nanos(nanos))
}

prop_compose! {
    fn context()(trace: u128, span: u64, flags: u8, remote: bool, state in "(vendor=[a-z]{3})?") -> SpanContext {
        let state = state.parse().unwrap_or(TraceState::NONE);
        SpanContext::new(trace.into(), span.into(), TraceFlags::new(flags), remote, state)
    }
}

prop_compose! {
    fn span_data()(
        (span_context, parent, parent_span_is_remote) in (context(), prop_oneof![Just(0), any::<u64>()], any::<bool>()),
        span_kind in prop::sample::select(vec![SpanKind::Client, SpanKind::Server, SpanKind::Producer, SpanKind::Consumer, SpanKind::Internal]),
        (name, start_time, end_time, attributes) in (text(), time(), time(), attributes()),
        events in vec((text(), time(), attributes(), 0..3u32), 0..3),
        links in vec((context(), attributes(), 0..3u32), 0..3),
        status in prop_oneof![Just(trace::Status::Unset), Just(trace::Status::Ok), text().prop_map(trace::Status::error)],
        (scope, dropped) in (0..3u8, any::<[u32; 3]>()),
    ) -> SpanData {
        let instrumentation_scope = match scope {
            0 => SdkScope::default(),
            1 => SdkScope::builder("plain").build(),
            _ => SdkScope::builder("plain").with_version("2").with_schema_url("schema")
                .with_attributes([opentelemetry::KeyValue::new("a", 1)]).build(),
        };
        let mut span = SpanData {
            span_context, parent_span_id: parent.into(), parent_span_is_remote, span_kind, start_time, end_time,
            attributes, dropped_attributes_count: dropped[0], status, instrumentation_scope, ..sdk_span(name)
        };
        span.events.events = events.into_iter().map(|(a, b, c, d)| trace::Event::new(a, b, c, d)).collect();
        span.links.links = links.into_iter().map(|(a, b, c)| trace::Link::new(a, b, c)).collect();
        (span.events.dropped_count, span.links.dropped_count) = (dropped[1], dropped[2]);
        span
    }
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn both_formats_carry_exactly_the_official_conversion(batch in vec(span_data(), 1..8), resource in attributes()) {
        let resource = opentelemetry_sdk::Resource::builder_empty().with_schema_url(resource, "resource-schema").build();
        let mut resource_spans = group_spans_by_resource_and_scope(batch.clone(), &(&resource).into());
        resource_spans[0].resource.as_mut().unwrap().attributes.sort_by(|a, b| a.key.cmp(&b.key));
        // Compared as bytes, since NaN differs from itself.
        let expected = ExportTraceServiceRequest { resource_spans }.encode_to_vec();
        for format in FORMATS {
            let folder = Folder::new();
            let settings = OtlpFileSinkSettings { format, ..OtlpFileSinkSettings::new(folder.path()) };
            let mut exporter = FileSpanExporter::new(settings).unwrap();
            exporter.set_resource(&resource);
            pollster::block_on(exporter.export(batch.clone())).unwrap();
            let records = decode::records(&exporter.path().unwrap(), format);
            prop_assert_eq!(records.len(), 1);
            prop_assert_eq!(&records[0].1.encode_to_vec(), &expected);
        }
    }
}

fn written(format: OtlpFileFormat, spans: impl IntoIterator<Item = Span>) -> Folder {
    let folder = Folder::new();
    let sink = folder.open(format);
    spans.into_iter().for_each(|span| push(&sink, span));
    sink.shutdown().unwrap();
    folder
}

#[test]
fn json_is_spelled_as_the_specification_says() {
    let values = [
        Value::IntValue(i64::MIN),
        Value::IntValue(0),
        Value::BoolValue(false),
        Value::DoubleValue(1.0),
        Value::DoubleValue(f64::NAN),
        Value::DoubleValue(f64::INFINITY),
        Value::DoubleValue(f64::NEG_INFINITY),
        Value::BytesValue(vec![0xfb, 0xff]),
        Value::StringValue("\0\u{85}\u{2028}\u{2029}é".into()),
    ];
    let values = values
        .into_iter()
        .map(|value| AnyValue { value: Some(value) })
        .chain([AnyValue::default()])
        .collect();
    let span = Span {
        trace_id: vec![0xAB; 16],
        kind: spansink::otlp::SpanKind::Client.into(),
        start_time_unix_nano: u64::MAX,
        status: Some(Status {
            code: StatusCode::Error.into(),
            message: "why".into(),
        }),
        ..span_with("name", Value::ArrayValue(ArrayValue { values }))
    };
    let expected = concat!(
        r#"{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"abababababababababababababababab","#,
        r#""spanId":"0202020202020202","name":"name","kind":3,"startTimeUnixNano":"18446744073709551615","#,
        r#""attributes":[{"key":"key","value":{"arrayValue":{"values":[{"intValue":"-9223372036854775808"},"#,
        r#"{"intValue":"0"},{"boolValue":false},{"doubleValue":1.0},{"doubleValue":"NaN"},"#,
        r#"{"doubleValue":"Infinity"},{"doubleValue":"-Infinity"},{"bytesValue":"+/8="},"#,
        r#"{"stringValue":"\u0000\u0085\u2028\u2029é"},{}]}}}],"status":{"message":"why","code":2}}]}]}]}"#,
        "\n",
    );
    assert_eq!(
        fs::read_to_string(written(JSON, [span]).out()).unwrap(),
        expected
    );
}

#[test]
fn a_proto_record_is_a_big_endian_length_and_the_request() {
    let scope_spans = vec![ScopeSpans {
        spans: vec![span_of_size("a", 300)],
        ..Default::default()
    }];
    let resource_spans = vec![ResourceSpans {
        scope_spans,
        ..Default::default()
    }];
    let request = ExportTraceServiceRequest { resource_spans }.encode_to_vec();
    let expected = [&(request.len() as u32).to_be_bytes()[..], &request].concat();
    assert_eq!(
        fs::read(written(PROTO, [span_of_size("a", 300)]).out()).unwrap(),
        expected
    );
}

#[test]
fn a_request_keeps_its_resources_scopes_and_entities() {
    let entity = EntityRef {
        schema_url: "s".into(),
        r#type: "host".into(),
        id_keys: vec!["id".into()],
        description_keys: vec!["d".into()],
    };
    let group = |service: &str| ResourceSpans {
        resource: Some(Resource {
            attributes: vec![attribute(
                "service.name",
                Value::StringValue(service.into()),
            )],
            dropped_attributes_count: 3,
            entity_refs: vec![entity.clone()],
        }),
        schema_url: "resource-schema".into(),
        scope_spans: Vec::from(["x", "y"].map(|name| ScopeSpans {
            scope: Some(InstrumentationScope {
                name: name.into(),
                dropped_attributes_count: 1,
                ..Default::default()
            }),
            spans: vec![span(service), span(name)],
            schema_url: "scope-schema".into(),
        })),
    };
    let request = ExportTraceServiceRequest {
        resource_spans: vec![group("a"), group("b")],
    };
    for format in FORMATS {
        let folder = Folder::new();
        let sink =
            spansink::Sink::open([folder.config(format).with_scheduled_delay_millis(600_000)])
                .unwrap();
        sink.write(request.encode_to_vec().as_slice()).unwrap();
        sink.shutdown().unwrap();
        assert_eq!(decode::records(&folder.out(), format)[0].1, request);
    }
}

#[test]
fn no_record_passes_one_mib_unless_it_is_one_larger_span() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut sizes: Vec<usize> = (0..60).map(|_| random.usize(..200_000)).collect();
    sizes.insert(30, 3 * MIB);
    // Pairs whose sum comes within a few bytes of the limit, from either side.
    sizes.extend((0..12).flat_map(|step| [MIB / 2, MIB / 2 - 40 * step]));
    let spans: Vec<_> = sizes
        .iter()
        .zip(0..)
        .map(|(size, name)| span_of_size(name, *size))
        .collect();
    for format in FORMATS {
        let folder = written(format, spans.clone());
        assert!(decode::spans(&folder.out(), format) == spans);
        let large: Vec<_> = decode::records(&folder.out(), format)
            .into_iter()
            .filter(|(size, _)| *size > MIB)
            .collect();
        assert_eq!(large.len(), 1);
        assert_eq!(into_spans(large[0].1.clone()).count(), 1);
    }
}

#[test]
fn large_records_keep_each_span_with_its_own_scope() {
    let origins = [0, 1, 20_000].map(|length| {
        Arc::new(Origin {
            scope_schema_url: "s".repeat(length),
            ..Origin::default()
        })
    });
    let mut random = fastrand::Rng::with_seed(2);
    for format in FORMATS {
        let (mut encoder, mut records) = (Encoder::new(format), Vec::new());
        let (mut given, mut origin) = (Vec::new(), &origins[0]);
        for name in 0..120 {
            if random.u8(..4) == 0 {
                origin = &origins[random.usize(..3)];
            }
            let span = span_of_size(format!("{name:03}"), random.usize(..400_000));
            encoder.push(origin, span.clone(), &mut records).unwrap();
            given.push((origin.clone(), span));
        }
        records.extend(encoder.finish());
        let folder = Folder::new();
        let bytes = Vec::from_iter(records.iter().map(Record::bytes)).concat();
        fs::write(folder.out(), bytes).unwrap();
        let written = decode::records(&folder.out(), format);
        assert!(written.iter().all(|(size, _)| *size <= MIB));
        let mut found = Vec::from_iter(written.into_iter().flat_map(|(_, it)| into_spans(it)));
        found.sort_by(|a, b| a.1.name.cmp(&b.1.name));
        assert!(found == given, "{format:?}");
    }
}

#[test]
fn long_text_survives_being_escaped_in_pieces() {
    let span = span_with(
        "long",
        Value::StringValue("\"東\u{2028}\n🙂".repeat(30_000)),
    );
    assert!(decode::spans(&written(JSON, [span.clone()]).out(), JSON) == [span]);
}

#[test]
fn a_unicode_line_break_is_escaped_wherever_it_stands() {
    let breaks = ['\u{85}', '\u{2028}', '\u{2029}'];
    let mut spans = Vec::new();
    for line_break in breaks {
        for (before, after) in (0..70).flat_map(|before| [0, 1, 2, 40].map(|at| (before, at))) {
            let (before, after) = ("a".repeat(before), "b".repeat(after));
            spans.push(span(format!("{before}{line_break}{after}")));
        }
    }
    let folder = written(JSON, spans.clone());
    assert!(!fs::read_to_string(folder.out()).unwrap().contains(breaks));
    assert_eq!(decode::spans(&folder.out(), JSON), spans);
}

#[test]
fn a_link_with_a_bad_id_is_counted_as_dropped_and_costs_nothing_else() {
    let link = |trace_bytes, span_bytes| Link {
        trace_id: vec![1; trace_bytes],
        span_id: vec![2; span_bytes],
        ..Link::default()
    };
    let with = |links, dropped_links_count| Span {
        links,
        dropped_links_count,
        ..span("linked")
    };
    for format in FORMATS {
        let given = with(vec![link(17, 8), link(16, 8), link(16, 3)], 1);
        let found = decode::spans(&written(format, [given]).out(), format);
        assert_eq!(found, [with(vec![link(16, 8)], 3)]);
    }
}

#[test]
fn protobuf_lengths_are_right_on_both_sides_of_each_width() {
    let sizes = [0..140, 16_300..16_390, 2_097_140..2_097_153];
    let spans = sizes.into_iter().flatten().map(|size| {
        let text = Value::StringValue("x".repeat(size));
        let values = vec![AnyValue {
            value: Some(text.clone()),
        }];
        let mut span = span_with(size, text);
        span.events.push(Event {
            attributes: vec![attribute("", Value::ArrayValue(ArrayValue { values }))],
            ..Event::default()
        });
        span
    });
    let spans = Vec::from_iter(spans);
    assert!(decode::spans(&written(PROTO, spans.clone()).out(), PROTO) == spans);
}

#[test]
fn a_repeated_key_keeps_its_later_value_once() {
    for others in [0, 100] {
        let others = (0..others).map(|key| attribute(key.to_string(), Value::BoolValue(true)));
        let later: Vec<_> = others
            .chain([attribute("twice", Value::IntValue(2))])
            .collect();
        let given = [vec![attribute("twice", Value::IntValue(1))], later.clone()].concat();
        let with = |attributes: &Vec<KeyValue>| Span {
            attributes: attributes.clone(),
            events: vec![Event {
                attributes: attributes.clone(),
                ..Default::default()
            }],
            ..span("a")
        };
        for format in FORMATS {
            assert_eq!(
                decode::spans(&written(format, [with(&given)]).out(), format),
                [with(&later)]
            );
        }
    }
}

#[test]
fn what_lies_deeper_than_24_levels_becomes_json_text() {
    let nest = |levels, innermost| {
        (0..levels).fold(innermost, |inner, _| {
            Value::KvlistValue(KeyValueList {
                values: vec![attribute("k", inner)],
            })
        })
    };
    let given = [
        span_with("24", nest(24, Value::IntValue(1))),
        span_with("26", nest(26, Value::IntValue(1))),
    ];
    let expected = [
        given[0].clone(),
        span_with(
            "26",
            nest(24, Value::StringValue(r#"{"k":{"k":1}}"#.into())),
        ),
    ];
    for format in FORMATS {
        assert_eq!(
            decode::spans(&written(format, given.clone()).out(), format),
            expected
        );
    }
}

#[test]
fn a_span_past_the_limit_is_refused_and_costs_no_other() {
    let folder = Folder::new();
    let sink = folder.open(PROTO);
    push(&sink, span("before"));
    let error = sink
        .push(
            &Arc::default(),
            span_with("huge", Value::BytesValue(vec![0; 256 * MIB + 1])),
        )
        .unwrap_err();
    assert_eq!(
        (error.kind(), &*error.to_string()),
        (
            ErrorKind::Input,
            "span \"huge\" is larger than the limit of 256 MiB"
        )
    );
    push(&sink, span("after"));
    assert!(
        sink.flush()
            .unwrap_err()
            .to_string()
            .starts_with("1 span lost")
    );
    assert_eq!(decode::names(&folder.out(), PROTO), ["before", "after"]);
}

#[test]
fn a_span_with_a_malformed_id_is_refused_and_costs_no_other() {
    let spans = vec![
        span("before"),
        Span {
            span_id: vec![1; 3],
            ..span("bad")
        },
        span("after"),
    ];
    let scope_spans = vec![ScopeSpans {
        spans,
        ..Default::default()
    }];
    let request = ExportTraceServiceRequest {
        resource_spans: vec![ResourceSpans {
            scope_spans,
            ..Default::default()
        }],
    };
    let folder = Folder::new();
    let sink = folder.open(JSON);
    let error = sink.write_request(request).unwrap_err();
    assert_eq!(
        error.to_string(),
        "span \"bad\" has a span id of 3 bytes instead of 8"
    );
    assert_eq!(sink.flush().unwrap_err().kind(), ErrorKind::Lost);
    assert_eq!(decode::names(&folder.out(), JSON), ["before", "after"]);
}
