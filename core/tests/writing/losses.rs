//! When spans cannot be kept, that is said, with the count and the cause.

use std::fs;
use std::sync::Arc;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use opentelemetry_sdk::trace::SpanProcessor;
use spansink::{ErrorKind, Sink};

use crate::decode;
use crate::support::*;

fn limit_file_size(bytes: Option<u64>) {
    let (_, hard) = getrlimit(Resource::RLIMIT_FSIZE).unwrap();
    setrlimit(Resource::RLIMIT_FSIZE, bytes.unwrap_or(hard), hard).unwrap();
}

#[test]
fn a_size_limit_is_reported_rolled_back_and_outlived() {
    isolated(&[], |_| {
        for format in FORMATS {
            let folder = Folder::new();
            let sink =
                Sink::open([folder.config(format).with_scheduled_delay_millis(600_000)]).unwrap();
            write(&sink, &["before"]);
            limit_file_size(Some(1000));
            (0..200).for_each(|name| push(&sink, span(name)));
            let error = sink.flush().unwrap_err().to_string();
            assert!(
                error.starts_with("200 spans lost") && error.contains("File too large"),
                "{error}"
            );
            assert_eq!(decode::names(&folder.out(), format), ["before"]);

            limit_file_size(None);
            write(&sink, &["after"]);
            assert_eq!(decode::names(&folder.out(), format), ["before", "after"]);
            assert!(
                sink.span_processor()
                    .shutdown()
                    .unwrap_err()
                    .to_string()
                    .contains(&error)
            );
            assert_eq!(sink.shutdown().unwrap_err().to_string(), error);
            let stats = &sink.stats()[0];
            assert_eq!((stats.accepted, stats.delivered, stats.lost), (202, 2, 200));
        }
    });
}

#[test]
fn a_loss_that_nobody_asks_about_reaches_standard_error() {
    let (_, errors) = isolated(&[], |directory| {
        let sink = Sink::open([config_in(directory, JSON)]).unwrap();
        limit_file_size(Some(0));
        (0..3).for_each(|name| push(&sink, span(name)));
    });
    assert!(
        errors.contains("spansink: 3 spans lost") && errors.contains("File too large"),
        "{errors}"
    );
}

#[test]
fn an_export_answers_for_its_own_batch_and_leaves_the_loss_for_the_next_flush() {
    isolated(&[], |directory| {
        let sink = Sink::open([config_in(directory, JSON)]).unwrap();
        let export = |name| {
            let export = sink.start_export();
            push(&sink, span(name));
            export.finish()
        };
        limit_file_size(Some(0));
        assert_eq!(
            pollster::block_on(export("lost").into_future())
                .unwrap_err()
                .kind(),
            ErrorKind::Lost
        );
        limit_file_size(None);
        export("kept").wait().unwrap();
        let overlapping = [sink.start_flush(), sink.start_flush()];
        assert!(
            overlapping
                .map(|flush| flush.wait())
                .iter()
                .all(Result::is_err)
        );
        sink.flush().unwrap();
    });
}

#[test]
fn a_deferred_span_that_panics_when_dropped_stops_no_other() {
    struct Faulty;
    impl spansink::DeferredSpan for Faulty {
        fn bytes(&self) -> usize {
            0
        }

        fn convert(&self) -> spansink::Result<spansink::otlp::Span> {
            Err(spansink::Error::new(ErrorKind::Input, "no span"))
        }
    }
    impl Drop for Faulty {
        fn drop(&mut self) {
            panic!("as a binding might");
        }
    }
    let folder = Folder::new();
    let sink = folder.open(PROTO);
    sink.push_deferred(&Default::default(), std::sync::Arc::new(Faulty))
        .unwrap();
    assert_eq!(sink.flush().unwrap_err().kind(), ErrorKind::Lost);
    write(&sink, &["later"]);
    assert_eq!(decode::names(&folder.out(), PROTO), ["later"]);
}

