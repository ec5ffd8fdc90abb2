//! The calls that change the disk. Tests replace them to inject faults and to model power loss.

use std::ffi::OsStr;
use std::fs::{File, Permissions};
use std::io::{self, IoSlice, Write};
use std::ops::Range;
use std::os::unix::fs::PermissionsExt;

use rustix::fs::{AtFlags, Mode, OFlags};

pub(super) const FILE_MODE: u32 = 0o600;

pub(crate) trait Disk: Sync {
    /// Opens one name in `directory`, never through a symlink and never blocking.
    fn open(&self, directory: &File, name: &OsStr, flags: OFlags) -> io::Result<File> {
        let flags = flags | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        Ok(rustix::fs::openat(directory, name, flags, Mode::RUSR | Mode::WUSR)?.into())
    }

    fn make_directory(&self, parent: &File, name: &OsStr) -> io::Result<()> {
        rustix::fs::mkdirat(parent, name, Mode::RWXU)?;
        // Only an odd umask needs this, and `chmodat` would follow a symlink swapped in meanwhile.
        let made = rustix::fs::statat(parent, name, AtFlags::SYMLINK_NOFOLLOW)?;
        if !Mode::from_raw_mode(made.st_mode).contains(Mode::RWXU) {
            rustix::fs::chmodat(parent, name, Mode::RWXU, AtFlags::empty())?;
        }
        Ok(())
    }

    fn make_private(&self, file: &File) -> io::Result<()> {
        file.set_permissions(Permissions::from_mode(FILE_MODE))
    }

    fn write(&self, mut file: &File, parts: &[IoSlice]) -> io::Result<usize> {
        file.write_vectored(parts)
    }

    fn truncate(&self, file: &File, length: u64) -> io::Result<()> {
        file.set_len(length)
    }

    fn sync_data(&self, file: &File) -> io::Result<()> {
        file.sync_data()
    }

    fn sync_directory(&self, directory: &File) -> io::Result<()> {
        directory.sync_all()
    }
}

pub(crate) struct RealDisk;

impl Disk for RealDisk {}

impl dyn Disk {
    pub(super) fn write_all(&self, file: &File, mut parts: &mut [IoSlice]) -> io::Result<()> {
        while !parts.is_empty() {
            match self.write(file, parts) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => IoSlice::advance_slices(&mut parts, written),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// A hint to begin writing these bytes out. It does not wait, and so leaves any failure for the
/// sync to report.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub(super) fn start_writeback(file: &File, bytes: Range<u64>) {
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
    let (offset, length) = (bytes.start as _, (bytes.end - bytes.start) as _);
    // A length of 0 would mean up to the file's end.
    if length > 0 {
        // SAFETY: only the C library has this call. It takes an open descriptor and no pointer.
        unsafe { libc::sync_file_range(descriptor, offset, length, libc::SYNC_FILE_RANGE_WRITE) };
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn start_writeback(_: &File, _: Range<u64>) {}
