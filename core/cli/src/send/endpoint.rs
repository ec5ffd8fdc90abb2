//! Where `send` sends: its options, else the variables that the OTLP exporter specification names.

use std::collections::BTreeMap;
use std::env;
use std::time::Duration;

use anyhow::{Context, bail};
use clap::{Args, ValueEnum, ValueHint};
use percent_encoding::percent_decode_str;
use spansink::{OtlpEndpointSettings, OtlpTransport, TlsSettings};

use crate::terminal;

const DEFAULT_TIMEOUT_MILLIS: u64 = 10_000;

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
    /// How long one request may take, with its retries [default: 10000]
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
}

impl EndpointOptions {
    pub fn settings(self) -> anyhow::Result<OtlpEndpointSettings> {
        let transport = self.transport()?;
        if let Some(Variable { name, value }) = Variable::find("COMPRESSION")
            && !value.eq_ignore_ascii_case("none")
        {
            terminal::warn(format_args!(
                "{name} is set, but requests are sent uncompressed"
            ));
        }
        let path = |option| Variable::find(option).map(|variable| variable.value.into());
        Ok(OtlpEndpointSettings {
            transport,
            headers: self.headers()?,
            tls: TlsSettings {
                certificate: path("CERTIFICATE"),
                client_certificate: path("CLIENT_CERTIFICATE"),
                private_key: path("CLIENT_KEY"),
            },
            timeout: Duration::from_millis(self.timeout_millis()?),
            insecure_http_hosts: self.insecure_http_hosts.clone(),
            ..OtlpEndpointSettings::new(self.url(transport)?)
        })
    }

    fn transport(&self) -> anyhow::Result<OtlpTransport> {
        let transport = match (self.transport, Variable::find("PROTOCOL")) {
            (Some(transport), _) => transport,
            (None, Some(Variable { name, value })) => match Transport::from_str(&value, true) {
                Ok(transport) => transport,
                Err(_) => bail!(
                    "{name} is {value:?}, but must be http/protobuf or grpc; --transport overrides it"
                ),
            },
            (None, None) => Transport::HttpBinary,
        };
        Ok(match transport {
            Transport::HttpBinary => OtlpTransport::HttpBinary,
            Transport::Grpc => OtlpTransport::Grpc,
        })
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
                let is_plain = Variable::find("INSECURE")
                    .is_some_and(|insecure| insecure.value.eq_ignore_ascii_case("true"));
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

    fn timeout_millis(&self) -> anyhow::Result<u64> {
        match (self.timeout_millis, Variable::find("TIMEOUT")) {
            (Some(millis), _) => Ok(millis),
            (None, Some(Variable { name, value })) => value
                .parse()
                .with_context(|| format!("{name} is {value:?}, not a number of milliseconds")),
            (None, None) => Ok(DEFAULT_TIMEOUT_MILLIS),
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
