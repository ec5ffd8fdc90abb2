//! The problems that show in one span, without its trace.

use super::{Problem, ProblemKind, ReadSpan, hex};

impl ReadSpan {
    /// Frees all that [`Run::problems`](super::Run::problems) does not depend on.
    pub fn into_outline(mut self) -> Self {
        let span = &mut self.span;
        span.attributes
            .retain(|attribute| attribute.key == "spansink.unfinished");
        span.attributes.shrink_to_fit();
        span.events
            .retain(|event| event.dropped_attributes_count > 0);
        span.events.shrink_to_fit();
        span.links.retain(|link| link.dropped_attributes_count > 0);
        span.links.shrink_to_fit();
        self
    }

    /// The problems that show in this span alone.
    pub(super) fn problems(&self) -> impl Iterator<Item = Problem> {
        let span = &self.span;
        let events = span
            .events
            .iter()
            .map(|event| event.dropped_attributes_count);
        let links = span.links.iter().map(|link| link.dropped_attributes_count);
        let counts = [
            (u64::from(span.dropped_attributes_count), "attributes"),
            (span.dropped_events_count.into(), "events"),
            (span.dropped_links_count.into(), "links"),
            (
                events.chain(links).map(u64::from).sum(),
                "attributes of events and links",
            ),
        ];
        let dropped = self.dropped(&counts, "lost data to the SDK's limits");
        let unfinished = self
            .is_unfinished()
            .then(|| self.problem(ProblemKind::UnfinishedSpan, "never ended"));
        dropped.into_iter().chain(unfinished)
    }

    /// The problem of its resource and scope, which it shares with other spans.
    pub(super) fn origin_problem(&self) -> Option<Problem> {
        let resource = self
            .origin
            .resource
            .as_ref()
            .map_or(0, |resource| resource.dropped_attributes_count);
        let scope = self
            .origin
            .scope
            .as_ref()
            .map_or(0, |scope| scope.dropped_attributes_count);
        let counts = [
            (resource.into(), "resource attributes"),
            (scope.into(), "scope attributes"),
        ];
        self.dropped(
            &counts,
            "and others of its origin lost data to the SDK's limits",
        )
    }

    fn dropped(&self, counts: &[(u64, &str)], complaint: &str) -> Option<Problem> {
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        let counts: Vec<_> = counts
            .map(|(count, what)| format!("{what}: {count}"))
            .collect();
        (!counts.is_empty()).then(|| {
            self.problem(
                ProblemKind::DroppedCounts,
                &format!("{complaint} ({})", counts.join(", ")),
            )
        })
    }

    pub(super) fn problem(&self, kind: ProblemKind, complaint: &str) -> Problem {
        let name = &self.span.name[..self.span.name.floor_char_boundary(80)];
        Problem {
            kind,
            message: format!("span {name:?} {complaint}"),
            place: self.place.clone(),
            trace_id: Some(hex(&self.span.trace_id)),
            span_id: Some(hex(&self.span.span_id)),
        }
    }
}
