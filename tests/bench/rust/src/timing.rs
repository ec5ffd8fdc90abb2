//! Interleaved runs and their medians.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use opentelemetry_sdk::trace::{SpanData, SpanProcessor};
use spansink::Sink;

/// Runs the contenders in turn, once to warm up and then `rounds` times, and gives their medians.
pub fn interleave<const N: usize>(
    rounds: usize,
    mut contenders: [&mut dyn FnMut() -> f64; N],
) -> [f64; N] {
    let mut results = [const { Vec::new() }; N];
    for _ in 0..=rounds {
        for (contender, results) in contenders.iter_mut().zip(&mut results) {
            results.push(contender());
        }
    }
    results.map(|mut results| {
        results[1..].sort_by(f64::total_cmp);
        results[1 + rounds / 2]
    })
}

/// The seconds that `work` takes.
pub fn timed(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// The seconds from the first span handed to the sink's processor until the last is delivered.
pub fn timed_through(sink: &Sink, spans: impl IntoIterator<Item = SpanData>) -> f64 {
    let mut processor = sink.span_processor();
    processor.set_resource(&crate::resource());
    // The list itself is freed after the clock stops: an application has none.
    let mut spans = spans.into_iter();
    timed(|| {
        spans.by_ref().for_each(|span| processor.on_end(span));
        sink.flush().unwrap();
    })
}

/// The disk's own time: plain writes of `bytes`, then one `fdatasync`.
pub fn plain_write(bytes: &[u8]) -> f64 {
    let scratch = Scratch::new();
    let mut file = File::create(scratch.path().join("plain")).unwrap();
    timed(|| {
        bytes
            .chunks(1 << 20)
            .for_each(|chunk| file.write_all(chunk).unwrap());
        file.sync_data().unwrap();
    })
}

/// Whether a case is to run: the `CASES` variable, if set, is text that its name must contain.
pub fn is_selected(case: &str) -> bool {
    std::env::var("CASES").map_or(true, |wanted| case.contains(&wanted))
}

/// The most memory that this process has held.
pub fn peak_memory_mib() -> f64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap();
    line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() / 1024.0
}

/// A folder beside the build output, since the system's temporary folder may be in memory.
pub struct Scratch(PathBuf);

impl Scratch {
    #[expect(clippy::new_without_default)]
    pub fn new() -> Self {
        let name = format!("scratch-{:016x}", fastrand::u64(..));
        let path = std::env::current_exe().unwrap().with_file_name(name);
        fs::create_dir(&path).unwrap();
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.0).unwrap();
        // Otherwise the next contender's first sync pays for this removal.
        File::open(self.0.parent().unwrap())
            .unwrap()
            .sync_all()
            .unwrap();
    }
}
