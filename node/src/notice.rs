//! A warning for when a thread ends with no chance to run JavaScript.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use napi_derive::napi;
use spansink::Flush;

use crate::signal::{LastDuty, before_death};

/// Unless it is cancelled, it is printed when its worker is terminated or a signal ends the process.
#[napi]
pub struct Notice(Arc<Message>);

struct Message {
    text: String,
    is_due: AtomicBool,
}

#[napi]
impl Notice {
    #[napi(constructor, catch_unwind)]
    pub fn new(text: String) -> Self {
        let is_due = AtomicBool::new(true);
        Self(before_death(Message { text, is_due }))
    }

    #[napi(catch_unwind)]
    pub fn print(&self) {
        self.0.start();
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.0.is_due.store(false, Ordering::Relaxed);
    }
}

impl Drop for Notice {
    fn drop(&mut self) {
        self.print();
    }
}

impl LastDuty for Message {
    fn start(&self) -> Option<Flush> {
        if self.is_due.swap(false, Ordering::Relaxed) {
            warn(&self.text);
        }
        None
    }
}

pub fn warn(message: &str) {
    let _ = io::stderr().write_all(format!("spansink: {message}\n").as_bytes());
}
