//! Where spans go.

use std::path::PathBuf;

use crate::format::OtlpFileFormat;

/// Where spans go.
#[derive(Clone, Debug, PartialEq)]
pub enum TraceDestination {
    /// A local file.
    File(OtlpFileSinkSettings),
}

/// A trace file.
#[derive(Clone, Debug, PartialEq)]
pub struct OtlpFileSinkSettings {
    /// Nothing is written outside this directory. Missing levels are created.
    pub output_directory: PathBuf,
    /// The file's name within `output_directory`; by default a new, unique one.
    pub path: Option<PathBuf>,
    /// How records are laid out.
    pub format: OtlpFileFormat,
    /// Whether an existing file is kept rather than emptied.
    pub append: bool,
}

impl OtlpFileSinkSettings {
    /// A new JSON lines file under `output_directory`.
    pub fn new(output_directory: impl Into<PathBuf>) -> Self {
        Self {
            output_directory: output_directory.into(),
            path: None,
            format: OtlpFileFormat::default(),
            append: true,
        }
    }
}
