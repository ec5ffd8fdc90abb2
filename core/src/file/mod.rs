//! A trace file: confined, locked, private, and always a readable prefix.

mod claim;
mod directory;
mod disk;
mod exporter;
#[cfg(test)]
mod fault_tests;
mod name;
mod tail;

use std::fs::Metadata;
use std::io::IoSlice;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use self::claim::Claim;
pub(crate) use self::directory::check_unmoved;
use self::directory::{Directory, split_confined};
use self::disk::{Disk, RealDisk};
pub use self::exporter::FileSpanExporter;
use self::tail::Tail;
use crate::config::OtlpFileSinkSettings;
use crate::error::{Error, ErrorKind, Result};
use crate::format::Record;
use crate::writer::{Output, Round, Tally};

/// An export goes to a file in parts of about this size, so that little is left to do at its end.
pub(crate) const EXPORT_PART_BYTES: usize = 256 << 10;

pub(crate) struct TraceFile {
    /// As given, but with the output directory resolved.
    settings: OtlpFileSinkSettings,
    /// Within the output directory.
    name: PathBuf,
    root: Directory,
    claim: Claim,
    /// How the file ended when it was claimed; `None` if it is to be emptied.
    tail: Option<Tail>,
    /// Where the last durable record ends.
    length: u64,
    /// Bytes of a failed round may lie past `length`.
    needs_rollback: bool,
    /// How many spans we delivered to this file.
    spans: u64,
}

/// Why a file cannot be opened, and the option that this concerns.
pub(crate) struct Refusal {
    pub(crate) option: &'static str,
    pub(crate) error: Error,
}

impl TraceFile {
    /// Opens and locks the file. Nothing that existed changes until [`Self::activate`].
    pub(crate) fn claim(settings: &OtlpFileSinkSettings) -> Result<Self, Refusal> {
        Self::claim_on(&RealDisk, settings)
    }

    fn claim_on(disk: &'static dyn Disk, settings: &OtlpFileSinkSettings) -> Result<Self, Refusal> {
        let about = |option| move |error| Refusal { option, error };
        let name_option = if settings.path.is_some() {
            "filename"
        } else {
            "output_directory"
        };
        let name = settings
            .path
            .clone()
            .unwrap_or_else(|| name::fresh(settings.format));
        split_confined(&name).map_err(about(name_option))?;
        let root =
            Directory::open(disk, &settings.output_directory).map_err(about("output_directory"))?;
        let claim = claim_below(&root, &name).map_err(about(name_option))?;
        let tail = settings.append.then(|| claim.inspect(settings.format));
        Ok(Self {
            settings: OtlpFileSinkSettings {
                output_directory: root.path.clone(),
                ..settings.clone()
            },
            tail: tail.transpose().map_err(about(name_option))?,
            name,
            root,
            claim,
            length: 0,
            needs_rollback: false,
            spans: 0,
        })
    }

    /// Repairs or empties the file, as its mode says.
    pub(crate) fn activate(&mut self) -> Result<()> {
        self.length = self.claim.prepare(self.tail)?;
        Ok(())
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.claim.path()
    }

    /// Its settings, unaffected by later changes of working directory.
    pub(crate) fn settings(&self) -> &OtlpFileSinkSettings {
        &self.settings
    }

    /// Whether these settings lead to this very file, by any path.
    pub(crate) fn is_named_by(&self, settings: &OtlpFileSinkSettings) -> bool {
        let identity = |metadata: Metadata| (metadata.dev(), metadata.ino());
        let theirs = settings
            .path
            .as_ref()
            .and_then(|name| settings.output_directory.join(name).metadata().ok());
        theirs.is_some_and(|theirs| self.metadata().map(identity) == Ok(identity(theirs)))
    }

    fn metadata(&self) -> Result<Metadata> {
        self.claim
            .file
            .metadata()
            .map_err(self.claim.failed("examine"))
    }

