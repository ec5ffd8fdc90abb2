//! Says what input that is not OTLP looks like, and what to do about it.

const ZSTD: &[u8] = b"\x28\xB5\x2F\xFD";

const MAGIC: [(&[u8], &str, &str); 7] = [
    (b"\x1F\x8B", "gzip data", "gzip -dc"),
    (ZSTD, "zstd data", "zstd -dc"),
    (b"\xFD7zXZ", "xz data", "xz -dc"),
    (b"BZh", "bzip2 data", "bzip2 -dc"),
    (b"PK\x03\x04", "a zip archive", "unzip -p"),
    (b"\xFF\xFE", "UTF-16 text", "iconv -f UTF-16 -t UTF-8"),
    (b"\xFE\xFF", "UTF-16 text", "iconv -f UTF-16 -t UTF-8"),
];

/// Recognises compressed and re-encoded data by its first bytes.
pub fn encoding(head: &[u8]) -> Option<String> {
    if head.get(4..8) == Some(ZSTD) {
        return Some(
            "this looks like a Collector file with zstd-compressed records; \
             have the file exporter write it without `compression`"
                .into(),
        );
    }
    let (_, what, command) = MAGIC.iter().find(|(magic, ..)| head.starts_with(magic))?;
    Some(format!(
        "this looks like {what}; pass it through `{command}` first"
    ))
}

/// Describes a JSON object by its members' names.
pub fn object(names: &[String]) -> String {
    let has = |wanted: &[&str]| {
        wanted
            .iter()
            .all(|name| names.iter().any(|own| own == name))
    };
    let is_event = has(&["uuid", "timestamp"]) && (has(&["kind"]) || has(&["parent_uuid"]));
    let (what, advice) = if is_event || has(&["atof_version"]) {
        (
            "NeMo Relay's ATOF events",
            "turn them into spans with `spansink project`",
        )
    } else if has(&["name", "context"]) || has(&["Name", "SpanContext"]) {
        (CONSOLE, USE_OTLP)
    } else if has(&["trace_id", "span_id", "duration_nano"]) {
        (
            "the output of `spansink spans`",
            "use the trace file that it came from",
        )
    } else if has(&["traceId", "id"]) {
        ("Zipkin or console-exporter spans", USE_OTLP)
    } else {
        let names = &names[..names.len().min(5)];
        return format!(
            "this looks like unrelated JSON, with members {names:?}; an OTLP trace has `resourceSpans`"
        );
    };
    format!("this looks like {what}, not OTLP; {advice}")
}

/// Describes bytes that are not a JSON object.
pub fn text(bytes: &[u8]) -> String {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]);
    let marks = [
        "traceId: '",
        "instrumentationScope: {",
        "ResourceSpans #",
        "Span #",
        "SpanContext",
    ];
    if marks.iter().any(|mark| head.contains(mark)) {
        return format!("this looks like {CONSOLE}, not OTLP; {USE_OTLP}");
    }
    let what = match head.chars().next() {
        None => "nothing",
        _ if head.contains(['\0', char::REPLACEMENT_CHARACTER]) => "binary data",
        Some('{' | '[' | '"') => "unrelated or malformed JSON",
        Some(_) => "plain text",
    };
    format!("this looks like {what}; expected OTLP/JSON with `resourceSpans`, or OTLP protobuf")
}

const CONSOLE: &str = "a console exporter's output";
const USE_OTLP: &str = "record the run with a file sink or `spansink run` instead";
