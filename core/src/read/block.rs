//! A run of whole records, and what decoding it gives.

use super::layout::Layout;
use super::{Item, Place, Problem, ProblemKind, Record, Skipped, frame, text};
use crate::format::Buffer;
use crate::format::decode::{Decoded, Fault, proto_message};

pub struct Block {
    pub content: Content,
    pub place: Place,
    pub is_last: bool,
}

pub enum Content {
    Records(Layout, Buffer),
    /// Why the file is read no further.
    Refused(String),
    /// The size of a file of torn bytes.
    TornBytes(u64),
}

pub enum Entry<T> {
    Item(Item<T>),
    /// The next record holds spans, which it may no longer tell once it is mapped.
    Spans,
    /// Damage if the file turns out to be OTLP, and else the reason to refuse it.
    Foreign(Problem),
    /// `{}`, `[]` or an empty frame: harmless among records, but no sign of OTLP.
    Empty,
}

impl Block {
    pub fn size(&self) -> usize {
        match &self.content {
            Content::Records(_, bytes) => bytes.len(),
            Content::Refused(_) | Content::TornBytes(_) => 0,
        }
    }

    pub fn decode<T>(self, map: &dyn Fn(Record) -> T) -> Vec<Entry<T>> {
        let Self {
            content,
            place,
            is_last,
        } = self;
        let mut entries = Entries {
            list: Vec::new(),
            map,
            damaged_in_a_row: 0,
        };
        match content {
            Content::Records(Layout::Text, bytes) => {
                text::decode(&bytes, place, is_last, &mut entries)
            }
            Content::Records(Layout::Frames, bytes) => frame::decode(&bytes, place, &mut entries),
            Content::Records(Layout::Bare, bytes) => match proto_message(&bytes) {
                Ok(decoded) => entries.record(decoded, place),
                Err(fault) => entries.fault(fault, place),
            },
            Content::Refused(reason) => entries.refusal(reason, place),
            Content::TornBytes(size) => {
                let message = format!(
                    "a later writer cut these {size} bytes of an unfinished record from the trace file"
                );
                entries.problem(ProblemKind::TornTail, place, message);
            }
        }
        entries.list
    }
}

pub struct Entries<'a, T> {
    list: Vec<Entry<T>>,
    map: &'a dyn Fn(Record) -> T,
    damaged_in_a_row: usize,
}

impl<T> Entries<'_, T> {
    /// Past this, unbroken damage counts as one problem, so that junk cannot fill the memory.
    const MOST_IN_A_ROW: usize = 100;

    pub fn record(&mut self, decoded: Decoded, place: Place) {
        let Decoded {
            request,
            departures,
            flaw,
        } = decoded;
        self.damaged_in_a_row = 0;
        if let Some(flaw) = flaw {
            self.problem(
                ProblemKind::DamagedRecord,
                place.clone(),
                format!("{flaw}; the rest of it was read"),
            );
        }
        let record = Record {
            request,
            place,
            spelling: departures,
        };
        if !record.is_empty() {
            self.list.push(Entry::Spans);
        }
        self.list
            .push(Entry::Item(Item::Record((self.map)(record))));
    }

    pub fn empty(&mut self) {
        if self.list.is_empty() {
            self.list.push(Entry::Empty);
        }
    }

    pub fn fault(&mut self, fault: Fault, place: Place) {
        if let Fault::OtherSignal(_) = fault {
            return self
                .list
                .push(Entry::Item(Item::Skipped(Skipped::Record(place))));
        }
        self.damaged_in_a_row += 1;
        let is_foreign = matches!(fault, Fault::Foreign(_) | Fault::Unrelated(_));
        let mut problem = Problem::in_file(ProblemKind::DamagedRecord, place, fault.into_message());
        match self.damaged_in_a_row.cmp(&Self::MOST_IN_A_ROW) {
            std::cmp::Ordering::Less => {}
            std::cmp::Ordering::Equal => {
                problem.message += " (damage right after this is not listed)"
            }
            std::cmp::Ordering::Greater => return,
        }
        self.list.push(if is_foreign {
            Entry::Foreign(problem)
        } else {
            Entry::Item(Item::Problem(problem))
        });
    }

    pub fn refusal(&mut self, mut reason: String, place: Place) {
        if place.offset > 0 {
            reason += "; the rest of the file was not read";
        }
        self.list.push(Entry::Foreign(Problem::in_file(
            ProblemKind::DamagedRecord,
            place,
            reason,
        )));
    }

    pub fn torn(&mut self, place: Place, length: usize) {
        let message = format!(
            "the file ends {length} bytes into a record; its writer was stopped or is still writing"
        );
        self.problem(ProblemKind::TornTail, place, message);
    }

    fn problem(&mut self, kind: ProblemKind, place: Place, message: String) {
        self.list.push(Entry::Item(Item::Problem(Problem::in_file(
            kind, place, message,
        ))));
    }
}
