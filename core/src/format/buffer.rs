//! Memory for records that are written or read, which is used again.

use std::mem;
use std::ops::{Deref, DerefMut};
use std::sync::Mutex;

use super::MAX_RECORD_BYTES;

/// Fresh memory costs a page fault for every 4 KiB, which is more than encoding into it does.
/// Nobody waits for this lock, so a forked child that inherits it locked just allocates.
static SPARES: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());
const MAX_SPARE_BYTES: usize = 20 << 20;
pub(super) const LARGEST_SPARE: usize = 3 * MAX_RECORD_BYTES;
const AHEAD_BYTES: usize = 32 << 10;
const CACHE_LINE_BYTES: usize = 64;

/// Less than this is cheap to allocate, and would waste a spare buffer.
pub(crate) const LARGE_BYTES: usize = 64 << 10;

#[derive(Debug, Default)]
pub struct Buffer {
    bytes: Vec<u8>,
    warm_until: usize,
}

impl Buffer {
    pub fn with_capacity(capacity: usize) -> Self {
        let spare = (capacity >= LARGE_BYTES).then(|| {
            let mut spares = SPARES.try_lock().ok()?;
            let suits = |spare: &Vec<u8>| (capacity..=4 * capacity).contains(&spare.capacity());
            let latest = spares.iter().rposition(suits)?;
            Some(spares.remove(latest))
        });
        // With some to spare, so that it suits the next record too.
        let fresh = || Vec::with_capacity(capacity + capacity / 8);
        Self {
            bytes: spare.flatten().unwrap_or_else(fresh),
            warm_until: 0,
        }
    }

    /// Fetches the memory that comes next into this core's cache. A used buffer is in that of the
    /// writer's core, and many small writes would wait for it one cache line after another.
    #[inline]
    pub fn warm_ahead(&mut self) {
        let length = self.bytes.len();
        if self.warm_until < length + AHEAD_BYTES / 2 {
            let warm = self.warm_until.saturating_sub(length);
            let ahead = self.bytes.spare_capacity_mut().iter_mut().take(AHEAD_BYTES);
            for byte in ahead.skip(warm).step_by(CACHE_LINE_BYTES) {
                byte.write(0);
            }
            self.warm_until = length + AHEAD_BYTES;
        }
    }
}

impl Deref for Buffer {
    type Target = Vec<u8>;

    fn deref(&self) -> &Vec<u8> {
        &self.bytes
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut Vec<u8> {
        &mut self.bytes
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if (LARGE_BYTES..=LARGEST_SPARE).contains(&self.capacity())
            && let Ok(mut spares) = SPARES.try_lock()
        {
            self.clear();
            spares.push(mem::take(&mut self.bytes));
            while spares.iter().map(Vec::capacity).sum::<usize>() > MAX_SPARE_BYTES {
                spares.remove(0);
            }
        }
    }
}
