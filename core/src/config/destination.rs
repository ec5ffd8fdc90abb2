//! Where spans go.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::format::OtlpFileFormat;

/// Stands in for whatever may be a credential.
pub(crate) const HIDDEN: &str = "<hidden>";

/// Where spans go.
#[derive(Clone, Debug, PartialEq)]
pub enum TraceDestination {
    /// A collector.
    Otlp(OtlpEndpointSettings),
    /// A local file.
    File(OtlpFileSinkSettings),
}

/// A trace file.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OtlpFileSinkSettings {
    /// Nothing is written outside this directory. Missing levels are created.
    pub output_directory: PathBuf,
    /// The file's name within `output_directory`; by default a new, unique one.
    #[serde(rename = "filename", skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    /// How records are laid out.
    #[serde(default)]
    pub format: OtlpFileFormat,
    /// Whether an existing file is appended to, or else emptied.
    #[serde(rename = "mode", with = "Mode", default = "Mode::appends_by_default")]
    #[schemars(with = "Mode")]
    pub append: bool,
}

impl OtlpFileSinkSettings {
    /// A new JSON lines file under `output_directory`.
    pub fn new(output_directory: impl Into<PathBuf>) -> Self {
        Self {
            output_directory: output_directory.into(),
            path: None,
            format: OtlpFileFormat::default(),
            append: Mode::appends_by_default(),
        }
    }
}

/// How `append` is written in a configuration.
#[derive(PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Append,
    Overwrite,
}

impl Mode {
    fn appends_by_default() -> bool {
        true
    }

    fn serialize<S: Serializer>(append: &bool, serializer: S) -> Result<S::Ok, S::Error> {
        let mode = if *append {
            Self::Append
        } else {
            Self::Overwrite
        };
        Serialize::serialize(&mode, serializer)
    }

    fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
        <Self as Deserialize>::deserialize(deserializer).map(|mode| mode == Self::Append)
    }
}

/// How requests reach a collector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OtlpTransport {
    /// OTLP/HTTP with protobuf bodies.
    #[default]
    HttpBinary,
    /// OTLP/gRPC. Needs the `grpc` cargo feature.
    Grpc,
}

/// A collector. Its `Debug` output hides credentials.
#[derive(Clone, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct OtlpEndpointSettings {
    /// The collector's URL. Over HTTP, one with no path gains `/v1/traces`.
    pub endpoint: String,
    /// How requests reach the collector.
    #[serde(default)]
    pub transport: OtlpTransport,
    /// Headers for every request, by name.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// Headers whose values are in environment variables, read when the sink opens.
    #[serde(default)]
    pub header_env: BTreeMap<String, String>,
    /// Headers whose values are in files, read for each request.
    #[serde(default)]
    pub header_file: BTreeMap<String, PathBuf>,
    /// PEM files for a private authority or a client certificate.
    #[serde(default)]
    pub tls: TlsSettings,
    /// How long a request may go unanswered, and for how long it is retried.
    #[serde(
        rename = "timeout_millis",
        with = "millis",
        default = "default_timeout"
    )]
    #[schemars(with = "u64", range(min = 1))]
    pub timeout: Duration,
    /// Hosts besides loopback that may be reached without TLS.
    #[serde(default)]
    pub insecure_http_hosts: Vec<String>,
    /// Whether requests are compressed. A configuration has no such option.
    #[serde(skip)]
    pub gzip: bool,
}

impl OtlpEndpointSettings {
    /// An OTLP/HTTP collector at `url`.
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            endpoint: url.into(),
            transport: OtlpTransport::default(),
            headers: BTreeMap::new(),
            header_env: BTreeMap::new(),
            header_file: BTreeMap::new(),
            tls: TlsSettings::default(),
            timeout: default_timeout(),
            insecure_http_hosts: Vec::new(),
            gzip: false,
        }
    }

    /// A copy that is safe to show.
    pub(crate) fn without_credentials(&self) -> Self {
        let mut shown = self.clone();
        shown.endpoint = self.shown_url();
        for value in shown.headers.values_mut() {
            *value = HIDDEN.into();
        }
        for variable in shown.header_env.values_mut() {
            // Anything but a conventional name may be the secret itself, put here by mistake.
            if !variable
                .chars()
                .all(|letter| matches!(letter, 'A'..='Z' | '0'..='9' | '_'))
            {
                *variable = HIDDEN.into();
            }
        }
        shown
    }
}

impl fmt::Debug for OtlpEndpointSettings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.without_credentials();
        formatter
            .debug_struct("OtlpEndpointSettings")
            .field("endpoint", &shown.endpoint)
            .field("transport", &shown.transport)
            .field("headers", &shown.headers)
            .field("header_env", &shown.header_env)
            .field("header_file", &shown.header_file)
            .field("tls", &shown.tls)
            .field("timeout", &shown.timeout)
            .field("insecure_http_hosts", &shown.insecure_http_hosts)
            .field("gzip", &shown.gzip)
            .finish()
    }
}

/// PEM files for a private authority or a client certificate.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TlsSettings {
    /// The authorities to trust, in place of the system's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub certificate: Option<PathBuf>,
    /// The certificate chain to present to the collector.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_certificate: Option<PathBuf>,
    /// The key of the client certificate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub private_key: Option<PathBuf>,
}

fn default_timeout() -> Duration {
    Duration::from_secs(3)
}

mod millis {
    use super::{Deserialize, Deserializer, Duration, Serializer};

    pub fn serialize<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(duration.as_millis().try_into().unwrap_or(u64::MAX))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
        u64::deserialize(deserializer).map(Duration::from_millis)
    }
}