#[test]
fn a_deleted_file_is_reported_and_recreated() {
    for with_its_directory in [false, true] {
        let folder = Folder::new();
        let directory = folder.path().join("traces");
        let sink = Sink::open([config_in(&directory, JSON)]).unwrap();
        write(&sink, &["gone", "gone too"]);
        match with_its_directory {
            true => fs::remove_dir_all(&directory).unwrap(),
            false => fs::remove_file(directory.join("out")).unwrap(),
        }
        push(&sink, span("kept"));
        let error = sink.flush().unwrap_err().to_string();
        assert!(
            error.starts_with("2 spans lost") && error.ends_with("was deleted while open"),
            "{error}"
        );
        assert_eq!(decode::names(&directory.join("out"), JSON), ["kept"]);
        assert_eq!(mode(&directory.join("out")), 0o600);
        assert!(refusal([config_in(&directory, JSON)]).contains("already has a writer"));
    }
}

#[test]
fn a_deletion_is_noticed_even_if_no_span_follows() {
    let folder = Folder::new();
    let sink = folder.open(JSON);
    write(&sink, &["gone"]);
    fs::remove_file(folder.out()).unwrap();
    assert!(
        sink.shutdown()
            .unwrap_err()
            .to_string()
            .ends_with("was deleted while open")
    );
}

#[test]
fn a_truncated_file_is_reported_and_stays_readable() {
    for format in FORMATS {
        let folder = Folder::new();
        let sink = folder.open(format);
        write(&sink, &["gone"]);
        fs::File::options()
            .write(true)
            .open(folder.out())
            .unwrap()
            .set_len(9)
            .unwrap();
        push(&sink, span("kept"));
        assert!(
            sink.flush()
                .unwrap_err()
                .to_string()
                .ends_with("was truncated while open")
        );
        assert_eq!(decode::names(&folder.out(), format), ["kept"]);
    }
}

#[test]
fn a_renamed_file_goes_on_receiving_spans() {
    let folder = Folder::new();
    let sink = folder.open(JSON);
    write(&sink, &["before"]);
    fs::rename(folder.out(), folder.path().join("moved")).unwrap();
    write(&sink, &["after"]);
    assert_eq!(
        decode::names(&folder.path().join("moved"), JSON),
        ["before", "after"]
    );
}

#[test]
fn a_span_after_shutdown_is_refused_and_counted() {
    let folder = Folder::new();
    let sink = folder.open(JSON);
    sink.shutdown().unwrap();
    sink.shutdown().unwrap();
    assert_eq!(
        sink.push(&Arc::default(), span("late")).unwrap_err().kind(),
        ErrorKind::Closed
    );
    assert!(
        sink.flush()
            .unwrap_err()
            .to_string()
            .starts_with("1 span lost")
    );
}

fn scope_event(edge: &str, timestamp: &str) -> String {
    let event = serde_json::json!({
        "kind": "scope", "scope_category": edge, "name": "scope", "category": "agent",
        "uuid": "01930000-0000-7000-8000-000000000001", "timestamp": timestamp,
    });
    event.to_string()
}

#[test]
fn a_scope_that_ends_after_shutdown_is_counted() {
    let folder = Folder::new();
    let sink = folder.open(JSON);
    sink.shutdown().unwrap();
    for edge in ["start", "end"] {
        let error = sink
            .emit(scope_event(edge, "2027-01-01T00:00:00Z"))
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Closed);
    }
    assert!(
        sink.shutdown()
            .unwrap_err()
            .to_string()
            .starts_with("1 span lost")
    );
}

#[test]
fn a_scope_that_starts_before_1970_is_counted() {
    let folder = Folder::new();
    let sink = folder.open(JSON);
    sink.emit(scope_event("start", "1969-12-31T23:59:59Z"))
        .unwrap();
    sink.emit(scope_event("end", "1970-01-01T00:00:01Z"))
        .unwrap();
    let error = sink.flush().unwrap_err().to_string();
    assert!(
        error.starts_with("1 span lost") && error.contains("before 1970"),
        "{error}"
    );
}
