//! Where `send` sends: its options, else the variables that the OTLP exporter specification names.

use std::collections::BTreeMap;
use std::env;
use std::time::Duration;

use anyhow::Context;
use clap::{Args, ValueEnum, ValueHint};
use percent_encoding::percent_decode_str;
use spansink::{OtlpEndpointSettings, OtlpTransport, TlsSettings};

use crate::terminal;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Args)]
pub struct EndpointOptions {
    /// The collector's URL. Over HTTP, one with no path gains /v1/traces
    #[arg(long, value_name = "URL", value_hint = ValueHint::Url)]
    endpoint: Option<String>,
    /// How to reach the collector [default: http_binary]
    #[arg(long, ignore_case = true)]
    transport: Option<Transport>,
    /// A header for every request; may be repeated. Other users can see a command line, so put
    /// secrets in OTEL_EXPORTER_OTLP_HEADERS
    #[arg(long = "header", short = 'H', value_name = "NAME=VALUE")]
    headers: Vec<String>,
    /// How long one request may take, with its retries; 0 is no limit [default: 10000]
    #[arg(long, value_name = "MILLIS")]
    timeout_millis: Option<u64>,
    /// A host besides loopback that may be reached without TLS; may be repeated
    #[arg(long = "insecure-http-host", value_name = "HOST", value_hint = ValueHint::Hostname)]
    insecure_http_hosts: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "snake_case")]
enum Transport {
    #[value(aliases = ["http", "http/protobuf", "http-binary"])]
    HttpBinary,
    Grpc,
}

/// A variable that is set and not blank.
struct Variable {
    name: String,
    value: String,
}

impl Variable {
    /// The variable for traces, else the one for every signal.
    fn find(option: &str) -> Option<Self> {
        ["TRACES_", ""].into_iter().find_map(|signal| {
            let name = format!("OTEL_EXPORTER_OTLP_{signal}{option}");
            let value = env::var_os(&name)?.to_string_lossy().trim().to_owned();
            (!value.is_empty()).then_some(Self { name, value })
        })
    }

    /// The specification wants a value that makes no sense reported, and then taken as unset.
    fn read<T>(option: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        let Self { name, value } = Self::find(option)?;
        let parsed = parse(&value.to_ascii_lowercase());
        if parsed.is_none() {
            terminal::warn(format_args!(
                "ignoring {name}={value:?}, which is not {expected}"
            ));
        }
        parsed
    }
}

impl EndpointOptions {
    pub fn settings(self) -> anyhow::Result<OtlpEndpointSettings> {
        let transport = self.transport();
        let url = self.url(transport)?;
        let is_secure = url.trim().to_ascii_lowercase().starts_with("https:");
        let path = |option| {
            let variable = Variable::find(option).filter(|_| is_secure);
            variable.map(|variable| variable.value.into())
        };
        let gzip = Variable::read("COMPRESSION", "gzip or none", |name| {
            matches!(name, "gzip" | "none").then_some(name == "gzip")
        });
        Ok(OtlpEndpointSettings {
            transport,
            headers: self.headers()?,
            tls: TlsSettings {
                certificate: path("CERTIFICATE"),
                client_certificate: path("CLIENT_CERTIFICATE"),
                private_key: path("CLIENT_KEY"),
            },
            timeout: self.timeout(),
            gzip: gzip.unwrap_or(false),
            insecure_http_hosts: self.insecure_http_hosts,
            ..OtlpEndpointSettings::new(url)
        })
    }

    fn transport(&self) -> OtlpTransport {
        let parse = |name: &str| Transport::from_str(name, true).ok();
        let variable = || Variable::read("PROTOCOL", "http/protobuf or grpc", parse);
        match self.transport.or_else(variable) {
            Some(Transport::HttpBinary) | None => OtlpTransport::HttpBinary,
            Some(Transport::Grpc) => OtlpTransport::Grpc,
        }
    }

    fn url(&self, transport: OtlpTransport) -> anyhow::Result<String> {
        if let Some(url) = &self.endpoint {
            return Ok(url.clone());
        }
        let Variable { name, value } = Variable::find("ENDPOINT")
            .context("no endpoint; pass --endpoint, or set OTEL_EXPORTER_OTLP_ENDPOINT")?;
        let (base, query) = value.split_at(value.find('?').unwrap_or(value.len()));
        Ok(match (transport, base.split_once("://")) {
            (OtlpTransport::Grpc, None) => {
                let is_plain =
                    Variable::read("INSECURE", "true or false", |word| word.parse().ok())
                        .unwrap_or(false);
                format!("{}://{value}", if is_plain { "http" } else { "https" })
            }
            (OtlpTransport::Grpc, _) => value,
            _ if !name.contains("_TRACES_") => {
                format!("{}/v1/traces{query}", base.trim_end_matches('/'))
            }
            // The variable for traces is used as it is, so no path means the root.
            (_, Some((_, rest))) if !rest.contains('/') => format!("{base}/{query}"),
            _ => value,
        })
    }

    fn timeout(&self) -> Duration {
        let variable = || Variable::read("TIMEOUT", "in milliseconds", |text| text.parse().ok());
        match self.timeout_millis.or_else(variable) {
            None => DEFAULT_TIMEOUT,
            Some(0) => Duration::MAX,
            Some(millis) => Duration::from_millis(millis),
        }
    }

    /// Errors never quote a header, since a malformed one may be all secret.
    fn headers(&self) -> anyhow::Result<BTreeMap<String, String>> {
        let mut headers = BTreeMap::new();
        let mut insert = |name: &str, value: &str| {
            headers.insert(name.trim().to_ascii_lowercase(), value.trim().to_owned())
        };
        if let Some(Variable {
            name: variable,
            value: list,
        }) = Variable::find("HEADERS")
        {
            for pair in list.split(',').filter(|pair| !pair.trim().is_empty()) {
                let (name, value) = pair
                    .split_once('=')
                    .with_context(|| format!("{variable} must be NAME=VALUE,NAME=VALUE"))?;
                insert(name, &percent_decode_str(value).decode_utf8_lossy());
            }
        }
        for pair in &self.headers {
            let (name, value) = pair
                .split_once(['=', ':'])
                .context("--header must be NAME=VALUE")?;
            insert(name, value);
        }
        Ok(headers)
    }
}
