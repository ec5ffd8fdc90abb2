//! The user's headers, which are all treated as credentials.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use http::{HeaderMap, HeaderName, HeaderValue, Uri};

use super::client::refusal;
use crate::config::{HIDDEN, OtlpEndpointSettings};
use crate::error::{Error, Result};
use crate::file::Refusal;

const MAX_VALUE_BYTES: usize = 64 << 10;
const MAX_REMARK_CHARS: usize = 200;

pub(super) struct Headers {
    fixed: HeaderMap,
    files: Vec<(HeaderName, PathBuf)>,
}

impl Headers {
    /// `settings` has been validated, so its names and written values are sound.
    pub fn new(settings: &OtlpEndpointSettings) -> Result<Self, Refusal> {
        let header = |name: &String| HeaderName::try_from(name).expect("validated");
        let mut fixed = HeaderMap::new();
        for (name, value) in &settings.headers {
            fixed.insert(
                header(name),
                secret(value).unwrap_or(HeaderValue::from_static("")),
            );
        }
        let shown = settings.without_credentials().header_env;
        for (name, variable) in &settings.header_env {
            let value = std::env::var(variable)
                .ok()
                .and_then(|value| secret(&value));
            let missing = || {
                let message = format!(
                    "the variable {} for header {name} is unset, empty or not one line of ASCII",
                    shown[name]
                );
                refusal("header_env", message)
            };
            fixed.insert(header(name), value.ok_or_else(missing)?);
        }
        let unusable = |error| Refusal {
            option: "header_file",
            error,
        };
        let mut files = Vec::new();
        for (name, path) in &settings.header_file {
            read(path).map_err(unusable)?;
            // The application may change its working directory later.
            files.push((
                header(name),
                std::path::absolute(path).unwrap_or_else(|_| path.clone()),
            ));
        }
        Ok(Self { fixed, files })
    }

    /// The headers for the next request. Files are read anew, since tokens are rotated.
    pub fn current(&self) -> Result<HeaderMap> {
        let mut headers = self.fixed.clone();
        for (name, path) in &self.files {
            headers.insert(name, read(path)?);
        }
        Ok(headers)
    }
}

fn read(path: &Path) -> Result<HeaderValue> {
    let value = File::open(path)
        .and_then(|file| io::read_to_string(file.take(MAX_VALUE_BYTES as u64 + 1)))
        .and_then(|text| {
            let value = secret(text.trim_start_matches('\u{feff}'))
                .filter(|_| text.len() <= MAX_VALUE_BYTES);
            value.ok_or_else(|| {
                io::Error::other("it must hold one line of ASCII, of at most 64 KiB")
            })
        });
    value.map_err(|cause| Error::io("read a header from", path, cause))
}

/// `None` if `text` is blank or cannot be a header's value.
fn secret(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text.trim()).ok()?;
    value.set_sensitive(true);
    (!value.is_empty()).then_some(value)
}

/// Quotes the start of a server's words, hiding whatever it repeats of the credentials it was sent.
pub(super) fn quote_safely(remark: &str, headers: &HeaderMap, url: &Uri) -> String {
    const SHORTEST_SECRET: usize = 4;
    let values = headers
        .values()
        .filter_map(|value| str::from_utf8(value.as_bytes()).ok());
    let words = values
        .chain(url.query())
        .flat_map(|value| value.split([' ', ',', ';', '&', '=', '"']));
    let mut secrets = Vec::from_iter(words.filter(|word| word.len() >= SHORTEST_SECRET));
    secrets.sort_by_key(|secret| Reverse(secret.len()));
    let hide = |remark: String, secret| remark.replace(secret, HIDDEN);
    let remark = secrets.into_iter().fold(remark.trim().to_owned(), hide);
    format!(
        "{:?}",
        String::from_iter(remark.chars().take(MAX_REMARK_CHARS))
    )
}
