//! The Rust builders, and the exclusivity of the two kinds of destination.

use std::time::Duration;

use serde_json::json;
use spansink::{
    ErrorKind, MarkProjection, OpenTelemetryConfig, OpenTelemetryType, OtlpFileFormat,
    OtlpFileSinkSettings, OtlpTransport, Sink, Spelling, TlsSettings, TraceDestination,
};

/// Nothing can listen on port 0.
const NOWHERE: &str = "https://127.0.0.1:0";

fn refusal(config: OpenTelemetryConfig) -> String {
    let error = Sink::open([config]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
    error.to_string()
}

#[test]
fn file_options_on_an_endpoint_fail_construction() {
    let config = OpenTelemetryConfig::endpoint(NOWHERE)
        .with_output_directory("out")
        .with_filename("a")
        .with_format(OtlpFileFormat::JsonLines)
        .with_append(true);
    assert_eq!(
        refusal(config),
        "append, filename, format, output_directory do not apply to an OTLP endpoint destination"
    );
}

#[test]
fn every_builder_sets_the_option_of_its_name() {
    let built = OpenTelemetryConfig::endpoint("")
        .with_endpoint(NOWHERE)
        .with_transport(OtlpTransport::Grpc)
        .with_header("a", "1")
        .with_header_env("b", "B")
        .with_header_file("c", "c.txt")
        .with_tls(TlsSettings {
            certificate: Some("ca.pem".into()),
            ..TlsSettings::default()
        })
        .with_timeout(Duration::from_millis(7))
        .with_insecure_http_hosts(["collector.invalid"])
        .with_type(OpenTelemetryType::OpenInference)
        .with_mark_projection(MarkProjection::Tool)
        .with_mark_exclude_names(["tick"])
        .with_attribute_mapping("from", "to")
        .with_promote_metadata_prefixes(["span."])
        .with_promote_resource_metadata_prefixes(["resource."])
        .with_instrumentation_scope("scope")
        .with_completed_span_context_ttl_millis(1)
        .with_service_name("name")
        .with_service_namespace("namespace")
        .with_service_version("version")
        .with_resource_attribute("key", "value")
        .with_max_queue_size(3)
        .with_max_export_batch_size(2)
        .with_scheduled_delay_millis(4);
    let written = json!({
        "endpoint": NOWHERE, "transport": "grpc", "headers": { "a": "1" }, "header_env": { "b": "B" },
        "header_file": { "c": "c.txt" }, "tls": { "certificate": "ca.pem" }, "timeout_millis": 7,
        "insecure_http_hosts": ["collector.invalid"], "type": "openinference", "mark_projection": "tool",
        "mark_exclude_names": ["tick"], "attribute_mappings": [{ "key": "from", "alias": "to" }],
        "promote_metadata_prefixes": ["span."], "promote_resource_metadata_prefixes": ["resource."],
        "instrumentation_scope": "scope", "completed_span_context_ttl_millis": 1, "service_name": "name",
        "service_namespace": "namespace", "service_version": "version", "resource_attributes": { "key": "value" },
        "max_queue_size": 3, "max_export_batch_size": 2, "scheduled_delay_millis": 4,
    });
    let file = OpenTelemetryConfig::file_sink("")
        .with_output_directory("out")
        .with_filename("a")
        .with_format(OtlpFileFormat::Proto)
        .with_append(false);
    let written_file = json!({ "output_directory": "out", "filename": "a", "format": "proto", "mode": "overwrite" });
    let read = OpenTelemetryConfig::from_json(
        &json!([written, written_file]).to_string(),
        Spelling::SnakeCase,
    );
    assert_eq!(read.unwrap(), [built, file]);
}

#[test]
fn only_the_path_setting_may_hold_a_directory() {
    let by_filename = OpenTelemetryConfig::file_sink("out").with_filename("a/b.jsonl");
    assert!(
        by_filename
            .validate()
            .unwrap_err()
            .to_string()
            .starts_with("filename must be a plain file name")
    );
    let settings = OtlpFileSinkSettings {
        path: Some("a/b.jsonl".into()),
        ..OtlpFileSinkSettings::new("out")
    };
    OpenTelemetryConfig::new(TraceDestination::File(settings))
        .validate()
        .unwrap();
}

#[test]
fn plain_http_is_for_loopback_and_listed_hosts() {
    for (url, is_valid) in [
        ("http://localhost:0", true),
        ("HTTP://LocalHost.:0/v1/traces", true),
        ("http://127.8.9.1:0", true),
        ("http://[::1]:0", true),
        ("http://Listed.invalid:0", true),
        ("https://other.invalid:0", true),
        ("http://other.invalid:0", false),
        ("http://localhost.other.invalid:0", false),
        ("http://127.0.0.1.invalid:0", false),
        ("http://localhost:0@other.invalid:0", false),
        ("http://localhost:port", false),
        ("http://localhost:65536", false),
        ("localhost:0", false),
        ("ftp://localhost:0", false),
        ("https://:0", false),
    ] {
        let config =
            OpenTelemetryConfig::endpoint(url).with_insecure_http_hosts(["listed.invalid"]);
        assert_eq!(config.validate().is_ok(), is_valid, "{url}");
    }
}

#[test]
fn debug_output_holds_no_credential() {
    for url in [
        "https://127.0.0.1:0/?key=hunter2",
        "https://me:hunter2@127.0.0.1:0",
        "hunter2",
    ] {
        let config = OpenTelemetryConfig::endpoint(url)
            .with_header("a", "hunter2")
            .with_header_env("b", "hunter2");
        assert!(
            !format!("{config:#?} {:?}", config.validate()).contains("hunter2"),
            "{url}"
        );
    }
}

#[test]
#[cfg(not(feature = "grpc"))]
fn asking_for_grpc_without_the_feature_names_it() {
    let config = OpenTelemetryConfig::endpoint(NOWHERE).with_transport(OtlpTransport::Grpc);
    assert!(refusal(config).contains("cargo feature `grpc`"));
}
