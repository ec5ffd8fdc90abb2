//! Which files the given paths stand for.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;

use crate::{Error, ErrorKind, Result};

/// In a directory, a file with one of these in its name has to be a trace file.
const TRACE_EXTENSIONS: [&str; 5] = ["jsonl", "ndjson", "otlp", "pb", "binpb"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Anything but OTLP is an error.
    Traces,
    /// Found in a directory, and skipped unless it is OTLP.
    Perhaps,
    /// The bytes that a writer cut from a torn file.
    TornBytes,
}

pub struct Input {
    pub path: Arc<Path>,
    pub role: Role,
    /// Unknown for a pipe.
    pub size: Option<u64>,
    stream: Option<Box<dyn Read + Send + Sync>>,
}

pub enum Source {
    File(File),
    Stream(Box<dyn Read + Send + Sync>),
}

impl Input {
    pub fn stream(name: &Path, stream: impl Read + Send + Sync + 'static) -> Self {
        Self {
            path: name.into(),
            role: Role::Traces,
            size: None,
            stream: Some(Box::new(stream)),
        }
    }

    pub fn open(&mut self) -> Result<Source> {
        match self.stream.take() {
            Some(stream) => Ok(Source::Stream(stream)),
            None => File::open(&self.path)
                .map(Source::File)
                .map_err(unreadable(&self.path)),
        }
    }
}

pub fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::io("read", path, cause)
}

/// Gathers files in order, each once however many paths lead to it.
#[derive(Default)]
pub struct Listing {
    pub inputs: Vec<Input>,
    seen: HashSet<(u64, u64)>,
}

impl Listing {
    pub fn add(&mut self, path: &Path) -> Result<()> {
        if path == Path::new("-") {
            self.inputs.push(Input::stream(path, io::stdin()));
            return Ok(());
        }
        let metadata = fs::metadata(path).map_err(unreadable(path))?;
        if !metadata.is_dir() {
            self.add_file(path, &metadata, Role::Traces);
        } else if self.add_directory(path)? == 0 {
            return Err(
                Error::new(ErrorKind::Input, "the directory has no trace files").at(path.display()),
            );
        }
        Ok(())
    }

    /// Leaves out hidden directories, and does not follow links to directories.
    fn add_directory(&mut self, directory: &Path) -> Result<usize> {
        let entries = fs::read_dir(directory).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut entries = entries.map_err(unreadable(directory))?;
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        let mut files = 0;
        for entry in entries {
            let (path, name) = (entry.path(), entry.file_name());
            let name = name.to_string_lossy();
            if is_by_product(&name) {
                continue;
            }
            let is_trace_name = is_trace_name(&name);
            let role = if is_trace_name {
                Role::Traces
            } else {
                Role::Perhaps
            };
            match fs::metadata(&path) {
                Ok(metadata) if metadata.is_file() => {
                    self.add_file(&path, &metadata, role);
                    files += 1;
                }
                Ok(_)
                    if !name.starts_with('.')
                        && entry.file_type().is_ok_and(|kind| kind.is_dir()) =>
                {
                    files += self.add_directory(&path)?
                }
                Err(cause) if is_trace_name || cause.kind() != io::ErrorKind::NotFound => {
                    return Err(unreadable(&path)(cause));
                }
                _ => {}
            }
        }
        Ok(files)
    }

    fn add_file(&mut self, path: &Path, metadata: &Metadata, role: Role) {
        if self.seen.insert((metadata.dev(), metadata.ino())) {
            let is_torn = path
                .extension()
                .is_some_and(|last| last.as_encoded_bytes().starts_with(b"torn-"));
            self.inputs.push(Input {
                path: path.into(),
                role: if is_torn { Role::TornBytes } else { role },
                size: metadata.is_file().then_some(metadata.len()),
                stream: None,
            });
        }
    }
}

/// What `spansink convert`, editors and macOS keep beside a file. It may hold a copy of its spans.
fn is_by_product(name: &str) -> bool {
    let is_draft = |rest: &str| rest.bytes().all(|byte| b"0123456789-".contains(&byte));
    name.strip_prefix(".spansink-").is_some_and(is_draft)
        || name.strip_prefix('.').is_some_and(|rest| {
            rest.starts_with(['#', '_']) || rest.ends_with(".swp") || rest.ends_with(".swo")
        })
}

/// Relay's recorded events often lie beside the traces, and are not among them.
fn is_trace_name(name: &str) -> bool {
    let name = name.to_lowercase();
    let mut extensions = name.split('.').skip(1);
    !name.contains(".atof.jsonl")
        && (name.contains(".json.") || extensions.any(|part| TRACE_EXTENSIONS.contains(&part)))
}
