//! Replaces a file atomically.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{self, Path};

use tempfile::NamedTempFile;

/// Replaces `before` with `after`, keeping the file's mode and owner and any link to it.
/// With no `before`, it makes a new file that only its owner can read.
pub fn save(file: &Path, before: Option<&str>, after: &str) -> io::Result<()> {
    let file = if before.is_some() {
        fs::canonicalize(file)?
    } else {
        path::absolute(file)?
    };
    let folder_path = file.parent().unwrap_or(&file);
    let folder = File::open(folder_path)?;
    // Keeps another editor from saving between the comparison and the renaming.
    folder.lock()?;
    let mut new = NamedTempFile::new_in(folder_path)?;
    new.write_all(after.as_bytes())?;
    if let Some(before) = before {
        // Opened for writing too, since renaming would pass over a read-only mode.
        let (mut old, mut current) = (
            OpenOptions::new().read(true).write(true).open(&file)?,
            Vec::new(),
        );
        old.read_to_end(&mut current)?;
        if current != before.as_bytes() {
            return Err(io::Error::other("something else changed it meanwhile"));
        }
        let metadata = old.metadata()?;
        fchown(&new, Some(metadata.uid()), Some(metadata.gid()))?;
        new.as_file().set_permissions(metadata.permissions())?;
    }
    new.as_file().sync_all()?;
    match before {
        Some(_) => new.persist(&file)?,
        None => new.persist_noclobber(&file)?,
    };
    folder.sync_all()
}
