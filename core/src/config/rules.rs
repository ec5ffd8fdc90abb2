//! What values the options may have.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path};

use http::{HeaderName, HeaderValue};
use unicode_general_category::{GeneralCategory, get_general_category};

use super::address::Host;
use super::report::Report;
use super::{
    AttributeMapping, OpenTelemetryConfig, OptionSet, OtlpEndpointSettings, OtlpFileSinkSettings,
    TraceDestination,
};

const MAX_HEADERS: usize = 256;
const BLANK: &str = "must not be blank";
const ZERO: &str = "must be a whole number above 0";
const SDK_ATTRIBUTES: [&str; 3] = [
    "telemetry.sdk.name",
    "telemetry.sdk.language",
    "telemetry.sdk.version",
];
/// Headers that describe the body or the connection, which only the client can get right.
const FRAMING_HEADERS: [&str; 7] = [
    "connection",
    "content-encoding",
    "content-length",
    "content-type",
    "te",
    "transfer-encoding",
    "upgrade",
];

pub(super) fn check(config: &OpenTelemetryConfig, report: &mut Report) {
    let set = match &config.destination {
        TraceDestination::File(file) => {
            check_file(file, config.named_by_filename, report);
            OptionSet::FileSink
        }
        TraceDestination::Otlp(otlp) => {
            check_url(otlp, report);
            check_headers(otlp, report);
            check_tls(otlp, report);
            if otlp.timeout.is_zero() {
                report.refuse("timeout_millis", ZERO);
            }
            OptionSet::Endpoint
        }
    };
    for option in &config.inapplicable {
        report.inapplicable(option, set);
    }
    check_numbers(config, report);
    let projection = &config.projection;
    report.at_option("attribute_mappings", |report| {
        check_mappings(&projection.attribute_mappings, report);
    });
    report.at_option("promote_metadata_prefixes", |report| {
        check_prefixes(&projection.promote_metadata_prefixes, report);
    });
    report.at_option("promote_resource_metadata_prefixes", |report| {
        check_prefixes(&projection.promote_resource_metadata_prefixes, report);
    });
    for key in SDK_ATTRIBUTES {
        if config.resource.resource_attributes.contains_key(key) {
            refuse_entry(
                report,
                "resource_attributes",
                key,
                "is reserved for the SDK",
            );
        }
    }
}

fn check_file(file: &OtlpFileSinkSettings, named_by_filename: bool, report: &mut Report) {
    if is_blank_path(&file.output_directory) {
        report.refuse("output_directory", BLANK);
    } else if file.output_directory.as_os_str().as_bytes().contains(&0) {
        report.refuse("output_directory", "must not hold a NUL character");
    } else if file
        .output_directory
        .components()
        .any(|part| part == Component::ParentDir)
    {
        report.refuse("output_directory", "must not contain `..`");
    } else if file.output_directory.starts_with("~") {
        report.refuse(
            "output_directory",
            "must not begin with `~`, which is not expanded; write the home directory out, or use `./~` for a directory of that name",
        );
    }
    let Some(name) = file.path.as_deref().filter(|_| named_by_filename) else {
        return;
    };
    let name = name.to_string_lossy();
    if name.trim().is_empty() {
        report.refuse("filename", BLANK);
    } else if name.trim() != name {
        report.refuse("filename", "must not begin or end with white space");
    } else if name.contains(['/', '\0']) || name == "." || name == ".." {
        let directory = report.spelling.of("output_directory");
        report.refuse(
            "filename",
            format!("must be a plain file name; directories belong in {directory}"),
        );
    }
}

fn check_url(otlp: &OtlpEndpointSettings, report: &mut Report) {
    let allowed = check_hosts(&otlp.insecure_http_hosts, report);
    let url = match otlp.url() {
        Ok(url) => url,
        Err(message) => return report.refuse("endpoint", message),
    };
    if url.scheme_str() == Some("https") {
        return;
    }
    let host = url.host().and_then(Host::parse);
    if !host.is_some_and(|host| host.is_loopback() || allowed.contains(&host)) {
        let hosts = report.spelling.of("insecure_http_hosts");
        report.refuse(
            "endpoint",
            format!("must use https://, unless its host is loopback or is listed in {hosts}"),
        );
    }
    if otlp.tls != Default::default() {
        report.refuse("tls", "needs an endpoint that begins with https://");
    }
}

/// The hosts of `insecure_http_hosts` that are well formed.
pub(super) fn check_hosts(hosts: &[String], report: &mut Report) -> Vec<Host> {
    let parsed = hosts.iter().enumerate().filter_map(|(index, host)| {
        let host = Host::parse(host);
        if host.is_none() {
            let message = "must be a host name or address alone, with no scheme, port or wildcard";
            report.at_option("insecure_http_hosts", |report| {
                report.at(index, |report| report.add(message))
            });
        }
        host
    });
    parsed.collect()
}

