//! Protobuf, framed or bare.

use prost::Message;
use spansink::otlp::{AnyValue, Event, KeyValueList, Span, Status, Value, attribute};
use spansink::{OtlpFileFormat, decode_request};

use super::{frame, kinds, names, nest, read, record, request, span, text, with};

fn field(number: u8, content: &[u8]) -> Vec<u8> {
    let mut field = vec![number << 3 | 2];
    prost::encode_length_delimiter(content.len(), &mut field).unwrap();
    [&field, content].concat()
}

/// A request of any signal around one item.
pub fn around(item: &[u8]) -> Vec<u8> {
    field(1, &field(2, &field(2, item)))
}

#[test]
fn a_bare_request_is_told_from_json_whatever_its_length() {
    // Some of these begin with a line feed and then a brace, a bracket or white space.
    for length in 0..300 {
        let request = request([Span {
            name: "x".repeat(length),
            ..Span::default()
        }]);
        assert_eq!(
            decode_request(&request.encode_to_vec()).as_ref(),
            Ok(&request)
        );
        assert_eq!(names(&read(request.encode_to_vec())), ["x".repeat(length)]);
    }
}

#[test]
fn invalid_utf8_in_any_string_becomes_a_replacement_character() {
    let spelled = |word: &str| {
        let map = Value::KvlistValue(KeyValueList {
            values: vec![attribute(word, nest(1, text(word)))],
        });
        request([Span {
            name: word.into(),
            trace_state: word.into(),
            events: vec![Event {
                name: word.into(),
                attributes: vec![attribute(word, map)],
                ..Event::default()
            }],
            status: Some(Status {
                message: word.into(),
                code: 2,
            }),
            ..with(span(1, 0), &[(word, text(word))])
        }])
    };
    let broken = Vec::from_iter(
        spelled("a~")
            .encode_to_vec()
            .into_iter()
            .map(|byte| if byte == b'~' { 0xFF } else { byte }),
    );
    assert_eq!(decode_request(&broken), Ok(spelled("a�")));
}

#[test]
fn nesting_past_24_levels_becomes_json_text_and_past_256_is_refused() {
    let innermost = || {
        Value::KvlistValue(KeyValueList {
            values: vec![attribute("a", Value::BoolValue(true))],
        })
    };
    let decode = |levels| {
        decode_request(
            &request([with(span(1, 0), &[("k", nest(levels, innermost()))])]).encode_to_vec(),
        )
    };
    for levels in [24, 30, 255] {
        let deeper = format!(
            r#"{}{{"a":true}}{}"#,
            "[".repeat(levels - 24),
            "]".repeat(levels - 24)
        );
        assert_eq!(
            decode(levels),
            Ok(request([with(
                span(1, 0),
                &[("k", nest(24, text(&deeper)))]
            )]))
        );
    }
    assert!(
        decode(256)
            .unwrap_err()
            .to_string()
            .contains("limit of 256 levels")
    );
}

#[test]
fn log_and_metric_records_are_skipped_and_counted() {
    let body = AnyValue {
        value: Some(text("hello")),
    }
    .encode_to_vec();
    let timed_log = [&[0x09, 1, 2, 3, 4, 5, 6, 7, 8][..], &field(5, &body)].concat();
    let untimed_log = [&[0x10, 9][..], &field(5, &body)].concat();
    let point = field(1, &[0x19, 1, 2, 3, 4, 5, 6, 7, 8]);
    let metric = |kind| {
        [
            field(1, b"process.cpu.time"),
            field(2, b"CPU time"),
            field(kind, &point),
        ]
        .concat()
    };
    let others =
        [timed_log, untimed_log, metric(5), metric(7), metric(9)].map(|item| frame(&around(&item)));
    let run = read([others.concat(), record(OtlpFileFormat::Proto, 1)].concat());
    assert_eq!(
        (names(&run), kinds(&run), run.skipped_records),
        (vec!["1"], vec![], 5)
    );

    let run = read(
        [
            r#"{"resourceLogs":[{}]}"#,
            &super::line(1),
            r#"{"resourceMetrics":[]}"#,
        ]
        .join("\n"),
    );
    assert_eq!(
        (names(&run), kinds(&run), run.skipped_records),
        (vec!["1"], vec![], 2)
    );
}

#[test]
fn a_sparse_span_is_not_taken_for_another_signal() {
    let named = Span {
        name: "kept".into(),
        ..Span::default()
    };
    let lettered = Span {
        trace_id: b"sixteen letters!".into(),
        span_id: b"and more".into(),
        ..named.clone()
    };
    for span in [with(named.clone(), &[("k", text("v"))]), named, lettered] {
        assert_eq!(names(&super::read_spans([span])), ["kept"]);
    }
}
