//! What is wrong with the evidence, and where.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::{Serialize, Serializer};

/// Where a record begins.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Place {
    /// The file; `-` for standard input.
    #[serde(serialize_with = "lossy")]
    pub path: Arc<Path>,
    /// The line, counted from 1, if the file is JSON.
    pub line: Option<u64>,
    /// How many bytes come before the record.
    pub offset: u64,
}

impl Place {
    pub(super) fn start_of(path: Arc<Path>) -> Self {
        Self {
            path,
            line: None,
            offset: 0,
        }
    }
}

fn lossy<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path.display();
        match (self.line, self.offset) {
            (Some(line), _) => write!(formatter, "{path}:{line}"),
            (None, 0) => write!(formatter, "{path}"),
            (None, offset) => write!(formatter, "{path}, byte {offset}"),
        }
    }
}

/// The ways in which evidence can be incomplete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    /// A file ends within a record, or did so before a later writer repaired it.
    TornTail,
    /// A record could not be read, wholly or in part.
    DamagedRecord,
    /// A span names a parent that is neither present nor remote.
    MissingParent,
    /// Every span of a trace has a local parent.
    MissingRoot,
    /// Spans are their own ancestors.
    ParentCycle,
    /// Two spans of a trace have the same id.
    RepeatedSpanId,
    /// The SDK dropped attributes, events or links.
    DroppedCounts,
    /// A span was still open when it was written.
    UnfinishedSpan,
    /// The trace files of a directory hold no span, and no damage explains that.
    NoSpans,
}

impl ProblemKind {
    /// Its name in snake_case.
    pub fn name(self) -> &'static str {
        match self {
            Self::TornTail => "torn_tail",
            Self::DamagedRecord => "damaged_record",
            Self::MissingParent => "missing_parent",
            Self::MissingRoot => "missing_root",
            Self::ParentCycle => "parent_cycle",
            Self::RepeatedSpanId => "repeated_span_id",
            Self::DroppedCounts => "dropped_counts",
            Self::UnfinishedSpan => "unfinished_span",
            Self::NoSpans => "no_spans",
        }
    }
}

impl Serialize for ProblemKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// One reason why the evidence is not complete.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// What kind of problem it is.
    pub kind: ProblemKind,
    /// What is wrong, without the place.
    pub message: String,
    /// The record concerned.
    #[serde(flatten)]
    pub place: Place,
    /// The trace concerned, in hex.
    pub trace_id: Option<String>,
    /// The span concerned, in hex.
    pub span_id: Option<String>,
}

impl Problem {
    pub(super) fn in_file(kind: ProblemKind, place: Place, message: String) -> Self {
        Self {
            kind,
            message,
            place,
            trace_id: None,
            span_id: None,
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.kind.name().replace('_', " ");
        write!(formatter, "{}: {kind}: {}", self.place, self.message)
    }
}
