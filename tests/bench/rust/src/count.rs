//! Counts the spans in a file without spansink's own reader.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use prost::Message;
use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Deserialize)]
struct JsonLevel {
    #[serde(rename = "resourceSpans", alias = "scopeSpans", default)]
    groups: Vec<JsonLevel>,
    #[serde(default)]
    spans: Vec<IgnoredAny>,
}

impl JsonLevel {
    fn count(&self) -> usize {
        self.spans.len() + self.groups.iter().map(Self::count).sum::<usize>()
    }
}

#[derive(Message)]
struct Request {
    #[prost(message, repeated, tag = "1")]
    resources: Vec<ResourceGroup>,
}

#[derive(Message)]
struct ResourceGroup {
    #[prost(message, repeated, tag = "2")]
    scopes: Vec<ScopeGroup>,
}

#[derive(Message)]
struct ScopeGroup {
    #[prost(message, repeated, tag = "2")]
    spans: Vec<()>,
}

/// For a file of either format.
pub fn count_spans(path: &Path) -> usize {
    let mut file = BufReader::with_capacity(1 << 20, File::open(path).unwrap());
    if file.fill_buf().unwrap().starts_with(b"{") {
        let count = |line: String| serde_json::from_str::<JsonLevel>(&line).unwrap().count();
        return file.lines().map(|line| count(line.unwrap())).sum();
    }
    let (mut spans, mut length, mut message) = (0, [0; 4], Vec::new());
    while file.read_exact(&mut length).is_ok() {
        message.resize(u32::from_be_bytes(length) as usize, 0);
        file.read_exact(&mut message).unwrap();
        spans += count_request(&message);
    }
    spans
}

/// For one encoded request.
pub fn count_request(message: &[u8]) -> usize {
    let resources = Request::decode(message).unwrap().resources;
    let scopes = resources.iter().flat_map(|group| &group.scopes);
    scopes.map(|group| group.spans.len()).sum()
}
