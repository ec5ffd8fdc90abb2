//! Where and how a command writes, as people type it.

use std::path::{Component, Path, PathBuf};

use anyhow::Context;
use clap::ValueEnum;
use spansink::OtlpFileFormat;

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Format {
    #[value(aliases = ["json", "jsonl", "json-lines"])]
    JsonLines,
    Proto,
}

impl From<Format> for OtlpFileFormat {
    fn from(format: Format) -> Self {
        match format {
            Format::JsonLines => Self::JsonLines,
            Format::Proto => Self::Proto,
        }
    }
}

/// The same directory without `..`, which the core refuses. It need not exist beyond the last `..`.
pub fn resolve_directory(directory: &Path) -> anyhow::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for component in directory.components() {
        resolved.push(component);
        if component == Component::ParentDir {
            resolved = resolved
                .canonicalize()
                .with_context(|| format!("cannot find {resolved:?}"))?;
        }
    }
    Ok(resolved)
}
