//! Length-prefixed protobuf records. prost encodes the messages; this nests them.

use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint, encoded_len_varint, key_len};

use super::groups::{Groups, PutSpans, Runs};
use crate::format::{RESOURCE_SPANS_FIELD, SCOPE_SPANS_FIELD};
use crate::otlp::{InstrumentationScope, Resource, ResourceSpans, ScopeSpans};

pub(super) fn resource_head(resource: Option<Resource>, schema_url: &str) -> Vec<u8> {
    let head = ResourceSpans {
        resource,
        schema_url: schema_url.into(),
        scope_spans: Vec::new(),
    };
    head.encode_to_vec()
}

pub(super) fn scope_head(scope: Option<InstrumentationScope>, schema_url: &str) -> Vec<u8> {
    let head = ScopeSpans {
        scope,
        schema_url: schema_url.into(),
        spans: Vec::new(),
    };
    head.encode_to_vec()
}

pub(super) fn record(out: &mut Vec<u8>, groups: &Groups, put_spans: &mut PutSpans) {
    out.extend_from_slice(&[0; 4]);
    let mut length = 0;
    for (head, scopes) in groups.filled() {
        let nested = scopes
            .iter()
            .map(|(head, runs)| nested_len(scope_len(head, runs)));
        let resource_len = head.len() + nested.sum::<usize>();
        length += nested_len(resource_len);
        open(out, RESOURCE_SPANS_FIELD, resource_len, head);
        for (head, runs) in scopes {
            open(out, SCOPE_SPANS_FIELD, scope_len(head, runs), head);
            runs.iter().for_each(|run| put_spans(out, run.clone()));
        }
    }
    let length = u32::try_from(length).expect("records are limited to 256 MiB");
    out[..4].copy_from_slice(&length.to_be_bytes());
}

fn scope_len(head: &[u8], runs: &Runs) -> usize {
    head.len() + runs.iter().map(|run| run.len()).sum::<usize>()
}

fn nested_len(length: usize) -> usize {
    key_len(SCOPE_SPANS_FIELD) + encoded_len_varint(length as u64) + length
}

fn open(out: &mut Vec<u8>, field: u32, length: usize, head: &[u8]) {
    encode_key(field, WireType::LengthDelimited, out);
    encode_varint(length as u64, out);
    out.extend_from_slice(head);
}
