//! The variables that point a child's OpenTelemetry SDK at the receiver.

use std::net::SocketAddr;
use std::path::Path;

/// Names with their new values.
pub type Variables = Vec<(&'static str, String)>;

/// The SDKs drop spans once their queue is full, and a killed process loses what is queued.
const BATCH_DEFAULTS: [(&str, &str); 2] = [
    ("OTEL_BSP_SCHEDULE_DELAY", "100"),
    ("OTEL_BSP_MAX_QUEUE_SIZE", "65536"),
];

/// Node's SDK flushes all its batches at once and fails past 30, so a full queue must make fewer.
/// The others keep their size, since they drop a request above 64 MiB.
const NODE_BATCH_SIZE: (&str, &str) = ("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "2400");
const NODE_PROGRAMS: [&str; 7] = ["node", "npm", "npx", "pnpm", "yarn", "tsx", "ts-node"];

/// These belong to the endpoint that ours replaces, and make some SDKs insist on TLS.
pub const REMOVED: [&str; 3] = [
    "OTEL_EXPORTER_OTLP_TRACES_CERTIFICATE",
    "OTEL_EXPORTER_OTLP_TRACES_CLIENT_CERTIFICATE",
    "OTEL_EXPORTER_OTLP_TRACES_CLIENT_KEY",
];

const PROXIES: [&str; 4] = ["http_proxy", "https_proxy", "all_proxy", "grpc_proxy"];

pub fn for_child(program: &Path, address: SocketAddr, credential: &str) -> Variables {
    // With no path, one URL suits HTTP and gRPC exporters, and programs that add `/v1/traces`.
    let endpoint = format!("http://{address}");
    let mut variables = vec![
        ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", endpoint),
        ("OTEL_EXPORTER_OTLP_TRACES_HEADERS", credential.into()),
        ("OTEL_EXPORTER_OTLP_TRACES_INSECURE", "true".into()),
    ];
    let exporters = given("OTEL_TRACES_EXPORTER").unwrap_or_default();
    if !exporters.split(',').any(is_otlp_client) {
        variables.push(("OTEL_TRACES_EXPORTER", "otlp".into()));
    }
    let is_node = NODE_PROGRAMS.iter().any(|name| program.ends_with(name));
    let fills_our_queue = is_node && given("OTEL_BSP_MAX_QUEUE_SIZE").is_none();
    let batch_size = fills_our_queue.then_some(NODE_BATCH_SIZE);
    for (name, value) in BATCH_DEFAULTS.into_iter().chain(batch_size) {
        if given(name).is_none() {
            variables.push((name, value.into()));
        }
    }
    variables.extend(proxy_exemptions(&address.ip().to_string()));
    variables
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
    let exempt = |(name, other_spelling)| {
        let hosts = match given(name).or_else(|| given(other_spelling)) {
            None => host.into(),
            // It means every host only while it stands alone.
            Some(hosts) if hosts.trim() == "*" => hosts,
            Some(hosts) => format!("{hosts},{host}"),
        };
        (name, hosts)
    };
    [("no_proxy", "NO_PROXY"), ("NO_PROXY", "no_proxy")]
        .map(exempt)
        .into()
}
