//! What a client owes a server, by OTLP.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::time::{Duration, SystemTime};

use spansink::OtlpTransport::{Grpc, HttpBinary};
use spansink::Sink;
use tonic::Code;

use crate::receiver::{Receiver, Reply};
use crate::{TRANSPORTS, counts, send, span, spans};

fn first_then_accept(first: impl Fn() -> Reply + Send + Sync + 'static) -> Receiver {
    Receiver::start(move |seen| {
        if seen.number == 0 {
            first()
        } else {
            Reply::Accept
        }
    })
}

#[test]
fn a_url_without_a_path_gains_the_standard_one() {
    let method = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
    for (transport, ending, target) in [
        (HttpBinary, "", "/v1/traces"),
        (HttpBinary, "?key=1", "/v1/traces?key=1"),
        (HttpBinary, "/", "/"),
        (HttpBinary, "/otlp/traces", "/otlp/traces"),
        (Grpc, "", method),
    ] {
        let receiver = Receiver::start(|_| Reply::Accept);
        let sink = Sink::open([receiver
            .config(transport)
            .with_endpoint(receiver.url() + ending)])
        .unwrap();
        send(&sink, spans(0..1)).unwrap();
        let seen = &receiver.seen()[0];
        assert_eq!(seen.target, target);
        assert!(
            seen.headers["user-agent"]
                .to_str()
                .unwrap()
                .starts_with("spansink/")
        );
    }
}

#[test]
fn nothing_connects_while_there_are_no_spans() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let config = spansink::OpenTelemetryConfig::endpoint(format!(
        "http://{}",
        listener.local_addr().unwrap()
    ));
    let sink =
        Sink::open(TRANSPORTS.map(|transport| config.clone().with_transport(transport))).unwrap();
    sink.shutdown().unwrap();
    assert!(listener.accept().is_err());
}

#[test]
fn only_the_statuses_that_otlp_lists_are_retried() {
    let retried = [
        Code::Cancelled,
        Code::DeadlineExceeded,
        Code::Aborted,
        Code::OutOfRange,
        Code::Unavailable,
        Code::DataLoss,
    ];
    let http = [400, 401, 404, 408, 429, 500, 501, 502, 503, 504].map(|status| {
        (
            HttpBinary,
            status,
            Code::Ok,
            matches!(status, 429 | 502..=504),
        )
    });
    let grpc = (1..=16)
        .map(Code::from)
        .map(|code| (Grpc, 0, code, retried.contains(&code)));
    for (transport, status, code, is_retried) in http.into_iter().chain(grpc) {
        let receiver = first_then_accept(move || Reply::Fail(status, code, "no".into(), None));
        let sink = Sink::open([receiver.config(transport)]).unwrap();
        assert_eq!(
            send(&sink, spans(0..2)).is_ok(),
            is_retried,
            "{status} {code:?}"
        );
        assert_eq!(receiver.seen().len(), if is_retried { 2 } else { 1 });
        send(&sink, spans(2..3)).unwrap();
        assert_eq!(counts(&sink, 0), if is_retried { (3, 0) } else { (1, 2) });
    }
}

#[test]
fn a_servers_delay_is_waited_out() {
    let date = || httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(2));
    let receivers = [
        (
            HttpBinary,
            first_then_accept(|| Reply::unavailable(Some(1))),
        ),
        (Grpc, first_then_accept(|| Reply::unavailable(Some(1)))),
        (
            HttpBinary,
            first_then_accept(move || Reply::Http(503, "retry-after", date(), "")),
        ),
    ];
    let sink = Sink::open(
        receivers
            .iter()
            .map(|(transport, receiver)| receiver.config(*transport)),
    )
    .unwrap();
    send(&sink, spans(0..2)).unwrap();
    for (_, receiver) in receivers {
        let seen = receiver.seen();
        assert!(seen[1].at - seen[0].at >= Duration::from_secs(1));
    }
}

#[test]
fn a_server_that_asks_for_a_slower_pace_is_waited_for_past_the_timeout() {
    let answers = [(429, Code::ResourceExhausted), (503, Code::Unavailable)];
    let receivers = answers.map(|(status, code)| {
        let throttled = move || Reply::Fail(status, code, String::new(), Some(2));
        TRANSPORTS.map(|transport| (transport, first_then_accept(throttled)))
    });
    let configs = receivers.iter().flatten().map(|(transport, receiver)| {
        receiver
            .config(*transport)
            .with_timeout(Duration::from_millis(1500))
    });
    send(&Sink::open(configs).unwrap(), spans(0..2)).unwrap();
}

#[test]
fn an_unavailable_server_is_left_alone_for_a_delay_too_long_to_wait_out() {
    for transport in TRANSPORTS {
        let receiver = first_then_accept(|| Reply::unavailable(Some(3600)));
        let sink = Sink::open([receiver.config(transport)]).unwrap();
        send(&sink, spans(0..2)).unwrap_err();
        send(&sink, spans(2..3)).unwrap_err();
        assert_eq!((receiver.seen().len(), counts(&sink, 0)), (1, (0, 3)));
    }
}

