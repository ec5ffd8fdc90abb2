//! Files and endpoints side by side, through bursts and outages.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::Duration;

use prost::Message;
use spansink::otlp::{ExportTraceServiceRequest, Span, into_spans};
use spansink::{OpenTelemetryConfig, OtlpFileFormat, Sink};

use crate::receiver::{Receiver, Reply, Seen};
use crate::{TRANSPORTS, counts, push, send, spans};

const SHORT_TIMEOUT: Duration = Duration::from_secs(1);

fn spans_in(path: &Path) -> Vec<Span> {
    let bytes = fs::read(path).unwrap();
    let (mut rest, mut spans) = (&bytes[..], Vec::new());
    while let Some((length, after)) = rest.split_first_chunk() {
        let record;
        (record, rest) = after.split_at(u32::from_be_bytes(*length) as usize);
        spans.extend(
            into_spans(ExportTraceServiceRequest::decode(record).unwrap()).map(|(_, span)| span),
        );
    }
    spans
}

#[test]
fn endpoints_and_file_sinks_get_the_same_spans() {
    assert_equal_spans_through_trouble(|directory, receivers| {
        let small = |config: OpenTelemetryConfig| {
            config
                .with_max_queue_size(32)
                .with_max_export_batch_size(16)
        };
        let file = OpenTelemetryConfig::file_sink(directory).with_format(OtlpFileFormat::Proto);
        let [http, grpc] = [0, 1].map(|index| receivers[index].config(TRANSPORTS[index]));
        Sink::open([file.clone(), small(file), small(http), small(grpc)])
    });
}

#[test]
fn endpoints_and_file_sinks_get_the_same_spans_from_toml() {
    assert_equal_spans_through_trouble(|directory, [http, grpc]| {
        let small = "max_queue_size = 32\nmax_export_batch_size = 16";
        let file = format!(
            "[[components.config.opentelemetry.file_sinks]]\noutput_directory = {directory:?}\nformat = 'proto'\n"
        );
        let endpoint = |url, transport| {
            format!(
                "[[components.config.opentelemetry.traces]]\ntype = 'full'\nendpoint = '{url}'\ntransport = '{transport}'\ntimeout_millis = 30000\n{small}\n"
            )
        };
        let (http, grpc) = (
            endpoint(http.url(), "http_binary"),
            endpoint(grpc.url(), "grpc"),
        );
        let path = directory.join("plugins.toml");
        fs::write(&path, format!("{file}{file}{small}\n{http}{grpc}")).unwrap();
        Sink::from_plugins_toml(path)
    });
}

/// `open` gives two files, an HTTP and a gRPC endpoint. They meet 503s, slow answers and an outage.
fn assert_equal_spans_through_trouble(open: fn(&Path, [&Receiver; 2]) -> spansink::Result<Sink>) {
    let troubled = |seen: &Seen| match seen.number % 20 {
        3 | 4 => Reply::unavailable(None),
        9 => Reply::AcceptAfter(Duration::from_millis(50)),
        _ => Reply::Accept,
    };
    let (mut http, mut grpc) = (Receiver::down(troubled), Receiver::down(troubled));
    let folder = tempfile::tempdir().unwrap();
    let sink = open(folder.path(), [&http, &grpc]).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| push(&sink, spans(0..2000)));
        sleep(Duration::from_millis(300));
        http.listen(None);
        grpc.listen(None);
    });
    sink.shutdown().unwrap();
    let paths = sink.paths();
    for held in [
        spans_in(&paths[0]),
        spans_in(&paths[1]),
        http.spans(),
        grpc.spans(),
    ] {
        assert!(held == spans(0..2000), "{} spans", held.len());
    }
}

