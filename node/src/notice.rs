//! A warning for when a thread ends with no chance to run JavaScript.

use std::io::{self, Write};

use napi_derive::napi;

/// Unless it is cancelled, it is printed when its worker is terminated.
#[napi]
pub struct Notice(Option<String>);

#[napi]
impl Notice {
    #[napi(constructor, catch_unwind)]
    pub fn new(text: String) -> Self {
        Self(Some(text))
    }

    #[napi(catch_unwind)]
    pub fn print(&mut self) {
        if let Some(text) = self.0.take() {
            let _ = io::stderr().write_all(format!("spansink: {text}\n").as_bytes());
        }
    }

    #[napi(catch_unwind)]
    pub fn cancel(&mut self) {
        self.0 = None;
    }
}

impl Drop for Notice {
    fn drop(&mut self) {
        self.print();
    }
}
