//! Input that is not OTLP.

use super::try_read;

#[test]
fn other_input_gets_an_error_that_says_what_it_looks_like() {
    let cases: [(&[u8], &str); 18] = [
        (b"\x1F\x8B\x08\0\0\0\0\0", "gzip -dc"),
        (b"\x28\xB5\x2F\xFD\x04\x58", "zstd -dc"),
        (
            b"\0\0\0\x09\x28\xB5\x2F\xFD\x04\x58...",
            "without `compression`",
        ),
        (b"\xFF\xFE{\0\"\0", "UTF-16"),
        (
            br#"{"atof_version":"0.1","kind":"scope"}"#,
            "spansink project",
        ),
        (
            b"{\n    \"name\": \"a\",\n    \"context\": {\"trace_id\": \"0x1\"}\n}\n",
            "console exporter",
        ),
        (br#"{"Name":"a","SpanContext":{}}"#, "console exporter"),
        (
            b"{\n  resource: {},\n  traceId: 'ab',\n}\n",
            "console exporter",
        ),
        (
            br#"{"name":"app","version":"1.0.0"}"#,
            r#"unrelated JSON, with members ["name", "version"]"#,
        ),
        (br#"{"batches":[{"size":3}]}"#, "unrelated JSON"),
        (br#"[{"score":1}]"#, "unrelated JSON"),
        (
            br#"{"kind":"mark","name":"a","uuid":"1","timestamp":"2"}"#,
            "spansink project",
        ),
        (b"[1,2]", "unrelated"),
        (b"[]", "empty JSON"),
        (b"{}\n", "empty JSON"),
        (b"name,score\na,1\n", "plain text"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0", "binary data"),
        (b"\xFF\xFF\xFF\xFF\x0A\x01", "limit of 256 MiB"),
    ];
    for (input, wanted) in cases {
        let error = try_read(input).expect_err(wanted);
        assert!(
            error.starts_with("input") && error.contains(wanted),
            "{error}"
        );
    }
}