fn check_headers(otlp: &OtlpEndpointSettings, report: &mut Report) {
    let values = otlp.headers.iter().map(|(name, value)| {
        let fault = HeaderValue::from_str(value).is_err();
        (
            "headers",
            name,
            fault.then_some("must be one line of printable ASCII"),
        )
    });
    let variables = otlp.header_env.iter().map(|(name, variable)| {
        let fault =
            variable.is_empty() || variable.trim() != variable || variable.contains(['=', '\0']);
        (
            "header_env",
            name,
            fault.then_some("must be the name of an environment variable"),
        )
    });
    let files = otlp
        .header_file
        .iter()
        .map(|(name, path)| ("header_file", name, is_blank_path(path).then_some(BLANK)));
    let mut seen = HashSet::new();
    for (option, name, fault) in values.chain(variables).chain(files) {
        if seen.len() == MAX_HEADERS {
            return report.refuse(option, format!("passes the limit of {MAX_HEADERS} headers"));
        }
        let Ok(header) = HeaderName::try_from(name) else {
            // It is not quoted: it may be a whole `Name: secret` line.
            report.refuse(option, "holds a name that is not a valid header name");
            continue;
        };
        if FRAMING_HEADERS.contains(&header.as_str()) {
            refuse_entry(report, option, name, "is set by spansink itself");
        } else if !seen.insert(header) {
            refuse_entry(
                report,
                option,
                name,
                "is given twice; header names ignore case",
            );
        } else if let Some(message) = fault {
            refuse_entry(report, option, name, message);
        }
    }
}

fn check_tls(otlp: &OtlpEndpointSettings, report: &mut Report) {
    let tls = &otlp.tls;
    let has_identity = tls.client_certificate.is_some() || tls.private_key.is_some();
    let files = [
        ("certificate", &tls.certificate, false),
        ("client_certificate", &tls.client_certificate, has_identity),
        ("private_key", &tls.private_key, has_identity),
    ];
    report.at_option("tls", |report| {
        for (option, path, is_required) in files {
            match path {
                Some(path) if is_blank_path(path) => report.refuse(option, BLANK),
                None if is_required => report.refuse(
                    option,
                    "is required: a client certificate and its key go together",
                ),
                _ => {}
            }
        }
    });
}

fn check_numbers(config: &OpenTelemetryConfig, report: &mut Report) {
    let batch = &config.batch;
    let zeros = [
        ("max_queue_size", batch.max_queue_size == Some(0)),
        (
            "max_export_batch_size",
            batch.max_export_batch_size == Some(0),
        ),
        (
            "scheduled_delay_millis",
            batch.scheduled_delay_millis == Some(0),
        ),
        (
            "completed_span_context_ttl_millis",
            config.projection.completed_span_context_ttl_millis == 0,
        ),
    ];
    for (option, _) in zeros.into_iter().filter(|(_, is_zero)| *is_zero) {
        report.refuse(option, ZERO);
    }
    if let (Some(size), Some(queue @ 1..)) = (batch.max_export_batch_size, batch.max_queue_size)
        && size > queue
    {
        let limit = report.spelling.of("max_queue_size");
        report.refuse(
            "max_export_batch_size",
            format!("must be at most {limit}, which is {queue}"),
        );
    }
}

fn check_mappings(mappings: &[AttributeMapping], report: &mut Report) {
    let mut aliases = HashSet::new();
    for (index, AttributeMapping { key, alias }) in mappings.iter().enumerate() {
        report.at(index, |report| {
            if is_invisible(key) {
                report.refuse("key", BLANK);
            }
            if is_invisible(alias) {
                report.refuse("alias", BLANK);
            } else if !aliases.insert(alias.trim()) {
                report.refuse("alias", format!("repeats {alias:?}"));
            }
        });
    }
}

fn check_prefixes(prefixes: &[String], report: &mut Report) {
    let mut seen = HashSet::new();
    for (index, prefix) in prefixes.iter().enumerate() {
        report.at(index, |report| {
            if !is_dotted_name(prefix.strip_suffix('.').unwrap_or(prefix)) {
                report.add(format!("must be a literal prefix of ASCII letters, digits, _ and - with single dots, not {prefix:?}"));
            } else if !seen.insert(prefix) {
                report.add(format!("repeats {prefix:?}"));
            }
        });
    }
}

fn refuse_entry(report: &mut Report, option: &str, key: &str, message: &str) {
    report.at_option(option, |report| {
        report.at(key, |report| report.add(message))
    });
}

/// Runs of ASCII letters, digits, `_` and `-`, with single dots between them.
pub(super) fn is_dotted_name(text: &str) -> bool {
    let is_letter = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
    text.split('.')
        .all(|run| !run.is_empty() && run.bytes().all(is_letter))
}

fn is_blank_path(path: &Path) -> bool {
    path.to_string_lossy().trim().is_empty()
}

fn is_invisible(text: &str) -> bool {
    text.chars().all(|letter| {
        letter.is_whitespace()
            || letter.is_control()
            || get_general_category(letter) == GeneralCategory::Format
    })
}
