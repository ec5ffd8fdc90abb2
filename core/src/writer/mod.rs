//! One destination's thread: it takes all that is queued, delivers it in one round, then answers.

mod export;
mod flush;
mod ledger;
mod pace;
mod round;

use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender, TrySendError};

pub(crate) use self::export::Export;
pub use self::flush::Flush;
pub(crate) use self::flush::Since;
pub use self::ledger::DestinationStats;
pub(crate) use self::ledger::{Ledger, Tally};
use self::pace::Pace;
pub(crate) use self::round::Round;
use crate::error::{Error, ErrorKind, Result};
use crate::format::Record;
use crate::process::{self, lock};

/// The channel's capacity, and the most that one round takes: under steady load, a round would
/// otherwise never reach its sync.
const PARCELS: usize = 32;

/// Where a writer's records go.
pub(crate) trait Output: Send + 'static {
    /// Delivers one round, which has no records for a bare flush. If it fails, the spans that it
    /// has not entered in the round's tally are lost for that cause; otherwise they are delivered.
    fn deliver(&mut self, round: &mut Round) -> Result<()>;
}

/// Records on their way to one or more writers.
pub(crate) struct Parcel {
    pub(crate) records: Vec<Record>,
    /// Another parcel is on its way, and nobody waits for these records before that.
    pub(crate) more_follows: bool,
    /// Dropped once every writer has settled these records and all earlier ones.
    pub(crate) _until_settled: Arc<dyn Send + Sync>,
}

struct Message {
    parcel: Arc<Parcel>,
    reply: Option<oneshot::Sender<Result<()>>>,
    may_return: bool,
}

/// The thread's end of the channel.
struct Inbox {
    receiver: Receiver<Message>,
    awaiting_room: Arc<Mutex<Vec<Waker>>>,
}

/// Comes once the records are delivered or lost.
type Answer = oneshot::Receiver<Result<()>>;

pub(crate) struct Writer {
    /// `None` once closed. The thread ends when it has drained the channel after that.
    sender: Mutex<Option<Sender<Message>>>,
    awaiting_room: Arc<Mutex<Vec<Waker>>>,
    thread: Mutex<Option<JoinHandle<()>>>,
    pub(crate) ledger: Arc<Ledger>,
}

impl Writer {
    pub(crate) fn start(output: impl Output, ledger: Arc<Ledger>) -> Result<Self> {
        let (sender, receiver) = crossbeam_channel::bounded(PARCELS);
        let awaiting_room = Arc::<Mutex<Vec<Waker>>>::default();
        let thread = process::spawn("spansink-writer", {
            let (ledger, awaiting_room) = (ledger.clone(), awaiting_room.clone());
            let inbox = Inbox {
                receiver,
                awaiting_room,
            };
            move || run(output, &inbox, &ledger)
        })?;
        Ok(Self {
            sender: Mutex::new(Some(sender)),
            awaiting_room,
            thread: Mutex::new(Some(thread)),
            ledger,
        })
    }

    /// Queues a parcel, blocking while the channel is full. After `close` it only waits for the thread.
    pub(crate) fn send(&self, parcel: Arc<Parcel>) {
        let sender = lock(&self.sender).clone();
        match sender {
            Some(sender) => drop(sender.send(Message {
                parcel,
                reply: None,
                may_return: false,
            })),
            None => self.close(),
        }
    }

    /// Queues a parcel without ever blocking the polling thread. `may_return` says that the caller
    /// now waits for the answer, and may then be back at once.
    async fn submit(&self, parcel: Parcel, may_return: bool) -> Result<Answer> {
        let (reply, answer) = oneshot::channel();
        let mut unsent = Some(Message {
            parcel: Arc::new(parcel),
            reply: Some(reply),
            may_return,
        });
        poll_fn(|context| {
            // The thread takes this lock after making room, so it cannot miss the waker.
            let mut awaiting_room = lock(&self.awaiting_room);
            let sender = lock(&self.sender);
            let message = unsent.take().expect("not polled once ready");
            match sender.as_ref().map(|sender| sender.try_send(message)) {
                Some(Ok(())) => Poll::Ready(Ok(())),
                Some(Err(TrySendError::Full(message))) => {
                    unsent = Some(message);
                    awaiting_room.push(context.waker().clone());
                    Poll::Pending
                }
                _ => Poll::Ready(Err(closed())),
            }
        })
        .await?;
        Ok(answer)
    }

    /// Delivers what is queued, then releases the destination.
    pub(crate) fn close(&self) {
        lock(&self.sender).take();
        // Held while joining, so that a second caller waits too.
        let mut thread = lock(&self.thread);
        if let Some(thread) = thread.take() {
            let _ = thread.join();
        }
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.close();
    }
}

pub(crate) fn closed() -> Error {
    Error::new(ErrorKind::Closed, "the sink was already shut down")
}

fn run(mut output: impl Output, inbox: &Inbox, ledger: &Ledger) {
    let mut pace = Pace::new(&inbox.receiver);
    while let Some(first) = pace.first_of_round() {
        let mut round = Round::begin(first, inbox, ledger);
        let outcome = process::contain_panic(|| output.deliver(&mut round));
        pace.answering(round.returning_callers());
        round.end(&outcome);
    }
}
