//! Divides a request that a server found too large, so that one span never costs the others.

use prost::Message;

use crate::format::quote;
use crate::otlp::{ExportTraceServiceRequest, Span};

/// Two requests, each with its number of spans; or, if there is only one span, words that name it.
pub(super) fn halves(encoded: &[u8]) -> Result<[(Vec<u8>, u64); 2], String> {
    let request =
        ExportTraceServiceRequest::decode(encoded).map_err(|_| "a request is too large")?;
    let scopes = request
        .resource_spans
        .iter()
        .flat_map(|group| &group.scope_spans);
    let spans: Vec<&Span> = scopes.flat_map(|scope| &scope.spans).collect();
    if let [span] = spans[..] {
        let (name, bytes) = (quote(&span.name), encoded.len());
        let (id, trace) = (
            const_hex::encode(&span.span_id),
            const_hex::encode(&span.trace_id),
        );
        return Err(format!(
            "span {name} ({id} in trace {trace}) is too large, at {bytes} bytes"
        ));
    }
    let middle = spans.len() / 2;
    Ok([0..middle, middle..spans.len()].map(|kept| {
        let mut half = request.clone();
        let mut positions = 0..;
        half.resource_spans.retain_mut(|group| {
            group.scope_spans.retain_mut(|scope| {
                scope
                    .spans
                    .retain(|_| positions.next().is_some_and(|at| kept.contains(&at)));
                !scope.spans.is_empty()
            });
            !group.scope_spans.is_empty()
        });
        (half.encode_to_vec(), kept.len() as u64)
    }))
}
