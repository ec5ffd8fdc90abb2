//! `spansink completions`.

use std::io::{self, Write};

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::Arguments;
use crate::status::Status;

/// Print a shell's completion script
///
/// For example, add `source <(spansink completions bash)` to ~/.bashrc.
#[derive(Args)]
pub struct Completions {
    /// The shell to complete in
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> anyhow::Result<Status> {
        // Through memory, because the generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut Arguments::command(),
            "spansink",
            &mut script,
        );
        io::stdout().write_all(&script)?;
        Ok(Status::FINE)
    }
}
