//! The certificates of an `https` endpoint, read and checked when it opens.

use std::path::Path;

use rustls::RootCertStore;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;

use crate::config::TlsSettings;
use crate::error::{Error, ErrorKind, Result};

/// The text of each file, in PEM, which is the form that both transports take.
pub(super) struct Tls {
    /// `None` for the system's.
    pub authorities: Option<Vec<u8>>,
    pub identity: Option<Identity>,
}

pub(super) struct Identity {
    pub chain: Vec<u8>,
    pub key: Vec<u8>,
}

impl Tls {
    pub fn load(settings: &TlsSettings) -> Result<Self> {
        let identity = settings
            .client_certificate
            .as_deref()
            .zip(settings.private_key.as_deref());
        Ok(Self {
            authorities: settings
                .certificate
                .as_deref()
                .map(authorities)
                .transpose()?,
            identity: identity
                .map(|(chain, key)| Identity::load(chain, key))
                .transpose()?,
        })
    }
}

impl Identity {
    fn load(chain_path: &Path, key_path: &Path) -> Result<Self> {
        let (chain, key) = (read(chain_path)?, read(key_path)?);
        let parsed_key = PrivateKeyDer::from_pem_slice(&key).map_err(|_| {
            unusable(format!(
                "{key_path:?} holds no unencrypted private key in PEM form"
            ))
        })?;
        CertifiedKey::from_der(certificates(&chain).collect(), parsed_key, &provider()).map_err(
            |cause| {
                unusable(format!(
                    "{chain_path:?} and {key_path:?} are not a certificate and its key: {cause}"
                ))
            },
        )?;
        Ok(Self { chain, key })
    }
}

/// rustls deprecates ring for its lack of post-quantum key exchange. The alternative is a large C build.
#[allow(deprecated)]
pub(super) fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

pub(super) fn certificates(pem: &[u8]) -> impl Iterator<Item = CertificateDer<'static>> {
    CertificateDer::pem_slice_iter(pem).map_while(Result::ok)
}

pub(super) fn unusable(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Config, message)
}

fn authorities(path: &Path) -> Result<Vec<u8>> {
    let pem = read(path)?;
    match RootCertStore::empty().add_parsable_certificates(certificates(&pem)) {
        (0, _) => Err(unusable(format!(
            "{path:?} holds no certificate in PEM form"
        ))),
        _ => Ok(pem),
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let pem = std::fs::read(path).map_err(|cause| Error::io("read", path, cause))?;
    Ok(pem
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(&pem)
        .to_vec())
}
