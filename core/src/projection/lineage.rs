//! Which trace and parent an event belongs to, once its parent is no longer open.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use uuid::Uuid;

use super::event::{Event, Kind};
use crate::otlp::{Origin, Span};

/// Sampled, and known not to have a remote parent.
const FLAGS: u32 = 0x101;
const HAS_REMOTE_PARENT: u32 = 0x200;

/// At least this many of the latest scope stacks are told from imported parents.
const KNOWN_STACKS: usize = 1 << 14;

/// What a span hands down to its descendants.
#[derive(Clone)]
pub struct Trace {
    pub id: Uuid,
    pub is_sampled: bool,
    /// One for each target.
    pub origins: Arc<[Arc<Origin>]>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Parent {
    None,
    Local(Uuid),
    Remote(Uuid),
}

/// Where a span stands.
#[derive(Clone, Copy)]
pub struct Position {
    pub trace: Uuid,
    pub parent: Parent,
    pub uuid: Uuid,
    pub start: u64,
}

impl Position {
    pub fn stamp(self, span: &mut Span) {
        let (parent, flags) = match self.parent {
            Parent::None => (None, FLAGS),
            Parent::Local(parent) => (Some(span_id(parent)), FLAGS),
            Parent::Remote(parent) => (Some(span_id(parent)), FLAGS | HAS_REMOTE_PARENT),
        };
        self.trace.as_bytes()[..].clone_into(&mut span.trace_id);
        span_id(self.uuid)[..].clone_into(&mut span.span_id);
        parent
            .as_slice()
            .as_flattened()
            .clone_into(&mut span.parent_span_id);
        (span.flags, span.start_time_unix_nano) = (flags, self.start);
    }
}

pub fn span_id(uuid: Uuid) -> [u8; 8] {
    uuid.as_u64_pair().1.to_be_bytes()
}

/// The scopes that closed no longer ago than the TTL, in event time.
pub struct Closed {
    ttl_nanos: u64,
    traces: HashMap<Uuid, (u64, Trace)>,
    by_age: BinaryHeap<Reverse<(u64, Uuid)>>,
}

impl Closed {
    pub fn new(ttl_nanos: u64) -> Self {
        Self {
            ttl_nanos,
            traces: HashMap::default(),
            by_age: BinaryHeap::new(),
        }
    }

    pub fn remember(&mut self, uuid: Uuid, time: u64, trace: Trace) {
        let earlier = self.traces.insert(uuid, (time, trace));
        if earlier.is_none_or(|(earlier, _)| earlier != time) {
            self.by_age.push(Reverse((time, uuid)));
        }
    }

    pub fn trace_of(&self, uuid: Uuid) -> Option<&Trace> {
        self.traces.get(&uuid).map(|(_, trace)| trace)
    }

    pub fn expire(&mut self, now: u64) {
        while let Some(&Reverse((time, uuid))) = self.by_age.peek()
            && now.saturating_sub(time) > self.ttl_nanos
        {
            self.by_age.pop();
            // A scope that has closed again since has a second entry.
            if self
                .traces
                .get(&uuid)
                .is_some_and(|(latest, _)| *latest == time)
            {
                self.traces.remove(&uuid);
            }
        }
    }
}

/// Events do not say whether an unknown parent was imported from another process or is only the
/// unseen root of a local scope stack. This remembers which roots proved local.
#[derive(Default)]
pub struct Stacks {
    recent: HashSet<Uuid>,
    older: HashSet<Uuid>,
}

impl Stacks {
    /// The imported root of an event whose parent is unknown, if it seems to have one.
    pub fn imported_root(&mut self, event: &Event) -> Option<Uuid> {
        let (parent, root) = (event.parent?, event.propagation_root?);
        if root == event.uuid {
            self.note(parent);
            return None;
        }
        if self.recent.contains(&root) || self.older.contains(&root) {
            self.note(root);
            return None;
        }
        // On a local stack, an agent at the top would be its own root.
        (root != parent || (event.kind == Kind::Start && event.is("agent"))).then_some(root)
    }

    fn note(&mut self, root: Uuid) {
        if self.recent.len() == KNOWN_STACKS {
            mem::swap(&mut self.recent, &mut self.older);
            self.recent.clear();
        }
        self.recent.insert(root);
    }
}
