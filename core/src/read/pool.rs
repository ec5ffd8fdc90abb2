//! Decodes blocks on several threads.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use crossbeam_channel::{Receiver, Sender};

use super::Record;
use super::block::{Block, Entry};

/// Beyond this, the one thread that reads and consumes cannot keep them busy.
const MOST_THREADS: usize = 8;

pub type Map<T> = Arc<dyn Fn(Record) -> T + Send + Sync>;
type Job<T> = (Block, Sender<Vec<Entry<T>>>);

pub struct Pool<T> {
    jobs: Option<Sender<Job<T>>>,
    threads: Vec<JoinHandle<()>>,
}

impl<T: Send + 'static> Pool<T> {
    /// Has no threads on a single core, or where none can be started.
    pub fn start(map: &Map<T>) -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let wanted = if cores > 1 {
            cores.min(MOST_THREADS)
        } else {
            0
        };
        let (jobs, queue) = crossbeam_channel::unbounded::<Job<T>>();
        let spawn = |_| {
            let (queue, map) = (queue.clone(), map.clone());
            let work = move || {
                queue
                    .iter()
                    .for_each(|(block, done)| drop(done.send(block.decode(&*map))))
            };
            crate::process::spawn("spansink-read", work).ok()
        };
        Self {
            threads: (0..wanted).map_while(spawn).collect(),
            jobs: Some(jobs),
        }
    }

    pub fn threads(&self) -> usize {
        self.threads.len()
    }

    pub fn decode(&self, block: Block) -> Receiver<Vec<Entry<T>>> {
        let (done, entries) = crossbeam_channel::bounded(1);
        // If every thread has panicked, the receiver finds out.
        let _ = self.jobs.as_ref().map(|jobs| jobs.send((block, done)));
        entries
    }
}

impl<T> Drop for Pool<T> {
    fn drop(&mut self) {
        self.jobs = None;
        self.threads
            .drain(..)
            .for_each(|thread| drop(thread.join()));
    }
}
