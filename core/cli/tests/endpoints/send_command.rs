//! `spansink send`.

use std::process::Command;

use spansink::otlp::Span;
use spansink::{OpenTelemetryConfig, Sink};
use tempfile::TempDir;
use tonic::Code;

use crate::receiver::{Receiver, Reply};
use crate::{push, span, spans};

pub fn traces(spans: Vec<Span>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let sink = Sink::open([OpenTelemetryConfig::file_sink(folder.path())]).unwrap();
    push(&sink, spans);
    sink.shutdown().unwrap();
    folder
}

/// The exit status, and all that was printed. Variables in capitals gain the standard prefix.
pub fn run(traces: &TempDir, arguments: &[&str], variables: &[(&str, &str)]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_spansink"));
    let variables = variables.iter().map(|(name, value)| {
        let is_standard = name.starts_with(char::is_uppercase);
        let prefix = if is_standard {
            "OTEL_EXPORTER_OTLP_"
        } else {
            ""
        };
        (format!("{prefix}{name}"), value)
    });
    let output = command
        .env_clear()
        .envs(variables)
        .arg("send")
        .arg(traces.path())
        .args(arguments)
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[test]
fn spans_too_large_for_the_server_are_named_and_the_rest_arrive() {
    let traces = traces(
        [
            spans(0..600),
            vec![span(600, 300_000), span(601, 300_000)],
            spans(602..700),
        ]
        .concat(),
    );
    for transport in ["http_binary", "grpc"] {
        let receiver = Receiver::start(|seen| match seen.bytes {
            ..200_000 => Reply::Accept,
            _ => Reply::Fail(
                413,
                Code::ResourceExhausted,
                "message larger than max".into(),
                None,
            ),
        });
        let (status, printed) = run(
            &traces,
            &["--endpoint", &receiver.url(), "--transport", transport],
            &[],
        );
        assert_eq!(
            (status, receiver.spans()),
            (1, [spans(0..600), spans(602..700)].concat())
        );
        for wanted in [
            "sent 698 spans",
            "2 rejected",
            "\"step 600\"",
            "\"step 601\"",
        ] {
            assert!(printed.contains(wanted), "{printed}");
        }
    }
}

#[test]
fn a_partial_success_is_counted() {
    let receiver = Receiver::start(|_| Reply::Partial(2, "too old".into()));
    let (status, printed) = run(&traces(spans(0..5)), &["--endpoint", &receiver.url()], &[]);
    assert!(
        status == 1
            && ["sent 3 spans", "2 rejected", "too old"]
                .iter()
                .all(|part| printed.contains(part)),
        "{printed}"
    );
}

#[test]
fn the_standard_variables_name_the_address() {
    let (traces, receiver) = (traces(spans(0..1)), Receiver::start(|_| Reply::Accept));
    let (url, below) = (receiver.url(), format!("{}/otlp/", receiver.url()));
    let bare = receiver.address.to_string();
    let cases: [(&[_], _); 5] = [
        (&[("ENDPOINT", &*url)], "/v1/traces"),
        (
            &[("ENDPOINT", &below), ("TRACES_ENDPOINT", "")],
            "/otlp/v1/traces",
        ),
        (&[("ENDPOINT", &url), ("TRACES_ENDPOINT", &below)], "/otlp/"),
        (&[("TRACES_ENDPOINT", &url)], "/"),
        (
            &[
                ("ENDPOINT", &bare),
                ("PROTOCOL", "grpc"),
                ("INSECURE", "TRUE"),
            ],
            "/opentelemetry.proto.collector.trace.v1.TraceService/Export",
        ),
    ];
    for (variables, target) in cases {
        let (status, printed) = run(&traces, &[], variables);
        assert_eq!(
            (status, &*receiver.seen().pop().unwrap().target),
            (0, target),
            "{printed}"
        );
    }
}

#[test]
fn header_options_add_to_the_variable_and_win_over_it() {
    let receiver = Receiver::start(|_| Reply::Accept);
    let arguments = [
        "--endpoint",
        &receiver.url(),
        "--header",
        "X-Team=given",
        "-H",
        "x-key: a=b",
    ];
    let (status, _) = run(
        &traces(spans(0..1)),
        &arguments,
        &[("HEADERS", "authorization=Bearer%20abc==, x-team=inherited")],
    );
    let headers = receiver.seen().remove(0).headers;
    let values = ["authorization", "x-team", "x-key"].map(|name| headers[name].to_str().unwrap());
    assert_eq!((status, values), (0, ["Bearer abc==", "given", "a=b"]));
}

#[test]
fn there_is_no_default_endpoint_and_a_malformed_header_is_not_echoed() {
    let (traces, receiver) = (traces(spans(0..1)), Receiver::start(|_| Reply::Accept));
    let (status, printed) = run(&traces, &[], &[]);
    assert!(status == 2 && printed.contains("--endpoint"), "{printed}");
    for header in ["Bearer hunter2", "Bearer hunter2==", "key=hunter2\nx"] {
        let (status, printed) = run(
            &traces,
            &["--endpoint", &receiver.url(), "--header", header],
            &[],
        );
        assert!(status == 2 && !printed.contains("hunter2"), "{printed}");
    }
    assert!(receiver.seen().is_empty());
}

#[test]
fn requests_are_compressed_when_the_variable_asks() {
    let traces = traces(spans(0..3));
    for (protocol, header) in [
        ("http/protobuf", "content-encoding"),
        ("grpc", "grpc-encoding"),
    ] {
        for (compression, expected) in [("GZIP", Some("gzip")), ("none", None)] {
            let receiver = Receiver::start(|_| Reply::Accept);
            let variables = [("PROTOCOL", protocol), ("COMPRESSION", compression)];
            let (_, printed) = run(&traces, &["--endpoint", &receiver.url()], &variables);
            assert_eq!(receiver.spans(), spans(0..3), "{printed}");
            let headers = receiver.seen().remove(0).headers;
            assert_eq!(
                headers.get(header).map(|name| name.to_str().unwrap()),
                expected
            );
        }
    }
}

#[test]
fn a_variable_that_makes_no_sense_is_reported_and_ignored() {
    let (traces, receiver) = (traces(spans(0..1)), Receiver::start(|_| Reply::Accept));
    let variables = [
        ("PROTOCOL", "http/json"),
        ("TIMEOUT", "-1"),
        ("COMPRESSION", "zip"),
    ];
    let (status, printed) = run(&traces, &["--endpoint", &receiver.url()], &variables);
    assert_eq!((status, receiver.spans()), (0, spans(0..1)));
    for (name, _) in variables {
        assert!(
            printed.contains(&format!("ignoring OTEL_EXPORTER_OTLP_{name}=")),
            "{printed}"
        );
    }
}

#[test]
fn a_timeout_of_zero_is_no_limit() {
    let traces = traces(spans(0..1));
    for protocol in ["http/protobuf", "grpc"] {
        let receiver = Receiver::start(|seen| match seen.number {
            0 => Reply::unavailable(Some(0)),
            _ => Reply::Accept,
        });
        let variables = [("PROTOCOL", protocol), ("TIMEOUT", "0")];
        let (status, printed) = run(&traces, &["--endpoint", &receiver.url()], &variables);
        assert_eq!((status, receiver.spans()), (0, spans(0..1)), "{printed}");
        assert!(!printed.contains("ignoring"), "{printed}");
    }
}
