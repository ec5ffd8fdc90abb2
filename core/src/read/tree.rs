//! Joins spans into traces. Nothing here recurses, so a chain may be of any length.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashMapExt};
use serde::Serialize;

use super::{Problem, ProblemKind, ReadSpan, hex};

/// The spans that share a trace id. Numbers index [`Run::spans`](super::Run::spans).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Trace {
    /// The trace id in lowercase hex.
    pub trace_id: String,
    /// The spans that have no parent here, by start time.
    pub roots: Vec<usize>,
    /// Every span, each before its children; siblings by start time, then by order in the files.
    pub spans: Vec<usize>,
    /// When its first span starts.
    pub start_time_unix_nano: u64,
    /// When its last span ends.
    pub end_time_unix_nano: u64,
}

/// Where a span stands in its trace. Numbers index [`Run::spans`](super::Run::spans).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Node {
    /// Its trace, as an index into [`Run::traces`](super::Run::traces).
    pub trace: usize,
    /// Its parent, if that was read.
    pub parent: Option<usize>,
    /// Its children by start time.
    pub children: Vec<usize>,
    /// How many ancestors it has.
    pub depth: usize,
    /// Whether it is an exact copy of an earlier span. Calls, errors and usage leave copies out.
    pub is_copy: bool,
}

pub fn build(spans: &[ReadSpan], problems: &mut Vec<Problem>) -> (Vec<Trace>, Vec<Node>) {
    let mut nodes = vec![Node::default(); spans.len()];
    let mut tree = Tree {
        spans,
        nodes: &mut nodes,
        problems,
    };
    let mut traces = group(spans);
    for (number, trace) in traces.iter_mut().enumerate() {
        tree.link(trace, number);
        tree.walk(trace);
    }
    (traces, nodes)
}

/// Traces by start time, each with its spans by start time.
fn group(spans: &[ReadSpan]) -> Vec<Trace> {
    let mut traces = Vec::new();
    let mut numbers = HashMap::new();
    for (index, read) in spans.iter().enumerate() {
        let number = *numbers.entry(&read.span.trace_id).or_insert_with_key(|id| {
            traces.push(Trace {
                trace_id: hex(id),
                ..Trace::default()
            });
            traces.len() - 1
        });
        let trace = &mut traces[number];
        trace.spans.push(index);
        trace.end_time_unix_nano = trace.end_time_unix_nano.max(read.span.end_time_unix_nano);
    }
    let start = |index: &usize| spans[*index].span.start_time_unix_nano;
    for trace in &mut traces {
        trace.spans.sort_by_cached_key(start);
        trace.start_time_unix_nano = trace
            .spans
            .iter()
            .map(start)
            .find(|time| *time > 0)
            .unwrap_or(0);
    }
    traces.sort_by_key(|trace| trace.start_time_unix_nano);
    traces
}

struct Tree<'a> {
    spans: &'a [ReadSpan],
    nodes: &'a mut [Node],
    problems: &'a mut Vec<Problem>,
}

impl<'a> Tree<'a> {
    fn link(&mut self, trace: &mut Trace, number: usize) {
        let by_id = self.index(trace);
        let mut missing: Vec<(usize, usize)> = Vec::new();
        let mut missing_by_id = HashMap::new();
        let mut has_root = false;
        for &index in &trace.spans {
            let read = &self.spans[index];
            let parent = read.parent_id().and_then(|id| by_id.get(id).copied());
            (self.nodes[index].trace, self.nodes[index].parent) = (number, parent);
            if let Some(parent) = parent {
                self.nodes[parent].children.push(index);
                continue;
            }
            trace.roots.push(index);
            match read.parent_id() {
                Some(id) if !read.has_remote_parent() => match missing_by_id.entry(id) {
                    Entry::Vacant(entry) => {
                        entry.insert(missing.len());
                        missing.push((index, 0));
                    }
                    Entry::Occupied(entry) => missing[*entry.get()].1 += 1,
                },
                _ => has_root = true,
            }
        }
        for (index, others) in missing {
            let parent = hex(&self.spans[index].span.parent_span_id);
            let subject = if others == 0 {
                "has".into()
            } else {
                format!("and {others} more have")
            };
            self.report(
                index,
                ProblemKind::MissingParent,
                &format!("{subject} parent {parent}, which is not here"),
            );
        }
        if !has_root {
            let message = format!(
                "trace {} has no root span; its run may have been stopped early",
                trace.trace_id
            );
            let problem = self.spans[trace.spans[0]].problem(ProblemKind::MissingRoot, "");
            self.problems.push(Problem {
                message,
                span_id: None,
                ..problem
            });
        }
    }

    /// The first span with each id.
    fn index(&mut self, trace: &Trace) -> HashMap<&'a [u8], usize> {
        let spans = self.spans;
        let mut by_id = HashMap::with_capacity(trace.spans.len());
        for &index in &trace.spans {
            let span = &spans[index].span;
            let first = *by_id.entry(&*span.span_id).or_insert(index);
            if first != index && !span.span_id.is_empty() {
                self.nodes[index].is_copy = *span == spans[first].span;
                let complaint = format!(
                    "has id {}, as has one at {}",
                    hex(&span.span_id),
                    spans[first].place
                );
                self.report(index, ProblemKind::RepeatedSpanId, &complaint);
            }
        }
        by_id
    }

    /// Puts the trace's spans in walking order.
    fn walk(&mut self, trace: &mut Trace) {
        let mut order = Vec::with_capacity(trace.spans.len());
        self.descend(&trace.roots, &mut order);
        if order.len() < trace.spans.len() {
            for &index in &trace.spans {
                // What was reached is a root or has a depth. All else is in or under a cycle.
                if self.nodes[index].depth == 0 && self.nodes[index].parent.is_some() {
                    let root = self.break_cycle(index);
                    trace.roots.push(root);
                    self.descend(&[root], &mut order);
                }
            }
            trace
                .roots
                .sort_by_key(|root| (self.spans[*root].span.start_time_unix_nano, *root));
            order.clear();
            self.descend(&trace.roots, &mut order);
        }
        trace.spans = order;
    }

    fn descend(&mut self, roots: &[usize], order: &mut Vec<usize>) {
        let mut stack: Vec<_> = roots.iter().rev().copied().collect();
        while let Some(index) = stack.pop() {
            self.nodes[index].depth = self.nodes[index]
                .parent
                .map_or(0, |parent| self.nodes[parent].depth + 1);
            stack.extend(self.nodes[index].children.iter().rev());
            order.push(index);
        }
    }

    /// Makes a root of one span in the cycle above `start`.
    fn break_cycle(&mut self, start: usize) -> usize {
        // Climbing marks spans with a depth, which the walk that follows corrects.
        let mut index = start;
        while let Node {
            depth: depth @ 0,
            parent: Some(parent),
            ..
        } = &mut self.nodes[index]
        {
            (*depth, index) = (1, *parent);
        }
        if let Some(parent) = self.nodes[index].parent.take() {
            self.nodes[parent].children.retain(|child| *child != index);
        }
        self.report(index, ProblemKind::ParentCycle, "is its own ancestor");
        index
    }

    fn report(&mut self, index: usize, kind: ProblemKind, complaint: &str) {
        self.problems
            .push(self.spans[index].problem(kind, complaint));
    }
}
