//! A protobuf request, decoded whole or only split into its spans.

use std::ops::Range;
use std::sync::Arc;
use std::{iter, mem};

use prost::Message;
use prost::bytes::Bytes;

use super::parts::{Decoder, Step};
use super::{Decoded, Fault, signal};
use crate::format::{RESOURCE_SPANS_FIELD, SCOPE_SPANS_FIELD, SPANS_FIELD, check_ids};
use crate::otlp::{ExportTraceServiceRequest, Origin, ResourceSpans, ScopeSpans, Span};
use crate::{Error, ErrorKind};

/// Spans of one scope that are known to decode. They wait in this form, which is far cheaper to
/// pass between threads than a few dozen allocations each.
#[derive(Clone)]
pub struct EncodedSpans {
    group: Bytes,
    places: Vec<Range<usize>>,
}

impl EncodedSpans {
    pub fn count(&self) -> usize {
        self.places.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.places.iter().map(|place| &self.group[place.clone()])
    }

    /// Parts of at most so many spans. One ends early once it has so many bytes.
    pub fn into_parts(self, spans: usize, bytes: usize) -> impl Iterator<Item = Self> {
        let mut rest = self.places.into_iter();
        iter::from_fn(move || {
            let start = rest.as_slice().first()?.start;
            let later = rest.as_slice().iter().take(spans);
            let count = later.take_while(|it| it.start - start < bytes).count();
            Some(Self {
                group: self.group.clone(),
                places: rest.by_ref().take(count).collect(),
            })
        })
    }
}

/// Decodes spans one after another into the same memory.
#[derive(Default)]
pub struct SpanDecoder {
    decoder: Decoder,
    span: Span,
}

impl SpanDecoder {
    pub fn decode(&mut self, bytes: &[u8]) -> crate::Result<&mut Span> {
        let failed = |fault: Box<Fault>| Error::new(ErrorKind::Input, fault.into_message());
        self.refill(bytes).map_err(failed)
    }

    fn refill(&mut self, bytes: &[u8]) -> Step<&mut Span> {
        let Self { decoder, span } = self;
        let events = span.events.iter_mut().map(|event| &mut event.attributes);
        let lists = events.rev().chain([&mut span.attributes]).map(mem::take);
        (decoder.spare_lists).extend(lists.filter(|list| !list.is_empty()));
        span.clear();
        decoder.merge(bytes, span).map(|()| span)
    }
}

#[derive(Default)]
pub struct Split {
    pub groups: Vec<(Arc<Origin>, EncodedSpans)>,
    /// Why the ids of each other span are refused.
    pub refusals: Vec<Error>,
}

pub fn decode(bytes: &[u8]) -> Result<Decoded, Fault> {
    check_signal(bytes)?;
    let mut decoder = Decoder::default();
    let mut request = ExportTraceServiceRequest::default();
    decoder.merge(bytes, &mut request).map_err(|fault| *fault)?;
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
    let (mut heads, mut split) = (Decoder::default(), Split::default());
    let mut skimmer = SpanDecoder::default();
    skimmer.decoder.is_skimming = true;
    let (_, groups) =
        heads.decode_except::<ExportTraceServiceRequest>(bytes, RESOURCE_SPANS_FIELD)?;
    check_has_group(bytes, groups.len())?;
    for group in groups {
        let (head, groups) = heads.decode_except::<ResourceSpans>(group, SCOPE_SPANS_FIELD)?;
        let resource = Origin::of_resource(head.resource, head.schema_url);
        for group in groups {
            let (head, spans) = heads.decode_except::<ScopeSpans>(group, SPANS_FIELD)?;
            let mut places = Vec::with_capacity(spans.len());
            for span in spans {
                let start = span.as_ptr().addr() - group.as_ptr().addr();
                // A refusal gives the span's name, which skimming leaves out.
                match check_ids(skimmer.refill(span)?)
                    .or_else(|_| check_ids(SpanDecoder::default().decode(span)?))
                {
                    Ok(()) => places.push(start..start + span.len()),
                    Err(cause) => split.refusals.push(cause),
                }
            }
            let origin = resource.with_scope(head.scope, head.schema_url);
            let group = bytes.slice_ref(group);
            split.groups.push((origin, EncodedSpans { group, places }));
        }
    }
    Ok(split)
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
