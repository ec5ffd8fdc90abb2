//! A protobuf request, decoded whole or only split into its spans.

use std::sync::Arc;

use prost::bytes::Bytes;

use super::parts::{Decoder, Step};
use super::{Decoded, Fault, signal};
use crate::format::{RESOURCE_SPANS_FIELD, SCOPE_SPANS_FIELD, SPANS_FIELD, check_ids};
use crate::otlp::{ExportTraceServiceRequest, Origin, ResourceSpans, ScopeSpans, Span};
use crate::{Error, ErrorKind};

/// A span that is known to decode. It waits in this form, which is far cheaper to pass between
/// threads than a few dozen allocations.
#[derive(Clone)]
pub struct EncodedSpan(Bytes);

impl EncodedSpan {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn decode(&self) -> crate::Result<Span> {
        let span = Decoder::default().decode(&self.0);
        span.map_err(|fault| Error::new(ErrorKind::Input, fault.into_message()))
    }
}

/// Each span with its origin, or why its ids are refused.
pub type Split = Vec<crate::Result<(Arc<Origin>, EncodedSpan)>>;

pub fn decode(bytes: &[u8]) -> Result<Decoded, Fault> {
    check_signal(bytes)?;
    let mut decoder = Decoder::default();
    let request: ExportTraceServiceRequest = decoder.decode(bytes).map_err(|fault| *fault)?;
    check_has_group(bytes, request.resource_spans.len()).map_err(|fault| *fault)?;
    Ok(Decoded {
        request,
        departures: decoder.departures,
        flaw: None,
    })
}

/// Refuses exactly what [`decode`] does.
pub fn split(bytes: &Bytes) -> Step<Split> {
    check_signal(bytes)?;
    let (mut heads, mut split) = (Decoder::default(), Split::new());
    let (_, groups) =
        heads.decode_except::<ExportTraceServiceRequest>(bytes, RESOURCE_SPANS_FIELD)?;
    check_has_group(bytes, groups.len())?;
    for group in groups {
        let (head, groups) = heads.decode_except::<ResourceSpans>(group, SCOPE_SPANS_FIELD)?;
        let resource = Origin::of_resource(head.resource, head.schema_url);
        for group in groups {
            let (head, spans) = heads.decode_except::<ScopeSpans>(group, SPANS_FIELD)?;
            let origin = resource.with_scope(head.scope, head.schema_url);
            for span in spans {
                let span = checked(EncodedSpan(bytes.slice_ref(span)))?;
                split.push(span.map(|span| (origin.clone(), span)));
            }
        }
    }
    Ok(split)
}

fn checked(span: EncodedSpan) -> Step<crate::Result<EncodedSpan>> {
    let mut skimmer = Decoder {
        is_skimming: true,
        ..Decoder::default()
    };
    // A refusal gives the span's name, which skimming leaves out.
    let ids = check_ids(&skimmer.decode(&span.0)?).or_else(|_| check_ids(&span.decode()?));
    Ok(ids.map(|()| span))
}

fn check_signal(bytes: &[u8]) -> Result<(), Fault> {
    signal::other(bytes).map_or(Ok(()), |signal| Err(Fault::OtherSignal(signal)))
}

fn check_has_group(bytes: &[u8], groups: usize) -> Step {
    if groups == 0 && !bytes.is_empty() {
        let message = "the protobuf message has no `resource_spans`";
        return Err(Fault::Damaged(message.into()).into());
    }
    Ok(())
}
