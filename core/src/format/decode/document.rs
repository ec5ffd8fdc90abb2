//! One top-level JSON value: a request, something like one, or the reason why it is neither.

use std::mem;

use jiter::{JiterErrorType, JsonErrorType as Syntax};

use super::json::resource_spans;
use super::member::Member;
use super::tokens::{Step, Stop, Tokens, recognise};
use super::{Decoded, Departure, Fault, foreign, mend};
use crate::otlp::{ExportTraceServiceRequest, ResourceSpans};

/// Decodes the JSON value that `text` begins with. Also returns how many bytes were consumed.
pub fn decode(text: &[u8]) -> (Result<Decoded, Fault>, usize) {
    let mut tokens = Tokens::new(text);
    let mut top = TopLevel::default();
    let outcome = top.read(&mut tokens);
    let length = tokens.position();
    let error = match outcome {
        Ok(()) => return (top.finish(tokens), length),
        Err(Stop::TooDeep) => return (Err(Fault::too_deep()), length),
        Err(Stop::Syntax(error)) => error,
    };
    let index = tokens.start + error.index;
    let fault = match &error.error_type {
        JiterErrorType::JsonError(
            Syntax::InvalidUnicodeCodePoint
            | Syntax::LoneLeadingSurrogateInHexEscape
            | Syntax::UnexpectedEndOfHexEscape,
        ) if let Some(mended) = mend::json(text) => {
            let (mut decoded, length) = decode(&mended.text);
            if let Ok(decoded) = &mut decoded {
                decoded.departures.insert(Departure::InvalidText);
            }
            return (decoded, mended.original_length(length));
        }
        _ if !top.is_traces && !begins_like_a_request(text) => Fault::Foreign(foreign::text(text)),
        _ if index >= text.trim_ascii_end().len() => Fault::Cut,
        cause => Fault::Damaged(format!("{cause}, {index} bytes into the record")),
    };
    (Err(fault), index.min(text.len()))
}

/// Whether text that breaks off before the end of its first name could have been a request.
fn begins_like_a_request(text: &[u8]) -> bool {
    let mut head = text
        .iter()
        .filter(|byte| !byte.is_ascii_whitespace())
        .zip(b"{\"resource")
        .peekable();
    head.peek().is_some() && head.all(|(found, wanted)| found == wanted)
}

/// What the outermost object turns out to be.
#[derive(Default)]
struct TopLevel {
    is_traces: bool,
    groups: Vec<ResourceSpans>,
    /// Tempo's name for the groups.
    batches: Vec<ResourceSpans>,
    /// Java's logging exporter writes a `ResourceSpans` with no request around it.
    bare: ResourceSpans,
    /// Of those two. Unless they hold spans, they are unknown members, which OTLP says to ignore.
    doubtful_flaw: Option<String>,
    other_signal: Option<&'static str>,
    other_names: Vec<String>,
}

impl TopLevel {
    const NAMES_KEPT: usize = 32;

    fn read(&mut self, json: &mut Tokens) -> Step {
        let mut name = json.json.next_object()?.map(str::to_owned);
        while let Some(known) = name {
            let member = recognise(&known, &mut json.departures);
            json.enter(member);
            match member {
                Member::ResourceSpans if known != "batches" => {
                    self.is_traces = true;
                    json.list_into(&mut self.groups, group)?;
                }
                Member::ResourceLogs => self.skip_signal(json, "logs")?,
                Member::ResourceMetrics => self.skip_signal(json, "metrics")?,
                Member::ResourceProfiles => self.skip_signal(json, "profiles")?,
                _ => self.read_doubtful(json, member)?,
            }
            if !self.is_traces && self.other_names.len() < Self::NAMES_KEPT {
                self.other_names.push(known.chars().take(40).collect());
            }
            name = json.json.next_key()?.map(str::to_owned);
        }
        Ok(())
    }

    fn read_doubtful(&mut self, json: &mut Tokens, member: Member) -> Step {
        mem::swap(&mut json.flaw, &mut self.doubtful_flaw);
        if member == Member::ResourceSpans {
            json.list_into(&mut self.batches, group)?;
            // `batches` is a common word, so its content has to bear it out.
            self.batches.retain(|group| !group.scope_spans.is_empty());
            self.is_traces |= !self.batches.is_empty();
        } else {
            self.is_traces |= member == Member::ScopeSpans;
            resource_spans(json, &mut self.bare, member)?;
        }
        mem::swap(&mut json.flaw, &mut self.doubtful_flaw);
        Ok(())
    }

    fn skip_signal(&mut self, json: &mut Tokens, signal: &'static str) -> Step {
        self.other_signal = Some(signal);
        json.skip()
    }

    fn finish(mut self, mut json: Tokens) -> Result<Decoded, Fault> {
        // `{}` is how an empty request is spelled.
        if !self.is_traces && !self.other_names.is_empty() {
            let foreign = || Fault::Unrelated(foreign::object(&self.other_names));
            return Err(self.other_signal.map_or_else(foreign, Fault::OtherSignal));
        }
        if !self.bare.scope_spans.is_empty() {
            json.departures.insert(Departure::Wrapper);
            self.batches.push(self.bare);
        }
        if self.groups.is_empty() || !self.batches.is_empty() {
            json.flaw = json.flaw.or(self.doubtful_flaw);
        }
        self.groups.append(&mut self.batches);
        Ok(Decoded {
            request: ExportTraceServiceRequest {
                resource_spans: self.groups,
            },
            departures: json.departures,
            flaw: json.flaw,
        })
    }
}

fn group(json: &mut Tokens) -> Step<Option<ResourceSpans>> {
    json.object(resource_spans)
}
