//! Follows the open scopes of a stream, for all targets that remember closed ones equally long.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use uuid::Uuid;

use super::environment::Environment;
use super::event::{Event, Kind};
use super::failure::Failure;
use super::lineage::{Closed, Parent, Position, Stacks, Trace};
use super::packed::PackedSpan;
use super::target::{Draft, Target};
use super::{EventCounts, Projected};
use crate::otlp::{Origin, SpanKind};
use crate::{Error, ErrorKind, Result};

pub struct Tracker {
    pub counts: EventCounts,
    targets: Vec<Target>,
    /// The targets' configured origins.
    origins: Arc<[Arc<Origin>]>,
    environment: Environment,
    open: HashMap<Uuid, Scope>,
    /// Open scopes that are lost already.
    undated: HashSet<Uuid>,
    closed: Closed,
    stacks: Stacks,
    latest_time: u64,
}

struct Scope {
    position: Position,
    trace: Trace,
    /// One for each target.
    drafts: Vec<Draft>,
    failure_of_children: Failure,
}

impl Tracker {
    pub fn new(targets: Vec<Target>, ttl_millis: u64) -> Self {
        Self {
            counts: EventCounts::default(),
            origins: targets.iter().map(|target| target.origin.clone()).collect(),
            targets,
            environment: Environment::read(),
            open: HashMap::default(),
            undated: HashSet::default(),
            closed: Closed::new(ttl_millis.saturating_mul(1_000_000)),
            stacks: Stacks::default(),
            latest_time: 0,
        }
    }

    /// Fails if the event's scope is lost.
    pub fn project(&mut self, event: &Event, out: &mut Vec<Projected>) -> Result<()> {
        self.counts.accepted += 1;
        if let Some(time) = event.time {
            self.latest_time = time;
            self.closed.expire(time);
        }
        match (event.kind, event.time) {
            (Kind::End, _) if !self.open.contains_key(&event.uuid) => self.stray_end(event.uuid)?,
            (Kind::Start, Some(time)) => self.start(event, time),
            (Kind::End, Some(time)) => self.end(event, time, out),
            (Kind::Mark, Some(time)) => self.mark(event, time, out),
            (Kind::Start, None) => {
                self.undated.insert(event.uuid);
                let fate = "starts before 1970 or after 2554, which OTLP cannot express";
                return Err(lost(event.uuid, fate));
            }
            (_, None) => self.counts.out_of_range += 1,
        }
        Ok(())
    }

    fn stray_end(&mut self, uuid: Uuid) -> Result<()> {
        if self.closed.trace_of(uuid).is_some() {
            self.counts.repeated_ends += 1;
        } else if !self.undated.remove(&uuid) {
            self.counts.ends_without_start += 1;
            let fate = "has an end without a start; subscribe before the first scope begins";
            return Err(lost(uuid, fate));
        }
        Ok(())
    }

    /// Ends every open scope at the last event, children first.
    pub fn finish(&mut self, out: &mut Vec<Projected>) {
        let mut scopes: Vec<_> = self.open.drain().map(|(_, scope)| scope).collect();
        scopes.sort_unstable_by_key(|scope| (scope.position.start, scope.position.uuid));
        self.counts.unfinished += scopes.len() as u64;
        for Scope { trace, drafts, .. } in scopes.into_iter().rev() {
            let spans = self.targets.iter().zip(drafts);
            let spans = spans.map(|(target, draft)| Some(target.abandon(draft, self.latest_time)));
            self.hand_out(&trace, spans, out);
        }
    }

    fn start(&mut self, event: &Event, time: u64) {
        let (position, trace) = self.place(event, time);
        let drafts = self
            .targets
            .iter()
            .map(|target| target.start(event, position));
        let scope = Scope {
            position,
            trace,
            drafts: drafts.collect(),
            failure_of_children: Failure::default(),
        };
        if self.open.insert(event.uuid, scope).is_some() {
            self.counts.repeated_starts += 1;
        }
    }

