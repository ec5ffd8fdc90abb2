//! Credentials reach the named endpoint and nothing else.

use std::fs;

use spansink::OtlpTransport::HttpBinary;
use spansink::{ErrorKind, Sink};
use tonic::Code;

use crate::receiver::{Receiver, Reply};
use crate::{TRANSPORTS, counts, send, spans};

#[test]
fn headers_come_from_the_options_the_environment_and_files() {
    for transport in TRANSPORTS {
        let folder = tempfile::tempdir().unwrap();
        let token = folder.path().join("token");
        fs::write(&token, "\u{feff}Bearer first\r\n").unwrap();
        let receiver = Receiver::start(|_| Reply::Accept);
        let config = receiver
            .config(transport)
            .with_header("X-Team", "evals")
            .with_header_env("x-package", "CARGO_PKG_NAME")
            .with_header_file("authorization", &token);
        let sink = Sink::open([config]).unwrap();
        send(&sink, spans(0..1)).unwrap();
        fs::write(&token, "Bearer second").unwrap();
        send(&sink, spans(1..2)).unwrap();
        let seen = receiver.seen();
        assert_eq!(seen[0].headers["x-team"], "evals");
        assert_eq!(seen[0].headers["x-package"], env!("CARGO_PKG_NAME"));
        assert_eq!(seen[0].headers["authorization"], "Bearer first");
        assert_eq!(seen[1].headers["authorization"], "Bearer second");
    }
}

#[test]
fn a_missing_credential_fails_the_opening_before_any_file_is_emptied() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("old.jsonl"), "kept\n").unwrap();
    let file = spansink::OpenTelemetryConfig::file_sink(folder.path())
        .with_filename("old.jsonl")
        .with_append(false);
    let receiver = Receiver::down(|_| Reply::Accept);
    let open = |endpoint| Sink::open([file.clone(), endpoint]).unwrap_err();

    let unset = open(
        receiver
            .config(HttpBinary)
            .with_header_env("x-key", "SPANSINK_TEST_UNSET"),
    );
    assert_eq!(unset.kind(), ErrorKind::Config);
    assert!(
        unset
            .to_string()
            .contains("SPANSINK_TEST_UNSET for header x-key")
    );
    let misplaced = open(
        receiver
            .config(HttpBinary)
            .with_header_env("x-key", "sk-hunter2"),
    );
    assert!(!misplaced.to_string().contains("hunter2"));
    let absent = open(
        receiver
            .config(HttpBinary)
            .with_header_file("x-key", folder.path().join("token")),
    );
    assert!(absent.to_string().contains("token"));
    assert_eq!(
        fs::read_to_string(folder.path().join("old.jsonl")).unwrap(),
        "kept\n"
    );
}

#[test]
fn a_redirect_is_not_followed() {
    for status in [301, 302, 303, 307, 308] {
        let elsewhere = Receiver::start(|_| Reply::Accept);
        let location = elsewhere.url();
        let receiver =
            Receiver::start(move |_| Reply::Http(status, "location", location.clone(), ""));
        let sink =
            Sink::open([receiver.config(HttpBinary).with_header("x-key", "hunter2")]).unwrap();
        assert!(
            send(&sink, spans(0..1))
                .unwrap_err()
                .contains("redirects are not followed")
        );
        assert_eq!((elsewhere.seen().len(), counts(&sink, 0)), (0, (0, 1)));
    }
}

#[test]
fn no_message_holds_a_credential_even_when_the_server_repeats_it() {
    for transport in TRANSPORTS {
        let receiver = Receiver::start(|seen| {
            let echo = format!("bad token hunter2 at {}", seen.target);
            match seen.number {
                0 => Reply::Fail(400, Code::InvalidArgument, echo, None),
                1 => Reply::Partial(1, echo),
                _ => Reply::Fail(401, Code::Unauthenticated, "bad token hunt...".into(), None),
            }
        });
        let config = receiver
            .config(transport)
            .with_endpoint(receiver.url() + "?key=hunter3")
            .with_header("authorization", "Bearer hunter2");
        let sink = Sink::open([config]).unwrap();
        let errors = [0, 1, 2].map(|number| send(&sink, spans(number..number + 1)).unwrap_err());
        assert!(errors[0].contains("bad token <hidden>"), "{errors:?}");
        let shown = format!(
            "{errors:?} {sink:?} {:?} {:?}",
            sink.stats(),
            sink.shutdown()
        );
        assert!(!shown.contains("hunt"), "{shown}");
    }
}
