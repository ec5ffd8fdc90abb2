//! The streaming layer: records in file order, in flat memory.

use std::collections::VecDeque;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::block::Entry;
use super::input::{Input, Listing, Role};
use super::pipeline::{Extent, Pipeline};
use super::silence::Silence;
use super::{Place, Problem, ProblemKind, Record};
use crate::{Error, ErrorKind, Result};

/// A file is refused if this much of it holds no OTLP.
const MOST_FOREIGN_BYTES: u64 = 8 << 20;

/// What a [`Reader`] finds.
#[derive(Debug)]
pub enum Item<T = Record> {
    /// A request.
    Record(T),
    /// A torn tail, a damaged record, or a directory without a span. The other kinds take a [`Run`](super::Run).
    Problem(Problem),
    /// Something that holds no spans.
    Skipped(Skipped),
}

/// Something that was passed over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Skipped {
    /// A record of logs, metrics or profiles.
    Record(Place),
    /// A file in a directory that has neither the name nor the content of a trace file.
    File(Arc<Path>),
}

/// Iterates over the records of trace files. It takes no lock, and ends at its first error.
pub struct Reader<T = Record> {
    pipeline: Pipeline<T>,
    ready: VecDeque<Item<T>>,
    file: FileState,
    bytes_read: u64,
    silence: Silence,
    is_done: bool,
}

#[derive(Default)]
struct FileState {
    is_otlp: bool,
    has_span_or_damage: bool,
    /// What was found before any OTLP.
    foreign: Vec<Problem>,
    has_empty_value: bool,
    bytes_read: u64,
}

impl Reader {
    /// Reads these files and directories in turn; `-` is standard input.
    pub fn open(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let mut listing = Listing::default();
        paths
            .into_iter()
            .try_for_each(|path| listing.add(path.as_ref()))?;
        Ok(Self::new(listing.inputs, |record| record))
    }

    /// Reads any stream of bytes. `name` stands for it in places and messages.
    pub fn from_stream(name: impl AsRef<Path>, stream: impl Read + Send + Sync + 'static) -> Self {
        let inputs = vec![Input::stream(name.as_ref(), stream)];
        Self::new(inputs, |record| record)
    }

    /// Has the decoding threads also apply `map` to each record. The order stays as it is.
    ///
    /// # Panics
    ///
    /// If anything has been read already.
    pub fn map_records<T: Send + 'static>(
        self,
        map: impl Fn(Record) -> T + Send + Sync + 'static,
    ) -> Reader<T> {
        assert_eq!(self.bytes_read, 0, "map_records comes before reading");
        Reader::new(self.pipeline.inputs, map)
    }
}

impl<T: Send + 'static> Reader<T> {
    fn new(inputs: Vec<Input>, map: impl Fn(Record) -> T + Send + Sync + 'static) -> Self {
        Self {
            pipeline: Pipeline::new(inputs, Arc::new(map)),
            ready: VecDeque::new(),
            file: FileState::default(),
            bytes_read: 0,
            silence: Silence::default(),
            is_done: false,
        }
    }

    /// Every file that will be looked at.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.pipeline.inputs.iter().map(|input| &*input.path)
    }

    /// The size of the input when it was opened, unless part of it is a pipe.
    pub fn total_bytes(&self) -> Option<u64> {
        self.pipeline.inputs.iter().map(|input| input.size).sum()
    }

    /// How much of the input has been decoded.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read
    }

    /// Takes in one more block, and returns whether there was one.
    fn advance(&mut self) -> Result<bool> {
        let Some((extent, entries)) = self.pipeline.next().transpose()? else {
            return self.finish().map(|()| false);
        };
        for entry in entries {
            match entry {
                Entry::Spans => self.file.has_span_or_damage = true,
                Entry::Empty => self.file.has_empty_value = true,
                Entry::Foreign(problem) if !self.file.is_otlp => self.file.foreign.push(problem),
                Entry::Foreign(problem) => self.ready.push_back(Item::Problem(problem)),
                Entry::Item(item) => {
                    self.file.is_otlp = true;
                    self.ready
                        .extend(self.file.foreign.drain(..).map(Item::Problem));
                    self.ready.push_back(item);
                }
            }
        }
        let is_problem = |item: &Item<T>| matches!(item, Item::Problem(_));
        self.file.has_span_or_damage |= self.ready.iter().any(is_problem);
        self.bytes_read += extent.size;
        self.file.bytes_read += extent.size;
        if extent.is_last || (!self.file.is_otlp && self.file.bytes_read > MOST_FOREIGN_BYTES) {
            self.finish_file(&extent)?;
        }
        Ok(true)
    }

    fn finish(&mut self) -> Result<()> {
        if self.silence.saw_nothing() {
            let first = self.paths().next();
            let found = first.map(|path| format!("; {path:?}, for one, is not OTLP"));
            let message = format!("found no trace files{}", found.unwrap_or_default());
            return Err(Error::new(ErrorKind::Input, message));
        }
        self.ready
            .extend(self.silence.problems().map(Item::Problem));
        Ok(())
    }

    fn finish_file(&mut self, extent: &Extent) -> Result<()> {
        let file = std::mem::take(&mut self.file);
        self.pipeline.abandon(extent.input);
        let input = &self.pipeline.inputs[extent.input];
        let emptiness = file.has_empty_value.then(|| {
            let message = "this is empty JSON; an OTLP trace has `resourceSpans`".into();
            Problem::in_file(
                ProblemKind::DamagedRecord,
                Place::start_of(input.path.clone()),
                message,
            )
        });
        match file.foreign.into_iter().next().or(emptiness) {
            _ if file.is_otlp => {}
            _ if input.role == Role::Perhaps => {
                let skipped = Skipped::File(input.path.clone());
                self.ready.push_back(Item::Skipped(skipped));
                return Ok(());
            }
            Some(problem) => {
                return Err(Error::new(ErrorKind::Input, problem.message).at(problem.place));
            }
            // A sink that was given no span leaves an empty file.
            None => {}
        }
        self.silence.note(&input.path, !file.has_span_or_damage);
        Ok(())
    }
}

impl<T: Send + 'static> Iterator for Reader<T> {
    type Item = Result<Item<T>>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() && !self.is_done {
            let advanced = self.advance();
            self.is_done = advanced != Ok(true);
            if let Err(error) = advanced {
                return Some(Err(error));
            }
        }
        self.ready.pop_front().map(Ok)
    }
}
