//! `https` endpoints, with certificates made for the test.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use rcgen::generate_simple_self_signed;
use spansink::{OpenTelemetryConfig, OtlpTransport, Sink, TlsSettings};
use tempfile::TempDir;
use tonic::transport::{Certificate, Identity, ServerTlsConfig};

use crate::receiver::{Receiver, Reply};
use crate::send_command::{run, traces};
use crate::{TRANSPORTS, send, spans};

pub struct Party {
    pub certificate: PathBuf,
    key: PathBuf,
    _folder: TempDir,
}

impl Party {
    pub fn new() -> Self {
        let made = generate_simple_self_signed(["127.0.0.1".into(), "0.0.0.0".into()]).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let (certificate, key) = (
            folder.path().join("cert.pem"),
            folder.path().join("key.pem"),
        );
        fs::write(&certificate, made.cert.pem()).unwrap();
        fs::write(&key, made.signing_key.serialize_pem()).unwrap();
        Self {
            certificate,
            key,
            _folder: folder,
        }
    }

    pub fn serve(&self, client: Option<&Party>) -> Receiver {
        let read = |path| fs::read(path).unwrap();
        let mut tls = ServerTlsConfig::new()
            .identity(Identity::from_pem(read(&self.certificate), read(&self.key)));
        if let Some(client) = client {
            tls = tls.client_ca_root(Certificate::from_pem(read(&client.certificate)));
        }
        let mut receiver = Receiver::down(|_| Reply::Accept);
        receiver.listen(Some(tls));
        receiver
    }
}

fn config(receiver: &Receiver, transport: OtlpTransport, tls: TlsSettings) -> OpenTelemetryConfig {
    receiver
        .config(transport)
        .with_endpoint(format!("https://{}", receiver.address))
        .with_tls(tls)
}

#[test]
fn a_private_authority_and_a_client_certificate_are_used() {
    let (server, client) = (Party::new(), Party::new());
    for transport in TRANSPORTS {
        let receiver = server.serve(Some(&client));
        let tls = TlsSettings {
            certificate: Some(server.certificate.clone()),
            client_certificate: Some(client.certificate.clone()),
            private_key: Some(client.key.clone()),
        };
        send(
            &Sink::open([config(&receiver, transport, tls)]).unwrap(),
            spans(0..3),
        )
        .unwrap();
        assert_eq!(receiver.spans(), spans(0..3));
    }
}

#[test]
fn a_server_that_is_not_trusted_gets_nothing() {
    let (receiver, stranger) = (Party::new().serve(None), Party::new());
    for transport in TRANSPORTS {
        let tls = TlsSettings {
            certificate: Some(stranger.certificate.clone()),
            ..TlsSettings::default()
        };
        let config = config(&receiver, transport, tls).with_timeout(Duration::from_secs(1));
        let error = send(&Sink::open([config]).unwrap(), spans(0..1)).unwrap_err();
        assert!(error.contains("certificate"), "{error}");
    }
    assert!(receiver.seen().is_empty());
}

#[test]
fn unusable_certificates_fail_the_opening_and_are_named() {
    let (one, other) = (Party::new(), Party::new());
    let receiver = Receiver::down(|_| Reply::Accept);
    let identity = |key: &PathBuf| TlsSettings {
        certificate: None,
        client_certificate: Some(one.certificate.clone()),
        private_key: Some(key.clone()),
    };
    for (tls, expected) in [
        (
            TlsSettings {
                certificate: Some(one.key.clone()),
                ..TlsSettings::default()
            },
            "key.pem\" holds no certificate",
        ),
        (
            identity(&one.certificate),
            "cert.pem\" holds no unencrypted private key",
        ),
        (identity(&other.key), "are not a certificate and its key"),
    ] {
        for transport in TRANSPORTS {
            let error = Sink::open([config(&receiver, transport, tls.clone())]).unwrap_err();
            assert!(error.to_string().contains(expected), "{error}");
        }
    }
}

#[test]
fn send_takes_its_certificates_from_the_variables_and_only_for_https() {
    let (server, client, traces) = (Party::new(), Party::new(), traces(spans(0..3)));
    for protocol in ["http/protobuf", "grpc"] {
        let variables = [
            ("PROTOCOL", protocol),
            ("CERTIFICATE", client.certificate.to_str().unwrap()),
            ("TRACES_CERTIFICATE", server.certificate.to_str().unwrap()),
            ("CLIENT_CERTIFICATE", client.certificate.to_str().unwrap()),
            ("CLIENT_KEY", client.key.to_str().unwrap()),
        ];
        let (secure, plain) = (
            server.serve(Some(&client)),
            Receiver::start(|_| Reply::Accept),
        );
        for (scheme, receiver) in [("https", secure), ("http", plain)] {
            let url = format!("{scheme}://{}", receiver.address);
            let (status, printed) = run(&traces, &["--endpoint", &url], &variables);
            assert_eq!((status, receiver.spans()), (0, spans(0..3)), "{printed}");
        }
    }
}
