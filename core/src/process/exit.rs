//! Work that must be done before the process exits.

use std::panic::catch_unwind;
use std::sync::{Mutex, Weak};

use once_cell::race::OnceBox;

use super::{PerProcess, lock};

type ExitList = Vec<Weak<dyn AtExit>>;

static EXITING: OnceBox<PerProcess<Mutex<ExitList>>> = OnceBox::new();

/// Work to do if the process exits while its owner is still alive.
pub(crate) trait AtExit: Send + Sync {
    fn at_exit(&self);
}

pub(crate) fn run_at_exit(work: Weak<dyn AtExit>) {
    let exiting = EXITING.get_or_init(|| Box::new(PerProcess::new(Mutex::default())));
    let mut list = lock(exiting.get_or_init(Mutex::default));
    list.retain(|earlier| earlier.strong_count() > 0);
    list.push(work);
}

pub(super) extern "C" fn at_exit() {
    let _ = catch_unwind(|| {
        let list = EXITING
            .get()
            .and_then(PerProcess::get)
            .map(|list| lock(list).clone());
        list.iter()
            .flatten()
            .filter_map(Weak::upgrade)
            .for_each(|work| work.at_exit());
    });
}
