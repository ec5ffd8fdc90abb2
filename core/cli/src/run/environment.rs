//! The variables that point a child's OpenTelemetry SDK at the receiver.

use std::ffi::OsString;
use std::net::SocketAddr;

use super::node;

/// Names with their new values, or with `None` to remove them.
pub type Variables = Vec<(String, Option<String>)>;

/// What the SDKs would otherwise lose or repeat spans over.
const DEFAULTS: [(&str, &str); 7] = [
    // They drop spans once their queue is full, and a killed process loses what is queued.
    ("OTEL_BSP_SCHEDULE_DELAY", "100"),
    ("OTEL_BSP_MAX_QUEUE_SIZE", "65536"),
    // One that gives up on a slow disk fails its flush, and never sends the rest of its queue.
    ("OTEL_BSP_EXPORT_TIMEOUT", "600000"),
    ("OTEL_EXPORTER_OTLP_TRACES_TIMEOUT", "600000"),
    // A long conversation passes the usual 128.
    (SPAN_ATTRIBUTES, "65536"),
    ("OTEL_SPAN_EVENT_COUNT_LIMIT", "65536"),
    ("OTEL_SPAN_LINK_COUNT_LIMIT", "65536"),
];
const SPAN_ATTRIBUTES: &str = "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT";

/// Node's SDK flushes all its batches at once and fails past 30, so a full queue must make fewer.
/// The others keep their size, since they drop a request above 64 MiB.
const NODE_BATCH_SIZE: (&str, &str) = ("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "2400");

const CERTIFICATES: [&str; 3] = ["CERTIFICATE", "CLIENT_CERTIFICATE", "CLIENT_KEY"];
const PROXIES: [&str; 4] = ["http_proxy", "https_proxy", "all_proxy", "grpc_proxy"];

pub fn for_child(command: &[OsString], address: SocketAddr, credential: &str) -> Variables {
    // With no path, one URL suits HTTP and gRPC exporters, and programs that add `/v1/traces`.
    let endpoint = format!("http://{address}");
    let mut settings = vec![
        ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", &*endpoint),
        ("OTEL_EXPORTER_OTLP_TRACES_HEADERS", credential),
        ("OTEL_EXPORTER_OTLP_TRACES_INSECURE", "true"),
    ];
    let exporters = given("OTEL_TRACES_EXPORTER").unwrap_or_default();
    if !exporters.split(',').any(is_otlp_client) {
        settings.push(("OTEL_TRACES_EXPORTER", "otlp"));
    }
    let fills_our_queue =
        given("OTEL_BSP_MAX_QUEUE_SIZE").is_none() && node::is_started_by(command);
    let defaults = DEFAULTS
        .into_iter()
        .chain(fills_our_queue.then_some(NODE_BATCH_SIZE));
    settings.extend(defaults.filter(|(name, _)| !is_chosen(name)));

    let set = |(name, value): (&str, &str)| (name.into(), Some(value.into()));
    let mut variables = Variables::from_iter(settings.into_iter().map(set));
    variables.extend(CERTIFICATES.into_iter().flat_map(withhold_from_traces));
    variables.extend(proxy_exemptions(&address.ip().to_string()));
    variables
}

fn is_chosen(name: &str) -> bool {
    given(name).is_some()
        || name == SPAN_ATTRIBUTES && given("OTEL_ATTRIBUTE_COUNT_LIMIT").is_some()
}

/// Given any certificate, Go's exporters insist on TLS. One for all signals stays with the others.
fn withhold_from_traces(option: &str) -> Variables {
    let name = |signal| format!("OTEL_EXPORTER_OTLP_{signal}{option}");
    let common = given(&name(""));
    vec![
        (name(""), None),
        (name("TRACES_"), None),
        (
            name("METRICS_"),
            given(&name("METRICS_")).or(common.clone()),
        ),
        (name("LOGS_"), given(&name("LOGS_")).or(common)),
    ]
}

/// A variable's value. To OpenTelemetry, an empty one is unset.
pub fn given(name: &str) -> Option<String> {
    let value = std::env::var(name).ok();
    value.filter(|value| !value.trim().is_empty())
}

/// Python also has a name for each protocol.
fn is_otlp_client(exporter: &str) -> bool {
    matches!(
        exporter.trim(),
        "otlp" | "otlp_proto_http" | "otlp_proto_grpc"
    )
}

/// Some exporters would hand even loopback requests, with their spans and token, to a proxy.
fn proxy_exemptions(host: &str) -> Variables {
    let is_set = |name: &&str| {
        given(name)
            .or_else(|| given(&name.to_uppercase()))
            .is_some()
    };
    if !PROXIES.iter().any(is_set) {
        return Vec::new();
    }
    let exempt = |(name, other_spelling): (&str, &str)| {
        let hosts = match given(name).or_else(|| given(other_spelling)) {
            None => host.into(),
            // It means every host only while it stands alone.
            Some(hosts) if hosts.trim() == "*" => hosts,
            Some(hosts) => format!("{hosts},{host}"),
        };
        (name.into(), Some(hosts))
    };
    [("no_proxy", "NO_PROXY"), ("NO_PROXY", "no_proxy")]
        .map(exempt)
        .into()
}