#[test]
fn partial_success_is_counted_as_loss_and_not_retried() {
    for transport in TRANSPORTS {
        for (claimed, lost) in [(2, 2), (99, 5), (0, 0), (-1, 0)] {
            let receiver =
                Receiver::start(move |_| Reply::Partial(claimed, "too old\x1b[2J".into()));
            let sink = Sink::open([receiver.config(transport)]).unwrap();
            let error = send(&sink, spans(0..5)).err();
            assert_eq!(
                error.is_some_and(|error| error.ends_with(r#": "too old\u{1b}[2J""#)),
                lost > 0
            );
            assert_eq!(
                (receiver.seen().len(), counts(&sink, 0)),
                (1, (5 - lost, lost))
            );
        }
    }
}

#[test]
fn a_success_that_is_not_protobuf_is_still_judged() {
    for (media_type, body, lost) in [
        (
            "application/json",
            r#"{"partialSuccess":{"rejectedSpans":"2"}}"#,
            2,
        ),
        ("application/json", "{}", 0),
        ("text/plain", "OK", 0),
        (
            "text/html; charset=utf-8",
            "<!doctype html><title>Sign in</title>",
            3,
        ),
    ] {
        let receiver =
            Receiver::start(move |_| Reply::Http(200, "content-type", media_type.into(), body));
        let sink = Sink::open([receiver.config(HttpBinary)]).unwrap();
        assert_eq!(send(&sink, spans(0..3)).is_ok(), lost == 0);
        assert_eq!(counts(&sink, 0), (3 - lost, lost));
    }
}

#[test]
fn a_large_batch_is_split_to_fit_a_default_collector() {
    for transport in TRANSPORTS {
        let receiver = Receiver::start(|_| Reply::Accept);
        let batch = Vec::from_iter((0..100).map(|number| span(number, 60_000)));
        send(
            &Sink::open([receiver.config(transport)]).unwrap(),
            batch.clone(),
        )
        .unwrap();
        assert!(receiver.spans() == batch);
        assert!(receiver.seen().iter().all(|seen| seen.bytes <= 1 << 20));
    }
}

#[test]
fn a_span_too_large_for_the_server_is_named_and_the_rest_is_sent() {
    for (transport, status, message) in [
        (HttpBinary, 413, ""),
        (HttpBinary, 400, "http: request body too large"),
        (
            Grpc,
            0,
            "grpc: received message larger than max (9000 vs. 5000)",
        ),
    ] {
        let receiver = Receiver::start(move |seen| match seen.bytes {
            ..5000 => Reply::Accept,
            _ => Reply::Fail(status, Code::ResourceExhausted, message.into(), None),
        });
        let sink = Sink::open([receiver.config(transport)]).unwrap();
        let error = send(
            &sink,
            [spans(0..7), vec![span(7, 9000)], spans(8..200)].concat(),
        )
        .unwrap_err();
        assert!(
            error.contains(r#"span "step 7" (0000000000000008 in trace 0707"#),
            "{error}"
        );
        assert_eq!(receiver.spans(), [spans(0..7), spans(8..200)].concat());
        assert_eq!(counts(&sink, 0), (199, 1));
    }
}

#[test]
fn a_span_past_grpcs_own_limit_costs_only_itself() {
    let receiver = Receiver::start(|_| Reply::Accept);
    let sink = Sink::open([receiver.config(Grpc)]).unwrap();
    let error = send(
        &sink,
        [spans(0..2), vec![span(2, 5 << 20)], spans(3..5)].concat(),
    )
    .unwrap_err();
    assert!(error.contains(r#"span "step 2""#), "{error}");
    assert_eq!(counts(&sink, 0), (4, 1));
}

#[test]
fn a_server_that_hangs_up_is_retried_unless_size_is_the_cause() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap).skip(1) {
            let mut head = Vec::new();
            while !head.ends_with(b"\r\n\r\n") {
                let mut byte = [0];
                stream.read_exact(&mut byte).unwrap();
                head.push(byte[0].to_ascii_lowercase());
            }
            let head = String::from_utf8(head).unwrap();
            let length = head
                .lines()
                .find_map(|line| line.strip_prefix("content-length: "));
            if let length @ ..5000 = length.unwrap().parse().unwrap() {
                stream.read_exact(&mut vec![0; length]).unwrap();
                stream
                    .write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 0\r\n\r\n")
                    .unwrap();
            }
        }
    });
    let sink = Sink::open([
        spansink::OpenTelemetryConfig::endpoint(url).with_timeout(Duration::from_secs(30))
    ])
    .unwrap();
    let error = send(
        &sink,
        [spans(0..2), vec![span(2, 2 << 20)], spans(3..5)].concat(),
    )
    .unwrap_err();
    assert!(error.contains(r#"span "step 2""#), "{error}");
    assert_eq!(counts(&sink, 0), (4, 1));
}

#[test]
fn a_server_that_goes_down_after_throttling_gets_no_extra_patience() {
    let receiver = Receiver::start(|seen| match seen.number {
        0 => Reply::Fail(429, Code::Ok, String::new(), None),
        _ => Reply::Hang,
    });
    let config = receiver
        .config(HttpBinary)
        .with_timeout(Duration::from_secs(1));
    send(&Sink::open([config]).unwrap(), spans(0..1)).unwrap_err();
    assert!(receiver.seen().iter().filter(|seen| seen.spans > 0).count() <= 2);
}