    /// Counts earlier spans as lost if someone has deleted or shortened the file, and gives the cause.
    fn notice_damage(&mut self, found: &Metadata, tally: &mut Tally) -> Option<Error> {
        let fate = match found.nlink() {
            0 => "deleted",
            _ if found.len() < self.length => "truncated",
            _ => return None,
        };
        let cause = Error::new(
            ErrorKind::Io,
            format!("{:?} was {fate} while open", self.path()),
        );
        tally.revoke(std::mem::take(&mut self.spans), &cause);
        Some(cause)
    }

    /// Makes the file end in a whole record again, whatever happened since the last round.
    fn restore(&mut self, found: &Metadata) -> Result<()> {
        if found.nlink() == 0 {
            if self.root.is_deleted() {
                check_unmoved(&self.root.path)?;
                self.root = Directory::open(self.root.disk, &self.root.path)?;
            }
            let mut claim = claim_below(&self.root, &self.name)?;
            self.length = claim.prepare(Some(claim.inspect(self.settings.format)?))?;
            self.claim = claim;
        } else if self.needs_rollback && found.len() >= self.length {
            self.claim.cut(self.length)?;
        } else if found.len() != self.length {
            self.length = self
                .claim
                .prepare(Some(self.claim.inspect(self.settings.format)?))?;
        }
        self.needs_rollback = false;
        Ok(())
    }

    fn append(&mut self, round: &mut Round) -> Result<()> {
        // After a failed sync the kernel may drop the data and let the next sync succeed.
        self.length = self.write_and_sync(round).inspect_err(|_| {
            self.needs_rollback = self.claim.cut(self.length).is_err();
        })?;
        Ok(())
    }

    /// The disk takes a round's parcels as they come, and one sync covers them. Gives the new end.
    fn write_and_sync(&self, round: &mut Round) -> Result<u64> {
        let (mut end, mut written) = (self.length, 0);
        loop {
            let records = round.records().skip(written);
            let mut parts = Vec::from_iter(records.map(|record| IoSlice::new(record.bytes())));
            written += parts.len();
            let expects_more = round.expects_more();
            end = self.claim.write(end, &mut parts, expects_more)?;
            if !(expects_more && round.grow()) {
                return self.claim.sync().map(|()| end);
            }
        }
    }
}

impl Output for TraceFile {
    fn deliver(&mut self, round: &mut Round) -> Result<()> {
        let found = self.metadata()?;
        self.notice_damage(&found, &mut round.tally);
        if round.records().next().is_none() {
            return Ok(());
        }
        self.restore(&found)?;
        self.append(round)?;
        // A flush that joined the round may be the last, so no later round need come to look.
        if let Ok(found) = self.metadata()
            && let Some(cause) = self.notice_damage(&found, &mut round.tally)
        {
            if found.nlink() > 0 {
                return Err(cause);
            }
            // Deleted during the write, and these records are still at hand.
            self.restore(&found)?;
            self.append(round)?;
        }
        self.spans += round.records().map(Record::spans).sum::<u64>();
        Ok(())
    }
}

impl Drop for TraceFile {
    fn drop(&mut self) {
        if self.needs_rollback {
            let _ = self.claim.cut(self.length);
        }
    }
}

/// The settings for a child process, which writes a file of its own beside its parent's.
pub(crate) fn sibling_settings(settings: &OtlpFileSinkSettings) -> OtlpFileSinkSettings {
    let path = settings
        .path
        .as_ref()
        .map(|path| name::sibling(path, settings.format));
    OtlpFileSinkSettings {
        path,
        append: true,
        ..settings.clone()
    }
}

fn claim_below(root: &Directory, path: &Path) -> Result<Claim> {
    let (levels, name) = split_confined(path)?;
    let directory = levels
        .into_iter()
        .try_fold(root.duplicate()?, |parent, level| {
            parent.subdirectory(level)
        })?;
    Claim::new(directory, name)
}
