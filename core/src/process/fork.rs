//! What a forked child must not share with its parent.

use std::fs::File;
use std::iter::successors;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::os::fd::{AsRawFd, RawFd};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering};

use once_cell::race::OnceBox;

use super::install_hooks;

/// How many forks lie between the first process and this one.
static GENERATION: AtomicUsize = AtomicUsize::new(0);
/// The descriptors that a child closes. It may take no lock at that point, hence a linked list.
static UNINHERITED: Entry = Entry::vacant();
const VACANT: RawFd = -1;

/// A value that each forked child makes anew. A child never touches or drops its parent's,
/// whose threads it lacks and whose locks may be held.
pub(crate) struct PerProcess<T> {
    generation: usize,
    value: ManuallyDrop<OnceLock<T>>,
    child: OnceBox<Self>,
}

impl<T> PerProcess<T> {
    pub(crate) fn new(value: T) -> Self {
        Self::holding(OnceLock::from(value))
    }

    fn holding(value: OnceLock<T>) -> Self {
        install_hooks();
        Self {
            generation: GENERATION.load(Ordering::Relaxed),
            value: ManuallyDrop::new(value),
            child: OnceBox::new(),
        }
    }

    /// This process's value, unless it is a child that has made none.
    pub(crate) fn get(&self) -> Option<&T> {
        self.slot().get()
    }

    pub(crate) fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.slot().get_or_init(make)
    }

    fn slot(&self) -> &OnceLock<T> {
        if self.is_ours() {
            return &self.value;
        }
        self.child
            .get_or_init(|| Box::new(Self::holding(OnceLock::new())))
            .slot()
    }

    fn is_ours(&self) -> bool {
        self.generation == GENERATION.load(Ordering::Relaxed)
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        if self.is_ours() {
            self.value.take();
        }
    }
}

/// A file that a forked child closes at once. It would otherwise share the file's `flock`, and
/// keep it after its parent was killed. Only a thread that never forks may own it.
pub(crate) struct Uninherited {
    file: File,
    entry: &'static Entry,
}

struct Entry {
    descriptor: AtomicI32,
    next: OnceBox<Self>,
}

impl Uninherited {
    pub(crate) fn new(file: File) -> Self {
        install_hooks();
        let mut entry = &UNINHERITED;
        while !entry.occupy(file.as_raw_fd()) {
            entry = entry.next.get_or_init(|| Box::new(Entry::vacant()));
        }
        Self { file, entry }
    }
}

impl Deref for Uninherited {
    type Target = File;

    fn deref(&self) -> &File {
        &self.file
    }
}

impl Drop for Uninherited {
    /// This runs before the file closes, so no child closes a number that was used again.
    fn drop(&mut self) {
        self.entry.descriptor.store(VACANT, Ordering::SeqCst);
    }
}

impl Entry {
    const fn vacant() -> Self {
        Self {
            descriptor: AtomicI32::new(VACANT),
            next: OnceBox::new(),
        }
    }

    fn occupy(&self, descriptor: RawFd) -> bool {
        self.descriptor
            .compare_exchange(VACANT, descriptor, Ordering::SeqCst, Ordering::SeqCst)
            .is_ok()
    }
}

#[allow(unsafe_code)]
pub(super) extern "C" fn in_child() {
    GENERATION.fetch_add(1, Ordering::Relaxed);
    for entry in successors(Some(&UNINHERITED), |entry| entry.next.get()) {
        let descriptor = entry.descriptor.swap(VACANT, Ordering::SeqCst);
        if descriptor != VACANT {
            // SAFETY: the thread that owns it does not exist here, so nothing uses or closes it again.
            unsafe { libc::close(descriptor) };
        }
    }
}
