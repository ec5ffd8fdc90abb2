//! Which resource and scope each span of the open record belongs to.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{json, proto, tidy};
use crate::format::OtlpFileFormat;
use crate::otlp::Origin;

/// The most that either format puts around a whole record, and around one group.
const RECORD_FRAME_BYTES: usize = 24;
const GROUP_FRAME_BYTES: usize = 6;

/// Keyed by a group's encoded head, so that equal origins share a group.
type ByHead<T> = IndexMap<Vec<u8>, T, RandomState>;

/// Where a scope's spans lie in the encoder's body.
pub(super) type Runs = Vec<Range<usize>>;

/// Called where a part of that body belongs in a record.
pub(super) type PutSpans<'a> = dyn FnMut(&mut Vec<u8>, Range<usize>) + 'a;

#[derive(Clone, Copy, Debug)]
struct Place {
    resource: usize,
    scope: usize,
}

#[derive(Debug)]
pub(super) struct Groups {
    format: OtlpFileFormat,
    resources: ByHead<ByHead<Runs>>,
    /// By address. Holding the origin keeps that address from being reused.
    known: HashMap<usize, (Arc<Origin>, Place)>,
    selected: Option<(Arc<Origin>, Place)>,
    head_bytes: usize,
}

impl Groups {
    pub(super) fn new(format: OtlpFileFormat) -> Self {
        Self {
            format,
            resources: ByHead::default(),
            known: HashMap::default(),
            selected: None,
            head_bytes: 0,
        }
    }

    /// Chooses the group that [`Self::add`] adds to.
    #[inline]
    pub(super) fn select(&mut self, origin: &Arc<Origin>) {
        if !self.is_selected(origin) {
            self.select_another(origin);
        }
    }

    fn select_another(&mut self, origin: &Arc<Origin>) {
        let address = Arc::as_ptr(origin).addr();
        if !self.known.contains_key(&address) {
            let place = self.place(origin);
            self.known.insert(address, (origin.clone(), place));
        }
        self.selected = self.known.get(&address).cloned();
    }

    pub(super) fn add(&mut self, span: Range<usize>) {
        let (_, place) = self.selected.as_ref().expect("a group is selected first");
        let runs = &mut self.resources[place.resource][place.scope];
        match runs.last_mut() {
            Some(run) if run.end == span.start => run.end = span.end,
            _ => runs.push(span),
        }
    }

    pub(super) fn has_one_run(&self) -> bool {
        let scopes = self.resources.values().flat_map(ByHead::values);
        scopes.map(Runs::len).sum::<usize>() == 1
    }

    /// No less than what a record holds besides its spans.
    pub(super) fn overhead(&self) -> usize {
        RECORD_FRAME_BYTES + self.head_bytes
    }

    /// Each resource's head with its scopes' heads and spans, leaving out groups with no span.
    pub(super) fn filled(&self) -> impl Iterator<Item = (&[u8], Vec<(&[u8], &Runs)>)> {
        self.resources.iter().filter_map(|(head, scopes)| {
            let scopes = scopes.iter().filter(|(_, runs)| !runs.is_empty());
            let scopes: Vec<_> = scopes.map(|(head, runs)| (&head[..], runs)).collect();
            (!scopes.is_empty()).then_some((&head[..], scopes))
        })
    }

    /// Forgets all but this origin's group, which is selected and empty.
    pub(super) fn restart(&mut self, origin: &Arc<Origin>) {
        // Most records are of the same one scope, whose heads need not be encoded again.
        if self.known.len() == 1 && self.is_selected(origin) {
            return self.resources[0][0].clear();
        }
        self.resources.clear();
        self.known.clear();
        (self.selected, self.head_bytes) = (None, 0);
        self.select(origin);
    }

    fn is_selected(&self, origin: &Arc<Origin>) -> bool {
        matches!(&self.selected, Some((last, _)) if Arc::ptr_eq(last, origin))
    }

    fn place(&mut self, origin: &Origin) -> Place {
        let resource = match &self.selected {
            Some((last, place)) if last.shares_resource_with(origin) => place.resource,
            _ => {
                let head = self.resource_head(origin);
                index_of(&mut self.resources, head, &mut self.head_bytes)
            }
        };
        let head = self.scope_head(origin);
        let scope = index_of(&mut self.resources[resource], head, &mut self.head_bytes);
        Place { resource, scope }
    }

    fn resource_head(&self, origin: &Origin) -> Vec<u8> {
        let mut resource = origin.resource.as_deref().cloned();
        if let Some(resource) = &mut resource {
            tidy::attributes(&mut resource.attributes);
        }
        match self.format {
            OtlpFileFormat::JsonLines => json::resource_head(resource, &origin.resource_schema_url),
            OtlpFileFormat::Proto => proto::resource_head(resource, &origin.resource_schema_url),
        }
    }

    fn scope_head(&self, origin: &Origin) -> Vec<u8> {
        let mut scope = origin.scope.clone();
        if let Some(scope) = &mut scope {
            tidy::attributes(&mut scope.attributes);
        }
        match self.format {
            OtlpFileFormat::JsonLines => json::scope_head(scope, &origin.scope_schema_url),
            OtlpFileFormat::Proto => proto::scope_head(scope, &origin.scope_schema_url),
        }
    }
}

fn index_of<T: Default>(groups: &mut ByHead<T>, head: Vec<u8>, head_bytes: &mut usize) -> usize {
    groups.get_index_of(&head).unwrap_or_else(|| {
        *head_bytes += head.len() + GROUP_FRAME_BYTES;
        groups.insert_full(head, T::default()).0
    })
}
