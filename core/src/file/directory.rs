//! Confinement: the output directory is opened once, and all else relative to that handle.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind::AlreadyExists, ErrorKind::NotFound};
use std::os::fd::AsFd;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{AtFlags, FileType, Mode, OFlags, Stat};

use super::disk::Disk;
use crate::error::{Error, ErrorKind, Result};

const DIRECTORY: OFlags = OFlags::RDONLY
    .union(OFlags::DIRECTORY)
    .union(OFlags::CLOEXEC);
const APPEND: OFlags = OFlags::RDWR.union(OFlags::APPEND);

pub(super) struct Directory {
    pub(super) disk: &'static dyn Disk,
    handle: File,
    /// Absolute and free of symlinks.
    pub(super) path: PathBuf,
}

impl Directory {
    /// Opens the output directory, which may be a symlink, creating missing levels.
    pub(super) fn open(disk: &'static dyn Disk, path: &Path) -> Result<Self> {
        let failed = |cause| Error::io("open the directory", path, cause);
        let path = std::path::absolute(path).map_err(failed)?;
        let opened = rustix::fs::open(&path, DIRECTORY, Mode::empty()).map_err(io::Error::from);
        match (opened, path.parent(), path.file_name()) {
            (Ok(handle), ..) => Ok(Self {
                disk,
                handle: handle.into(),
                path: path.canonicalize().map_err(failed)?,
            }),
            (Err(cause), Some(parent), Some(name)) if cause.kind() == NotFound => {
                Self::open(disk, parent)?.subdirectory(name)
            }
            (Err(cause), ..) => Err(failed(cause)),
        }
    }

    pub(super) fn duplicate(&self) -> Result<Self> {
        let handle = self
            .handle
            .try_clone()
            .map_err(|cause| Error::io("open the directory", &self.path, cause))?;
        Ok(Self {
            disk: self.disk,
            handle,
            path: self.path.clone(),
        })
    }

    pub(super) fn subdirectory(&self, name: &OsStr) -> Result<Self> {
        let path = self.path.join(name);
        let made = match self.disk.make_directory(&self.handle, name) {
            Ok(()) => true,
            Err(cause) if cause.kind() == AlreadyExists => false,
            Err(cause) => return Err(Error::io("create the directory", &path, cause)),
        };
        // Also when it was there: whoever made it a moment ago may not have synced yet.
        if let Err(error) = self.sync() {
            if made {
                // Left in place, it would pass for durable at the next attempt.
                let _ = rustix::fs::unlinkat(&self.handle, name, AtFlags::REMOVEDIR);
            }
            return Err(error);
        }
        let handle = self
            .disk
            .open(&self.handle, name, DIRECTORY)
            .map_err(|cause| match self.stat(name) {
                Ok(stat) if FileType::from_raw_mode(stat.st_mode) == FileType::Symlink => {
                    refuse(&path, "it is a symlink")
                }
                _ => Error::io("open the directory", &path, cause),
            })?;
        Ok(Self {
            disk: self.disk,
            handle,
            path,
        })
    }

    /// Creates a file for appending, or gives `None` if the name is taken.
    pub(super) fn create(&self, name: &OsStr) -> Result<Option<File>> {
        match self
            .disk
            .open(&self.handle, name, APPEND | OFlags::CREATE | OFlags::EXCL)
        {
            Ok(file) => Ok(Some(file)),
            Err(cause) if cause.kind() == AlreadyExists => Ok(None),
            Err(cause) => Err(Error::io("create", &self.path.join(name), cause)),
        }
    }

    /// Opens a file for appending, if it is an ordinary one of our own.
    pub(super) fn open_existing(&self, name: &OsStr) -> Result<File> {
        let path = self.path.join(name);
        let failed = |cause: io::Error| Error::io("open", &path, cause);
        // Looked at before opening, which a FIFO or device would notice, and after, against a swap.
        check_ordinary(&self.stat(name).map_err(failed)?, &path)?;
        let file = self.disk.open(&self.handle, name, APPEND).map_err(failed)?;
        let stat = rustix::fs::fstat(file.as_fd()).map_err(|cause| failed(cause.into()))?;
        check_ordinary(&stat, &path)?;
        Ok(file)
    }

    pub(super) fn remove(&self, name: &OsStr) {
        let _ = rustix::fs::unlinkat(&self.handle, name, AtFlags::empty());
    }

    pub(super) fn sync(&self) -> Result<()> {
        let synced = self.disk.sync_directory(&self.handle);
        synced.map_err(|cause| Error::io("sync the directory", &self.path, cause))
    }

    pub(super) fn is_deleted(&self) -> bool {
        rustix::fs::fstat(&self.handle).is_ok_and(|stat| stat.st_nlink == 0)
    }

    fn stat(&self, name: &OsStr) -> io::Result<Stat> {
        Ok(rustix::fs::statat(
            &self.handle,
            name,
            AtFlags::SYMLINK_NOFOLLOW,
        )?)
    }
}

/// Splits a path below the output directory into its subdirectories and its file name.
pub(super) fn split_confined(path: &Path) -> Result<(Vec<&OsStr>, &OsStr)> {
    let refused = |why| Error::new(ErrorKind::Config, format!("{path:?} {why}"));
    let parts = path
        .components()
        .filter(|part| *part != Component::CurDir)
        .map(|part| match part {
            Component::Normal(name) => Ok(name),
            _ => Err(refused(
                "would leave the output directory; give a relative name without `..`",
            )),
        });
    let mut parts = parts.collect::<Result<Vec<_>>>()?;
    let name = parts.pop().ok_or_else(|| refused("names no file"))?;
    Ok((parts, name))
}

fn check_ordinary(stat: &Stat, path: &Path) -> Result<()> {
    let problem = match FileType::from_raw_mode(stat.st_mode) {
        FileType::RegularFile if stat.st_nlink > 1 => "it has other hard links",
        FileType::RegularFile if stat.st_uid != rustix::process::geteuid().as_raw() => {
            "it belongs to another user"
        }
        FileType::RegularFile => return Ok(()),
        FileType::Symlink => "it is a symlink",
        FileType::Directory => "it is a directory",
        FileType::Fifo => "it is a FIFO",
        FileType::Socket => "it is a socket",
        _ => "it is a device",
    };
    Err(refuse(path, problem))
}

pub(super) fn refuse(path: &Path, problem: &str) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("refusing to write to {path:?}: {problem}"),
    )
}

/// Before an output directory is opened again by its resolved path: no symlink may have taken
/// the place of one of its levels.
pub(crate) fn check_unmoved(path: &Path) -> Result<()> {
    match path.ancestors().find(|level| level.is_symlink()) {
        Some(level) => Err(refuse(level, "it has become a symlink")),
        None => Ok(()),
    }
}
