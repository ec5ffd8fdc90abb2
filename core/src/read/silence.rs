//! Finds the runs that left a trace file and nothing in it.
//!
//! Processes of one run share a directory, and some may have nothing to say. So only a directory
//! with no span in or below it counts.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::{Place, Problem, ProblemKind};

#[derive(Default)]
pub struct Silence {
    empty_files: Vec<Arc<Path>>,
    /// The directories that need no report.
    explained: HashSet<PathBuf>,
}

impl Silence {
    /// `is_empty` says that the file has neither a span nor damage.
    pub fn note(&mut self, file: &Arc<Path>, is_empty: bool) {
        if is_empty {
            return self.empty_files.push(file.clone());
        }
        for directory in file.ancestors().skip(1) {
            self.explained.insert(directory.into());
        }
    }

    /// Whether no trace file was noted.
    pub fn saw_nothing(&self) -> bool {
        self.empty_files.is_empty() && self.explained.is_empty()
    }

    /// One for each silent directory, naming its first file.
    pub fn problems(&mut self) -> impl Iterator<Item = Problem> {
        let message = "nothing was recorded, or the run ended before its first write";
        self.empty_files.drain(..).filter_map(|file| {
            let is_first = self.explained.insert(file.parent()?.into());
            let place = Place::start_of(file);
            is_first.then(|| Problem::in_file(ProblemKind::NoSpans, place, message.into()))
        })
    }
}
