//! `spansink plugins edit`.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Context, bail};
use clap::Args;
use spansink::PluginsToml;

use super::draft::Draft;
use super::field::{Field, List};
use super::save::save;
use super::{located, menu};
use crate::status::Status;
use crate::terminal::{self, safe};

/// Change destinations by flags, or with none in a menu
///
/// Only the bytes asked for change, and nothing is saved unless the result is valid. Additions come
/// first, then --set, --unset and --remove, so an index means the same in every flag.
#[derive(Args)]
pub struct Edit {
    /// The plugins.toml to change; adding a destination creates it if need be
    file: PathBuf,
    /// Add a file sink that writes to this directory
    #[arg(long, value_name = "DIR")]
    add_file_sink: Vec<String>,
    /// Add a trace endpoint
    #[arg(long, value_name = "URL")]
    add_endpoint: Vec<String>,
    /// Set an option, like 'file_sinks[0].format=proto'
    #[arg(long, value_name = "FIELD=VALUE")]
    set: Vec<String>,
    /// Return an option to its default, like 'file_sinks[0].format'
    #[arg(long, value_name = "FIELD")]
    unset: Vec<String>,
    /// Remove a destination, like 'traces[0]'
    #[arg(long, value_name = "DESTINATION")]
    remove: Vec<String>,
}

impl Edit {
    pub fn run(self) -> anyhow::Result<Status> {
        let changes_entries = self.set.len() + self.unset.len() + self.remove.len() > 0;
        let adds = self.add_file_sink.len() + self.add_endpoint.len() > 0;
        let is_new = (adds || !changes_entries) && !self.file.try_exists()?;
        let before = if is_new {
            String::new()
        } else {
            PluginsToml::read_text(&self.file)?
        };
        let Ok(mut draft) = Draft::new(&before) else {
            let problems = PluginsToml::parse(&before).problems;
            bail!(String::from_iter(
                problems.iter().map(|problem| located(&self.file, problem))
            ));
        };
        if adds || changes_entries {
            self.apply(&mut draft)?;
        } else if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
            bail!(
                "the menu needs a terminal; without one, use --set, --unset, --add-file-sink, --add-endpoint or --remove"
            );
        } else if !menu::run(&mut draft)? {
            return self.say("unchanged");
        }

        let after = draft.text();
        let plugins = PluginsToml::parse(&after);
        if !plugins.problems.is_empty() {
            plugins.problems.iter().for_each(terminal::error);
            terminal::error(format_args!("{:?} was not saved", self.file));
            return Ok(Status::PROBLEMS);
        }
        plugins.inactive.iter().for_each(terminal::warn);
        if after == before {
            return self.say("unchanged");
        }
        save(&self.file, (!is_new).then_some(&before), &after)
            .with_context(|| format!("cannot save {:?}", self.file))?;
        self.say("saved")
    }

    fn apply(&self, draft: &mut Draft) -> anyhow::Result<()> {
        for (list, targets) in [
            (List::FileSinks, &self.add_file_sink),
            (List::Traces, &self.add_endpoint),
        ] {
            for target in targets {
                draft.add(list, target)?;
            }
        }
        for assignment in &self.set {
            let (field, value) = Field::parse_assignment(assignment)?;
            draft.set(&field, value)?;
        }
        last_first(&self.unset)?
            .iter()
            .try_for_each(|field| draft.unset(field))?;
        last_first(&self.remove)?
            .iter()
            .try_for_each(|field| draft.remove(field))
    }

    fn say(&self, outcome: &str) -> anyhow::Result<Status> {
        writeln!(
            io::stdout(),
            "{}: {outcome}",
            safe(&self.file.to_string_lossy())
        )?;
        Ok(Status::FINE)
    }
}

/// In the order in which removing one leaves the indexes of the others as they were.
fn last_first(fields: &[String]) -> anyhow::Result<Vec<Field>> {
    let fields = fields.iter().map(|field| Field::parse(field));
    let fields: BTreeSet<_> = fields.collect::<anyhow::Result<_>>()?;
    Ok(fields.into_iter().rev().collect())
}
