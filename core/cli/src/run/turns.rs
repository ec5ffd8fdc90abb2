//! Requests that declare a large size take turns. Read side by side, all would arrive late, and
//! each in fresh memory.

use std::pin::pin;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::timeout;

/// Enough for one usual request to be read while another is encoded and a third is written.
const BYTES_AT_ONCE: u32 = 14 << 20;
/// The longest that a turn lasts or is waited for, so that a stalled client holds up no other.
const PATIENCE: Duration = Duration::from_millis(100);

pub struct Turns(Semaphore);

impl Turns {
    pub fn new() -> Self {
        Self(Semaphore::new(BYTES_AT_ONCE as usize))
    }

    pub async fn take<T>(&self, bytes: u64, work: impl Future<Output = T>) -> T {
        let turn = self.0.acquire_many(bytes.min(BYTES_AT_ONCE.into()) as u32);
        let turn = timeout(PATIENCE, turn).await;
        let mut work = pin!(work);
        let in_time = timeout(PATIENCE, &mut work).await;
        drop(turn);
        match in_time {
            Ok(outcome) => outcome,
            Err(_) => work.await,
        }
    }
}