#[test]
fn an_endpoint_that_is_down_is_waited_for_once_and_used_again_when_it_returns() {
    let failures: [fn() -> Reply; 2] = [|| Reply::Hang, || Reply::unavailable(None)];
    let cases = TRANSPORTS
        .into_iter()
        .flat_map(|transport| failures.map(|failure| (transport, failure)));
    std::thread::scope(|scope| {
        for (transport, failure) in cases {
            scope.spawn(move || {
                let is_up = Arc::new(AtomicBool::new(false));
                let receiver = Receiver::start({
                    let is_up = is_up.clone();
                    move |_| {
                        if is_up.load(Ordering::Relaxed) {
                            Reply::Accept
                        } else {
                            failure()
                        }
                    }
                });
                let folder = tempfile::tempdir().unwrap();
                let file = OpenTelemetryConfig::file_sink(folder.path())
                    .with_format(OtlpFileFormat::Proto);
                let endpoint = receiver
                    .config(transport)
                    .with_timeout(SHORT_TIMEOUT)
                    .with_max_queue_size(8);
                let sink = Sink::open([file, endpoint]).unwrap();
                let requests_with_spans =
                    || receiver.seen().iter().filter(|seen| seen.spans > 0).count();

                assert!(
                    send(&sink, spans(0..4))
                        .unwrap_err()
                        .starts_with("4 spans lost")
                );
                let waited_for = requests_with_spans();
                assert!(
                    send(&sink, spans(4..3000))
                        .unwrap_err()
                        .starts_with("2996 spans lost")
                );
                assert_eq!(
                    requests_with_spans(),
                    waited_for,
                    "later spans must not wait on the network"
                );
                assert!(spans_in(&sink.paths()[0]) == spans(0..3000));

                is_up.store(true, Ordering::Relaxed);
                let first_through = (3000..4000).find(|number| {
                    sleep(Duration::from_millis(30));
                    send(&sink, spans(*number..number + 1)).is_ok()
                });
                let first_through = first_through.unwrap();
                send(&sink, spans(first_through + 1..5000)).unwrap();
                assert!(receiver.spans() == spans(first_through..5000));
                assert_eq!(
                    (counts(&sink, 0), counts(&sink, 1)),
                    ((5000, 0), (5000 - first_through, first_through))
                );
                assert!(sink.shutdown().is_err());
            });
        }
    });
}

#[test]
fn a_server_that_answers_probes_but_takes_no_spans_is_not_waited_for_again() {
    let receiver = Receiver::start(|seen| {
        if seen.spans == 0 {
            Reply::Accept
        } else {
            Reply::unavailable(None)
        }
    });
    let sink = Sink::open([receiver.config(TRANSPORTS[0]).with_timeout(SHORT_TIMEOUT)]).unwrap();
    send(&sink, spans(0..1)).unwrap_err();
    let tries = || {
        receiver
            .seen()
            .iter()
            .filter(|seen| seen.spans == 2)
            .count()
    };
    for _ in 0..1000 {
        sleep(Duration::from_millis(20));
        send(&sink, spans(0..2)).unwrap_err();
        if tries() > 0 {
            break;
        }
    }
    assert_eq!(tries(), 1, "one try, with no retries");
}

#[test]
fn a_local_collector_that_was_stopped_gets_the_first_span_after_its_start() {
    let mut receivers = TRANSPORTS.map(|transport| (transport, Receiver::down(|_| Reply::Accept)));
    let configs = receivers
        .iter()
        .map(|(transport, receiver)| receiver.config(*transport).with_timeout(SHORT_TIMEOUT));
    let sink = Sink::open(configs).unwrap();
    let error = send(&sink, spans(0..2)).unwrap_err();
    assert_eq!(
        error
            .matches("cannot be reached: Connection refused")
            .count(),
        2,
        "{error}"
    );
    receivers
        .iter_mut()
        .for_each(|(_, receiver)| receiver.listen(None));
    send(&sink, spans(2..4)).unwrap();
    assert!(
        receivers
            .iter()
            .all(|(_, receiver)| receiver.spans() == spans(2..4))
    );
}

#[test]
fn a_sink_with_endpoints_opens_and_closes_inside_an_async_runtime() {
    let receiver = Receiver::start(|_| Reply::Accept);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    runtime.block_on(async {
        let sink = Sink::open(TRANSPORTS.map(|transport| receiver.config(transport))).unwrap();
        push(&sink, spans(0..2));
        sink.start_shutdown().await.unwrap();
    });
    assert_eq!(receiver.spans().len(), 4);
}
