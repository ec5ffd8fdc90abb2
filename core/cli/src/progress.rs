//! A progress bar on standard error, drawn only on a terminal and only once the work proves long.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(500);

/// Counts bytes of input. The bar is erased on drop.
pub struct Progress(ProgressBar);

impl Progress {
    /// `total` is unknown for a pipe.
    pub fn new(action: &'static str, total: Option<u64>) -> Self {
        let (bar, template) = match total {
            Some(total) => (
                ProgressBar::new(total),
                "{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left",
            ),
            None => (ProgressBar::no_length(), "{msg} {bytes}, {bytes_per_sec}"),
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = bar.with_style(style).with_message(action);
        Self(bar.with_finish(ProgressFinish::AndClear))
    }

    /// A bar that is never drawn.
    pub fn hidden() -> Self {
        Self(ProgressBar::hidden())
    }

    /// Says how many bytes are done so far.
    pub fn set(&self, done: u64) {
        if !self.0.is_hidden() && self.0.elapsed() > PATIENCE {
            self.0.set_position(done);
        }
    }

    /// Takes the bar off the screen while `print` runs.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        if self.0.position() == 0 {
            return print();
        }
        self.0.suspend(print)
    }
}
