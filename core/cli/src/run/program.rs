//! Whether a program can start, found out without starting it.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use rustix::fs::{Access, access};
use rustix::io::Errno;

/// Linux's limits on a `#!` line, and on interpreters that are themselves scripts.
const SHEBANG_BYTES: u64 = 256;
const MOST_INTERPRETERS: u8 = 5;

/// Refuses a program that plainly cannot start.
pub fn check_startable(program: &OsStr) -> anyhow::Result<()> {
    let checked = match program.as_bytes().contains(&b'/') {
        true => check(program.as_ref(), 0),
        // The C library then searches directories of its own choice.
        false if std::env::var_os("PATH").is_none() => Ok(()),
        false => search(program),
    };
    checked.with_context(|| cannot_start(program))
}

pub fn cannot_start(program: &OsStr) -> String {
    format!("cannot start {program:?}")
}

/// The executable files of this name, in the order of `PATH`.
pub fn on_path(program: &OsStr) -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .map(|directory| directory.join(program))
        .filter(|path| check_executable(path).is_ok())
        .collect()
}

/// Like `execvp`, it goes on past a script whose interpreter is missing.
fn search(program: &OsStr) -> anyhow::Result<()> {
    on_path(program)
        .into_iter()
        .map(|path| check(&path, 0))
        .reduce(Result::or)
        .unwrap_or_else(|| Err(anyhow!("no such program on PATH")))
}

fn check(path: &Path, depth: u8) -> anyhow::Result<()> {
    check_executable(path)?;
    match interpreter(path) {
        None => Ok(()),
        Some(_) if depth == MOST_INTERPRETERS => Err(io::Error::from(Errno::LOOP).into()),
        Some(next) => check(&next, depth + 1).with_context(|| format!("its interpreter {next:?}")),
    }
}

fn check_executable(path: &Path) -> io::Result<()> {
    match path.metadata()? {
        metadata if metadata.is_file() => Ok(access(path, Access::EXEC_OK)?),
        metadata if metadata.is_dir() => Err(Errno::ISDIR.into()),
        _ => Err(Errno::ACCESS.into()),
    }
}

/// What a script's `#!` line names. To the system, a carriage return is part of the name.
fn interpreter(path: &Path) -> Option<PathBuf> {
    let mut head = Vec::new();
    File::open(path)
        .ok()?
        .take(SHEBANG_BYTES)
        .read_to_end(&mut head)
        .ok()?;
    let line = head
        .strip_prefix(b"#!")?
        .split(|byte| b"\n\0".contains(byte))
        .next()?;
    let name = line
        .split(|byte| b" \t".contains(byte))
        .find(|word| !word.is_empty())?;
    Some(OsStr::from_bytes(name).into())
}
