//! File names that are never used twice.

use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use crate::format::OtlpFileFormat;

/// In the name of a file that holds the bytes cut from a torn trace file.
pub(crate) const TORN_MARK: &str = ".torn-";

/// File systems allow 255 bytes; this leaves room for what is added.
const MAX_STEM_BYTES: usize = 180;

/// Sorts by time: `spansink-20270102T153032.123Z-4242-9f3c1a7be210.jsonl`.
pub(super) fn fresh(format: OtlpFileFormat) -> PathBuf {
    let now = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ");
    format!("spansink-{now}-{}{}", unique(), format.extension()).into()
}

/// Where a child process writes: `run.jsonl` gives `run-4242-9f3c1a7be210.jsonl`.
pub(super) fn sibling(path: &Path, format: OtlpFileFormat) -> PathBuf {
    let extension = format.extension();
    let name = file_name(path);
    let stem = name.strip_suffix(extension).unwrap_or(&name);
    path.with_file_name(format!("{stem}-{}{extension}", unique()))
}

/// Where torn bytes go: `run.jsonl` gives `run.jsonl.torn-4242-9f3c1a7be210`.
pub(super) fn torn(path: &Path) -> OsString {
    format!("{}{TORN_MARK}{}", file_name(path), unique()).into()
}

fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name[..name.floor_char_boundary(MAX_STEM_BYTES)].into()
}

fn unique() -> String {
    // The keys are random; the time tells apart children that inherited the same ones.
    let random = RandomState::new().hash_one(jiff::Timestamp::now());
    format!("{}-{:012x}", std::process::id(), random >> 16)
}
