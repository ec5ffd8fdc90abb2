//! Taking sole hold of a file, and only then making it ready to append to.

use std::ffi::{OsStr, OsString};
use std::fs::{File, TryLockError};
use std::io::{self, IoSlice};
use std::path::PathBuf;

use super::directory::{Directory, refuse};
use super::disk::start_writeback;
use super::name;
use super::tail::{self, Tail};
use crate::error::{Error, ErrorKind, Result};
use crate::format::OtlpFileFormat;
use crate::process::{Uninherited, warn};

const COPY_BLOCK_BYTES: u64 = 1 << 20;
/// The disk takes each piece of this size while the next is being copied.
const WRITEBACK_BYTES: u64 = 512 << 10;
const PAGE_BYTES: u64 = 4 << 10;

/// A locked file. Nothing that existed has changed until [`Self::prepare`].
pub(super) struct Claim {
    pub(super) directory: Directory,
    pub(super) file: Uninherited,
    name: OsString,
    /// A file made for an activation that then fails is removed again.
    is_provisional: bool,
}

impl Claim {
    pub(super) fn new(directory: Directory, name: &OsStr) -> Result<Self> {
        let created = directory.create(name)?;
        let is_provisional = created.is_some();
        let file = Uninherited::new(created.map_or_else(|| directory.open_existing(name), Ok)?);
        let path = directory.path.join(name);
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(cause)) => return Err(Error::io("lock", &path, cause)),
            Err(TryLockError::WouldBlock) => {
                let message = format!(
                    "{path:?} already has a writer; leave out `filename`, since default names never collide"
                );
                return Err(Error::new(ErrorKind::Locked, message));
            }
        }
        let claim = Self {
            directory,
            file,
            name: name.into(),
            is_provisional,
        };
        // For an existing file too: a crash may have come before its name was synced.
        claim.directory.sync()?;
        Ok(claim)
    }

    pub(super) fn path(&self) -> PathBuf {
        self.directory.path.join(&self.name)
    }

    /// Finds the last whole record, and refuses a file that is not in this format.
    pub(super) fn inspect(&self, format: OtlpFileFormat) -> Result<Tail> {
        let problem = match tail::inspect(&self.file, format).map_err(self.failed("read"))? {
            Tail::Foreign(Some(OtlpFileFormat::JsonLines)) => {
                "it holds `json_lines` records, and the format is `proto`"
            }
            Tail::Foreign(Some(OtlpFileFormat::Proto)) => {
                "it holds `proto` records, and the format is `json_lines`"
            }
            Tail::Foreign(None) => {
                "it holds neither OTLP/JSON lines nor length-prefixed OTLP protobuf"
            }
            tail => return Ok(tail),
        };
        Err(refuse(&self.path(), problem))
    }

    /// Makes the file private and lets it end in a whole record, or with no `tail` empties it.
    /// Gives its length.
    pub(super) fn prepare(&mut self, tail: Option<Tail>) -> Result<u64> {
        let disk = self.directory.disk;
        disk.make_private(&self.file)
            .map_err(self.failed("set the mode of"))?;
        match tail {
            None if self.length()? > 0 => self.cut(0)?,
            Some(Tail::TornAt(offset)) => self.set_aside(offset)?,
            Some(Tail::Unterminated) => {
                self.write(self.length()?, &mut [IoSlice::new(b"\n")], false)?;
                self.sync()?;
            }
            _ => {}
        }
        self.is_provisional = false;
        self.length()
    }

    /// Writes at the file's end, which is at `length`, and gives its new length.
    pub(super) fn write(
        &self,
        mut length: u64,
        mut parts: &mut [IoSlice],
        more_follows: bool,
    ) -> Result<u64> {
        let disk = self.directory.disk;
        while !parts.is_empty() {
            let (mut count, start) = (0, length);
            while count < parts.len() && length - start < WRITEBACK_BYTES {
                length += parts[count].len() as u64;
                count += 1;
            }
            let piece = parts
                .split_off_mut(..count)
                .expect("no more than there are");
            disk.write_all(&self.file, piece)
                .map_err(self.failed("write to"))?;
            if more_follows || !parts.is_empty() {
                // The last page is still to grow, and the sync would first wait for its old form.
                let [from, to] = [start, length].map(|at| at - at % PAGE_BYTES);
                start_writeback(&self.file, from..to);
            }
        }
        Ok(length)
    }

    /// Truncates and syncs.
    pub(super) fn cut(&self, length: u64) -> Result<()> {
        self.directory
            .disk
            .truncate(&self.file, length)
            .map_err(self.failed("truncate"))?;
        self.sync()
    }

    pub(super) fn failed(&self, action: &str) -> impl Fn(io::Error) -> Error {
        move |cause| Error::io(action, &self.path(), cause)
    }

    pub(super) fn sync(&self) -> Result<()> {
        self.directory
            .disk
            .sync_data(&self.file)
            .map_err(self.failed("sync"))
    }

    fn length(&self) -> Result<u64> {
        Ok(self.file.metadata().map_err(self.failed("examine"))?.len())
    }

    /// Moves the bytes from `offset` on to a side file, which is durable before they are cut.
    fn set_aside(&self, offset: u64) -> Result<()> {
        let (path, length) = (self.path(), self.length()?);
        let side_name = name::torn(&path);
        let side_path = self.directory.path.join(&side_name);
        let side = self
            .directory
            .create(&side_name)?
            .ok_or_else(|| refuse(&side_path, "it exists"))?;
        if let Err(cause) = self.copy(offset, length, &side) {
            self.directory.remove(&side_name);
            return Err(Error::io(
                "save the torn end of a trace file to",
                &side_path,
                cause,
            ));
        }
        self.directory.sync()?;
        self.cut(offset)?;
        let torn = length - offset;
        warn(format_args!(
            "{path:?} ended in a torn record; its {torn} bytes are now in {side_path:?}"
        ));
        Ok(())
    }

    fn copy(&self, start: u64, end: u64, side: &File) -> io::Result<()> {
        let disk = self.directory.disk;
        disk.make_private(side)?;
        for offset in (start..end).step_by(COPY_BLOCK_BYTES as usize) {
            let block = tail::read(&self.file, offset..end.min(offset + COPY_BLOCK_BYTES))?;
            disk.write_all(side, &mut [IoSlice::new(&block)])?;
        }
        disk.sync_data(side)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.is_provisional && self.length() == Ok(0) {
            self.directory.remove(&self.name);
        }
        // Closing is not enough: a child that is only just starting shares the lock.
        let _ = self.file.unlock();
    }
}
