//! Memory for records that are written or read, which is used again.

use std::mem;
use std::ops::{Deref, DerefMut};
use std::sync::Mutex;

use super::MAX_RECORD_BYTES;

/// Fresh memory costs a page fault for every 4 KiB, which is more than encoding into it does.
/// Nobody waits for this lock, so a forked child that inherits it locked just allocates.
static SPARES: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());
const MAX_SPARE_BYTES: usize = 20 << 20;
const LARGEST_SPARE: usize = 3 * MAX_RECORD_BYTES;

/// Less than this is cheap to allocate, and would waste a spare buffer.
pub(crate) const LARGE_BYTES: usize = 64 << 10;

#[derive(Debug, Default)]
pub struct Buffer(Vec<u8>);

impl Buffer {
    pub fn with_capacity(capacity: usize) -> Self {
        let spare = (capacity >= LARGE_BYTES).then(|| {
            let mut spares = SPARES.try_lock().ok()?;
            let suits = |spare: &Vec<u8>| (capacity..=4 * capacity).contains(&spare.capacity());
            let latest = spares.iter().rposition(suits)?;
            Some(spares.remove(latest))
        });
        // With some to spare, so that it suits the next record too.
        Self(
            spare
                .flatten()
                .unwrap_or_else(|| Vec::with_capacity(capacity + capacity / 8)),
        )
    }
}

impl Deref for Buffer {
    type Target = Vec<u8>;

    fn deref(&self) -> &Vec<u8> {
        &self.0
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut Vec<u8> {
        &mut self.0
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if (LARGE_BYTES..=LARGEST_SPARE).contains(&self.capacity())
            && let Ok(mut spares) = SPARES.try_lock()
        {
            self.clear();
            spares.push(mem::take(&mut self.0));
            while spares.iter().map(Vec::capacity).sum::<usize>() > MAX_SPARE_BYTES {
                spares.remove(0);
            }
        }
    }
}
