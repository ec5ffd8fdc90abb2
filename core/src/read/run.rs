//! Everything that was read, as traces.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Item, Node, Problem, ReadSpan, Record, Skipped, Trace, tree};
use crate::Result;
use crate::otlp::Value;

/// The spans and traces of some files, and what is wrong with them.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// Every span, in the order of the files.
    pub spans: Vec<ReadSpan>,
    /// Where each of `spans` stands in its trace.
    pub nodes: Vec<Node>,
    /// The traces by start time.
    pub traces: Vec<Trace>,
    /// Why the evidence is not complete: first problems of files, then of spans, then of traces.
    pub problems: Vec<Problem>,
    /// How many trace records were read.
    pub records: u64,
    /// How many records of logs, metrics or profiles were passed over.
    pub skipped_records: u64,
    /// The files in a directory that were not trace files.
    pub skipped_files: Vec<PathBuf>,
}

impl Run {
    /// Gathers what a [`Reader`](super::Reader) finds.
    pub fn collect(items: impl IntoIterator<Item = Result<Item>>) -> Result<Self> {
        Self::collect_with(items, Record::into_spans)
    }

    /// Gathers what a reader finds, where `spans` gives the spans of one of its mapped records.
    pub fn collect_with<T, S: IntoIterator<Item = ReadSpan>>(
        items: impl IntoIterator<Item = Result<Item<T>>>,
        mut spans: impl FnMut(T) -> S,
    ) -> Result<Self> {
        let mut run = Self::default();
        for item in items {
            match item? {
                Item::Record(record) => {
                    run.records += 1;
                    run.spans.extend(spans(record));
                }
                Item::Problem(problem) => run.problems.push(problem),
                Item::Skipped(Skipped::Record(_)) => run.skipped_records += 1,
                Item::Skipped(Skipped::File(path)) => run.skipped_files.push(path.to_path_buf()),
            }
        }
        for group in run.spans.chunk_by(|a, b| Arc::ptr_eq(&a.origin, &b.origin)) {
            run.problems.extend(group[0].origin_problem());
            run.problems
                .extend(group.iter().flat_map(ReadSpan::problems));
        }
        (run.traces, run.nodes) = tree::build(&run.spans, &mut run.problems);
        Ok(run)
    }

    /// Whether there are no problems.
    pub fn complete(&self) -> bool {
        self.problems.is_empty()
    }

    /// The spans that match, as indexes in walking order: of one trace, or of all.
    pub fn find(&self, trace: Option<&Trace>, query: &Query) -> Vec<usize> {
        let traces = trace.map_or(&*self.traces, std::slice::from_ref);
        let spans = traces.iter().flat_map(|trace| &trace.spans).copied();
        spans
            .filter(|index| query.matches(&self.spans[*index]))
            .collect()
    }

    /// The spans that failed, by start time.
    pub fn errors(&self, trace: &Trace) -> Vec<usize> {
        self.by_start(
            trace
                .spans
                .iter()
                .copied()
                .filter(|index| self.spans[*index].is_error()),
        )
    }

    /// Sorts spans by start time, and leaves out copies.
    pub(super) fn by_start(&self, spans: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut spans: Vec<_> = spans
            .into_iter()
            .filter(|index| !self.nodes[*index].is_copy)
            .collect();
        spans.sort_by_key(|index| self.spans[*index].span.start_time_unix_nano);
        spans
    }
}

/// What [`Run::find`] looks for. A span has to meet every condition that is set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    /// Its name.
    pub name: Option<String>,
    /// Attributes that it has; with `None`, of any value.
    pub attributes: Vec<(String, Option<Value>)>,
    /// Whether it failed.
    pub error: Option<bool>,
}

impl Query {
    /// Spans with this name.
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: Some(name.into()),
            ..Self::default()
        }
    }

    /// Whether a span meets the conditions.
    pub fn matches(&self, read: &ReadSpan) -> bool {
        let has = |(key, wanted): &(String, Option<Value>)| match wanted {
            Some(wanted) => read.attribute(key) == Some(wanted),
            None => read
                .span
                .attributes
                .iter()
                .any(|attribute| attribute.key == *key),
        };
        self.name
            .as_ref()
            .is_none_or(|name| *name == read.span.name)
            && self.error.is_none_or(|error| error == read.is_error())
            && self.attributes.iter().all(has)
    }
}