    fn end(&mut self, event: &Event, time: u64, out: &mut Vec<Projected>) {
        let scope = self.open.remove(&event.uuid).expect("the scope is open");
        let failure = Failure::of(event, scope.failure_of_children);
        let spans = self.targets.iter().zip(scope.drafts);
        let spans =
            spans.map(|(target, draft)| Some(target.end(draft, event, time, failure.as_ref())));
        self.hand_out(&scope.trace, spans, out);
        self.closed.remember(event.uuid, time, scope.trace);
        if let Some(failure) = failure
            && let Some(parent) = event.parent.and_then(|parent| self.open.get_mut(&parent))
        {
            parent.failure_of_children.offer(failure);
        }
    }

    fn mark(&mut self, event: &Event, time: u64, out: &mut Vec<Projected>) {
        let parent = event.parent.and_then(|parent| self.open.get_mut(&parent));
        let mut drafts = parent.into_iter().flat_map(|parent| &mut parent.drafts);
        let contents = self
            .targets
            .iter()
            .map(|target| target.mark(event, time, drafts.next()));
        let contents: Vec<_> = contents.collect();
        if contents.iter().any(Option::is_some) {
            let (position, trace) = self.place(event, time);
            let name = || ["mark:", event.name].concat();
            let span = |content| PackedSpan::new(position, name(), SpanKind::Internal, content);
            let spans = contents.into_iter().map(|content| content.map(span));
            self.hand_out(&trace, spans, out);
        }
    }

    fn place(&mut self, event: &Event, start: u64) -> (Position, Trace) {
        let open = |uuid| self.open.get(&uuid).map(|scope| &scope.trace);
        let known = event.parent.and_then(|parent| {
            let trace = open(parent).or_else(|| self.closed.trace_of(parent))?;
            Some((Parent::Local(parent), trace.clone()))
        });
        let (parent, trace) = known.unwrap_or_else(|| self.first_in_process(event));
        if event.kind == Kind::Start && !trace.is_sampled {
            self.counts.unsampled += 1;
        }
        let position = Position {
            trace: trace.id,
            parent,
            uuid: event.uuid,
            start,
        };
        (position, trace)
    }

    /// The parent and trace of an event whose parent is neither open nor remembered.
    fn first_in_process(&mut self, event: &Event) -> (Parent, Trace) {
        let root = event.propagation_root.filter(|root| *root != event.uuid);
        let open_root = root.and_then(|root| self.open.get(&root));
        let joined = open_root.map(|root| root.trace.id);
        let joined = joined.or_else(|| self.stacks.imported_root(event));
        let (parent, id) = match event.parent.zip(joined) {
            Some((parent, trace)) => (Parent::Remote(parent), trace),
            None => (Parent::None, event.uuid),
        };
        let origins = match (parent, event.kind) {
            (Parent::None, Kind::Start) => self.origins_of(event),
            _ => self.origins.clone(),
        };
        let trace = Trace {
            id,
            is_sampled: self.environment.samples(id, parent),
            origins,
        };
        (parent, trace)
    }

    fn origins_of(&self, root: &Event) -> Arc<[Arc<Origin>]> {
        let mut origins = self.origins.clone();
        for (index, target) in self.targets.iter().enumerate() {
            if let Some(origin) = target.origin_of(root) {
                Arc::make_mut(&mut origins)[index] = origin;
            }
        }
        origins
    }

    /// `spans` has an entry for each target.
    fn hand_out(
        &self,
        trace: &Trace,
        spans: impl Iterator<Item = Option<PackedSpan>>,
        out: &mut Vec<Projected>,
    ) {
        for ((target, origin), span) in self.targets.iter().zip(&*trace.origins).zip(spans) {
            if let Some(mut span) = span.filter(|_| trace.is_sampled) {
                self.environment.limit_events(&mut span);
                let (lane, origin) = (target.lane, origin.clone());
                out.push(Projected { lane, origin, span });
            }
        }
    }
}

fn lost(scope: Uuid, fate: &str) -> Error {
    Error::new(ErrorKind::Input, format!("scope {scope} {fate}"))
}
