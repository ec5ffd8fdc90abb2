//! The ways in which OTLP/JSON is really written.

use std::io::Cursor;

use spansink::decode_request;
use spansink::otlp::{Span, Value, into_spans};
use spansink::read::{Departure, Item, ProblemKind, Reader};

use super::{kinds, line, names, nest, read, text};

const IDS: &str = r#""traceId":"5b8efff798038103d269b633813fc60c","spanId":"00e19b7ec3c1b174""#;

fn document(members: &str) -> String {
    format!(r#"{{"resourceSpans":[{{"scopeSpans":[{{"spans":[{{{IDS},{members}}}]}}]}}]}}"#)
}

fn holding(value: &str) -> String {
    document(&format!(r#""attributes":[{{"key":"k","value":{value}}}]"#))
}

fn decode(document: impl AsRef<[u8]>) -> Span {
    into_spans(decode_request(document.as_ref()).unwrap())
        .next()
        .unwrap()
        .1
}

fn value_in(document: impl AsRef<[u8]>) -> Option<Value> {
    decode(document).attributes.remove(0).value?.value
}

fn departures(document: String) -> Vec<Departure> {
    match Reader::from_stream("input", Cursor::new(document)).next() {
        Some(Ok(Item::Record(record))) => record.departures().iter().collect(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn every_layout_of_the_same_records_gives_the_same_spans() {
    let [one, two] = [line(1), line(2)].map(|line| line.trim().to_owned());
    let pretty = |line: &str| {
        format!(
            "{:#}",
            serde_json::from_str::<serde_json::Value>(line).unwrap()
        )
    };
    let unindented = |line: &str| Vec::from_iter(pretty(line).lines().map(str::trim)).join("\n");
    for layout in [
        format!("{one}\n{two}"),
        format!("\u{feff}{one}\r\n\r\n  {two}  \r\n\r\n"),
        format!("\u{feff}{one}\n\u{feff}{two}\n"),
        format!("\n{one}{two}"),
        format!("{one}\r{two}\r"),
        format!("{one}\n{{}}\n{two}\n"),
        format!("\n{}\n{}\n", pretty(&one), pretty(&two)),
        format!("{}{}", unindented(&one), unindented(&two)),
        format!("[{one},{two}]"),
        format!("[\n{one},\n{two}\n]\n"),
        format!("[{one}]\n[{two}]\n"),
    ] {
        let run = read(&*layout);
        assert_eq!(
            (names(&run), kinds(&run)),
            (vec!["1", "2"], vec![]),
            "{layout}"
        );
    }
}

#[test]
fn large_files_keep_their_order_and_places_in_every_layout() {
    let lines = Vec::from_iter((1..=6000).map(line));
    let pretty = |line: &String| {
        format!(
            "{:#}\n",
            serde_json::from_str::<serde_json::Value>(line).unwrap()
        )
    };
    let joined = |line: &String| line.trim().to_owned();
    for records in [
        lines.clone(),
        lines.iter().map(pretty).collect(),
        lines.iter().map(joined).collect(),
    ] {
        let run = read(records.concat());
        assert_eq!((run.spans.len(), kinds(&run)), (records.len(), vec![]));
        let (mut line, mut offset) = (1, 0);
        for ((read, record), number) in run.spans.iter().zip(&records).zip(1..) {
            assert_eq!(
                (
                    read.span.start_time_unix_nano,
                    read.place.line,
                    read.place.offset
                ),
                (number, Some(line), offset)
            );
            line += record.matches('\n').count() as u64;
            offset += record.len() as u64;
        }
    }
}

#[test]
fn ids_are_read_in_any_spelling() {
    let wanted = decode(document(r#""name":"n""#)).span_id;
    for id in [
        "00E19B7EC3C1B174",
        "AOGbfsPBsXQ=",
        "AOGbfsPBsXQ",
        "e19b7ec3c1b174",
        "0x00e19b7ec3c1b174",
    ] {
        assert_eq!(
            decode(document(&format!(r#""parentSpanId":"{id}""#))).parent_span_id,
            wanted,
            "{id}"
        );
    }
}

#[test]
fn integers_are_exact_in_any_spelling() {
    for (spelling, wanted) in [
        ("1751474840301046017", 1_751_474_840_301_046_017),
        (r#""18446744073709551615""#, u64::MAX),
        ("1.751474840301046017e18", 1_751_474_840_301_046_017),
        ("1751474840301046017.0", 1_751_474_840_301_046_017),
        (r#""1e2""#, 100),
        ("1000e-1", 100),
        ("0.0", 0),
        ("null", 0),
    ] {
        assert_eq!(
            decode(document(&format!(r#""endTimeUnixNano":{spelling}"#))).end_time_unix_nano,
            wanted
        );
    }
}

#[test]
fn enum_names_snake_case_quoted_counts_and_unknown_members_are_read() {
    let loose = r#""kind":"SPAN_KIND_CLIENT","dropped_links_count":"2","new":{"spans":[1]},"events":null,
        "name":"first","n\u0061me":"last","status":{"code":"STATUS_CODE_ERROR"}"#;
    let standard = r#""kind":3,"droppedLinksCount":2,"name":"last","status":{"code":2}"#;
    assert_eq!(decode(document(loose)), decode(document(standard)));
}

#[test]
fn null_empty_and_unknown_members_erase_nothing() {
    let scopes = format!(r#"[{{"spans":[{{{IDS},"name":"kept","name":null}}],"spans":null}}]"#);
    let groups = |more: &str| format!(r#""resourceSpans":[{{"scopeSpans":{scopes}{more}}}]"#);
    for members in [
        groups(r#","instrumentationLibrarySpans":[]"#),
        groups(&format!(r#","instrumentationLibrarySpans":{scopes}"#)),
        groups("") + r#","resource_spans":null"#,
        groups("") + r#","batches":[]"#,
        groups("") + r#","batches":3,"resource":"laptop""#,
        r#""batches":[1,{}],"schemaUrl":2,"#.to_owned() + &groups(""),
    ] {
        let run = read(format!("{{{members}}}"));
        assert_eq!(
            (names(&run), kinds(&run)),
            (vec!["kept"], vec![]),
            "{members}"
        );
    }
}

#[test]
fn spans_that_a_repeated_member_hides_are_a_problem() {
    let spans = |name| format!(r#""spans":[{{{IDS},"name":"{name}"}}]"#);
    let scope = [spans("hidden"), spans("later")].join(",");
    let run = read(format!(
        r#"{{"resourceSpans":[{{"scopeSpans":[{{{scope}}}]}}]}}"#
    ));
    assert_eq!(
        (names(&run), kinds(&run)),
        (vec!["later"], vec![ProblemKind::DamagedRecord])
    );
}

#[test]
fn odd_values_cost_no_span() {
    for (spelling, wanted) in [
        (
            r#"{"intValue":-9223372036854775808}"#,
            Some(Value::IntValue(i64::MIN)),
        ),
        (
            r#"{"intValue":"9223372036854775808"}"#,
            Some(text("9223372036854775808")),
        ),
        (
            r#"{"intValue":123456789012345678901234567890}"#,
            Some(text("123456789012345678901234567890")),
        ),
        (r#"{"intValue":1.5}"#, Some(text("1.5"))),
        (
            r#"{"doubleValue":"-Infinity"}"#,
            Some(Value::DoubleValue(f64::NEG_INFINITY)),
        ),
        (
            r#"{"doubleValue":Infinity}"#,
            Some(Value::DoubleValue(f64::INFINITY)),
        ),
        (r#"{"doubleValue":"2.5"}"#, Some(Value::DoubleValue(2.5))),
        (r#"{"doubleValue":3}"#, Some(Value::DoubleValue(3.0))),
        (r#"{"doubleValue":null}"#, None),
        (r#"{"doubleValue":1e999}"#, Some(text("1e999"))),
        (
            r#"{"boolValue":false,"stringValue":null}"#,
            Some(Value::BoolValue(false)),
        ),
        (
            r#"{"bytesValue":"-_8"}"#,
            Some(Value::BytesValue(vec![0xFB, 0xFF])),
        ),
        (
            r#"{"arrayValue":{}}"#,
            Some(Value::ArrayValue(Default::default())),
        ),
        (r#"{"stringValueStrindex":3}"#, None),
        (
            r#"{"stringValue":"\ud83d \ude00\ud83d\ud83d\ude00\\ud83d\ud83d"}"#,
            Some(text("� ��😀\\ud83d�")),
        ),
    ] {
        assert_eq!(value_in(holding(spelling)), wanted, "{spelling}");
    }
    assert!(
        matches!(value_in(holding(r#"{"doubleValue":"NaN"}"#)), Some(Value::DoubleValue(number)) if number.is_nan())
    );
}

#[test]
fn invalid_utf8_becomes_a_replacement_character_and_the_next_record_still_reads() {
    let broken = Vec::from_iter(
        document(r#""name":"a~b~""#)
            .bytes()
            .map(|byte| if byte == b'~' { 0xFF } else { byte }),
    );
    let run = read([&*broken, line(2).as_bytes()].concat());
    assert_eq!((names(&run), kinds(&run)), (vec!["a�b�", "2"], vec![]));
}

#[test]
fn nesting_past_24_levels_becomes_json_text_and_past_256_is_refused() {
    let nested = |levels| {
        holding(
            &[
                r#"{"arrayValue":{"values":["#.repeat(levels),
                r#"{"intValue":"1"}"#.into(),
                "]}}".repeat(levels),
            ]
            .concat(),
        )
    };
    assert_eq!(value_in(nested(24)), Some(nest(24, Value::IntValue(1))));
    assert_eq!(value_in(nested(26)), Some(nest(24, text("[[1]]"))));
    assert!(value_in(nested(256)).is_some());
    let error = decode_request(nested(257).as_bytes()).unwrap_err();
    assert!(error.to_string().contains("limit of 256 levels"), "{error}");
}

#[test]
fn a_mistyped_member_is_reported_and_its_span_is_kept() {
    for spelling in ["1.5", r#""""#, "-1", "18446744073709551616", "[]"] {
        let document = document(&format!(r#""endTimeUnixNano":{spelling},"name":"kept""#));
        assert!(decode_request(document.as_bytes()).is_err());
        let run = read(document);
        assert_eq!(
            (names(&run), kinds(&run)),
            (vec!["kept"], vec![ProblemKind::DamagedRecord])
        );
        assert!(run.problems[0].message.contains("`endTimeUnixNano`"));
    }
}

#[test]
fn one_request_is_all_that_decode_request_takes() {
    assert!(
        decode_request([line(1), line(2)].concat().as_bytes())
            .unwrap_err()
            .to_string()
            .contains("one at a time")
    );
    for empty in ["", "{}", r#"{"resourceSpans":[]}"#] {
        assert!(
            decode_request(empty.as_bytes())
                .unwrap()
                .resource_spans
                .is_empty()
        );
    }
    for other in [
        r#"{"a":1}"#,
        r#"{"resourceLogs":[]}"#,
        "[]",
        "null",
        " ",
        "hello",
        r#"{"resourceSpans":7}"#,
    ] {
        assert!(decode_request(other.as_bytes()).is_err(), "{other}");
    }
}

#[test]
fn each_departure_from_the_specification_is_named() {
    assert_eq!(departures(line(1)), []);
    for (document, wanted) in [
        (format!("\u{feff}{}", line(1)), Departure::ByteOrderMark),
        (format!("[{}]", line(1)), Departure::Wrapper),
        (document(r#""trace_state":"""#), Departure::MemberName),
        (
            document(r#""parentSpanId":"AOGbfsPBsXQ=""#),
            Departure::IdSpelling,
        ),
        (
            document(r#""kind":"SPAN_KIND_CLIENT""#),
            Departure::EnumName,
        ),
        (document(r#""endTimeUnixNano":5"#), Departure::BareInteger),
        (
            holding(r#"{"doubleValue":null}"#),
            Departure::NonFiniteDouble,
        ),
        (
            holding(r#"{"doubleValue":"inf"}"#),
            Departure::NonFiniteDouble,
        ),
        (document(r#""kind":"2""#), Departure::EnumName),
        (holding(r#"{"intValue":""}"#), Departure::MistypedValue),
        (holding(r#"{"boolValue":"true"}"#), Departure::MistypedValue),
        (
            holding(r#"{"arrayValue":{"values":[null]}}"#),
            Departure::MistypedValue,
        ),
        (document(r#""name":"\udc00""#), Departure::InvalidText),
        (document(r#""spanId":"""#), Departure::InvalidId),
        (document(r#""kind":9"#), Departure::UnknownEnum),
        (
            document(r#""attributes":[{"key":"a"},{"key":"a"}]"#),
            Departure::RepeatedKey,
        ),
        (
            document(r#""attributes":[{"keyStrindex":4}]"#),
            Departure::StringIndex,
        ),
        (
            document(r#""startTimeUnixNano":"2","endTimeUnixNano":"1""#),
            Departure::EndsBeforeStart,
        ),
    ] {
        assert_eq!(departures(document), [wanted]);
    }
}

#[test]
fn long_strings_are_held_to_the_same_rules_as_short_ones() {
    for padding in [String::new(), "é".repeat(200), "\té".repeat(200)] {
        let escaped = padding.replace('\t', r"\t");
        let string = |ending: &str| holding(&format!(r#"{{"stringValue":"{escaped}{ending}"}}"#));
        assert_eq!(
            value_in(string(r#"\"\n\ud83d\ude00"#)),
            Some(text(&format!("{padding}\"\n😀")))
        );
        assert_eq!(
            value_in(string(r"\ud83d")),
            Some(text(&format!("{padding}�")))
        );
        for broken in ["\0", "\n", r"\x"] {
            assert!(
                decode_request(string(broken).as_bytes()).is_err(),
                "{broken:?}"
            );
        }
    }
}
