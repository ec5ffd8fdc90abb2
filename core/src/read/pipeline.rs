//! Reads ahead by a few blocks, and hands them over decoded and in order.

use std::collections::VecDeque;

use crossbeam_channel::Receiver;

use super::Place;
use super::block::{Block, Content, Entry};
use super::cutter::Cutter;
use super::input::{Input, Role, unreadable};
use super::pool::{Map, Pool};
use crate::Result;

/// Less input than this is not worth starting threads for.
const SMALL_INPUT_BYTES: u64 = 512 << 10;
/// Nor is a smaller block worth sending to one.
const SMALL_BLOCK_BYTES: usize = 4 << 10;
const MOST_BYTES_AHEAD: u64 = 32 << 20;

/// Which part of which input a block was.
pub struct Extent {
    pub input: usize,
    pub size: u64,
    pub is_last: bool,
}

enum Work<T> {
    Here(Block),
    Elsewhere(Receiver<Vec<Entry<T>>>),
}

pub struct Pipeline<T> {
    pub inputs: Vec<Input>,
    /// The input that is being cut, or is next.
    current: usize,
    cutter: Option<Cutter>,
    bytes_cut: u64,
    ahead: VecDeque<Result<(Extent, Work<T>)>>,
    map: Map<T>,
    pool: Option<Pool<T>>,
}

impl<T: Send + 'static> Pipeline<T> {
    pub fn new(inputs: Vec<Input>, map: Map<T>) -> Self {
        Self {
            inputs,
            current: 0,
            cutter: None,
            bytes_cut: 0,
            ahead: VecDeque::new(),
            map,
            pool: None,
        }
    }

    pub fn next(&mut self) -> Option<Result<(Extent, Vec<Entry<T>>)>> {
        while self.current < self.inputs.len() && self.has_room() {
            let work = self.cut().map(|block| self.assign(block));
            if work.is_err() {
                self.current = self.inputs.len();
            }
            self.ahead.push_back(work);
        }
        Some(self.ahead.pop_front()?.map(|(extent, work)| match work {
            Work::Here(block) => (extent, block.decode(&*self.map)),
            Work::Elsewhere(entries) => {
                (extent, entries.recv().expect("a decoding thread panicked"))
            }
        }))
    }

    /// Reads no more of this input.
    pub fn abandon(&mut self, input: usize) {
        self.ahead
            .retain(|work| !matches!(work, Ok((extent, _)) if extent.input == input));
        if self.current == input {
            (self.current, self.cutter) = (input + 1, None);
        }
    }

    fn has_room(&self) -> bool {
        let bytes: u64 = self
            .ahead
            .iter()
            .flatten()
            .map(|(extent, _)| extent.size)
            .sum();
        self.ahead.len() <= 2 * self.pool.as_ref().map_or(0, Pool::threads)
            && bytes < MOST_BYTES_AHEAD
    }

    fn cut(&mut self) -> Result<Block> {
        let input = &mut self.inputs[self.current];
        let place = Place::start_of(input.path.clone());
        if input.role == Role::TornBytes {
            return Ok(Block {
                content: Content::TornBytes(input.size.unwrap_or(0)),
                place,
                is_last: true,
            });
        }
        let cutter = match &mut self.cutter {
            Some(cutter) => cutter,
            none => none.insert(Cutter::new(input.open()?, place)),
        };
        cutter.cut().map_err(unreadable(&input.path))
    }

    fn assign(&mut self, block: Block) -> (Extent, Work<T>) {
        let extent = Extent {
            input: self.current,
            size: block.size() as u64,
            is_last: block.is_last,
        };
        if block.is_last {
            (self.current, self.cutter) = (self.current + 1, None);
        }
        self.bytes_cut += extent.size;
        if self.pool.is_none()
            && self.bytes_cut > SMALL_INPUT_BYTES
            && self.current < self.inputs.len()
        {
            self.pool = Some(Pool::start(&self.map));
        }
        match &self.pool {
            Some(pool) if pool.threads() > 0 && block.size() > SMALL_BLOCK_BYTES => {
                (extent, Work::Elsewhere(pool.decode(block)))
            }
            _ => (extent, Work::Here(block)),
        }
    }
}
