//! Whether a command looks as if it starts Node, whose SDK needs a batch size of its own.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::program::on_path;

const PROGRAMS: [&str; 7] = ["node", "npm", "npx", "pnpm", "yarn", "tsx", "ts-node"];
const SHELLS: [&str; 5] = ["sh", "bash", "dash", "ksh", "zsh"];
const SCRIPT_BYTES: usize = 64 << 10;

/// Looks at the command's words, and at the scripts that they name.
pub fn is_started_by(command: &[OsString]) -> bool {
    let line = command.join(" ".as_ref()).to_string_lossy().into_owned();
    let named = command.iter().map(PathBuf::from);
    let mut files = named.chain(on_path(&command[0]).into_iter().take(1));
    mentions(&line, &PROGRAMS) || files.any(|file| is_node_script(&file))
}

/// Only a shell script is searched past its first line: elsewhere, `node` is a common word.
fn is_node_script(path: &Path) -> bool {
    let text = head(path).unwrap_or_default();
    let shebang = text.lines().next().filter(|line| line.starts_with("#!"));
    let shebang = shebang.unwrap_or_default();
    let is_shell = mentions(shebang, &SHELLS) || path.extension().is_some_and(|end| end == "sh");
    mentions(if is_shell { &text } else { shebang }, &PROGRAMS)
}

/// It takes nothing from a pipe or from standard input, which are the command's to read.
fn head(path: &Path) -> Option<String> {
    let file = File::open(path.is_file().then_some(path)?).ok()?;
    let mut bytes = vec![0; SCRIPT_BYTES];
    let length = file.read_at(&mut bytes, 0).ok()?;
    Some(String::from_utf8_lossy(&bytes[..length]).into_owned())
}

fn mentions(text: &str, programs: &[&str]) -> bool {
    text.split(|letter: char| letter.is_whitespace() || "\"'`;&|()=".contains(letter))
        .any(|word| programs.iter().any(|name| Path::new(word).ends_with(name)))
}
