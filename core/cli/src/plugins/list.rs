//! `spansink plugins list`.

use std::io::{self, Write};
use std::path::Path;

use serde_json::Value;
use spansink::PluginsToml;

use super::field::List;
use super::{located, print_json};
use crate::status::Status;
use crate::terminal::{self, safe};

pub fn run(file: &Path, as_json: bool) -> anyhow::Result<Status> {
    let plugins = PluginsToml::parse(&PluginsToml::read_text(file)?);
    if !plugins.problems.is_empty() {
        for problem in &plugins.problems {
            terminal::error(located(file, problem));
        }
        return Ok(Status::PROBLEMS);
    }
    let mut section = plugins.to_json();
    if as_json {
        section["not_ours"] = plugins.not_ours.into();
        print_json(&section)?;
    } else {
        print_table(&section)?;
        if !plugins.not_ours.is_empty() {
            writeln!(
                io::stdout(),
                "not ours: {}",
                safe(&plugins.not_ours.join(", "))
            )?;
        }
    }
    if let Some(reason) = &plugins.inactive {
        terminal::warn(located(file, reason));
    }
    Ok(Status::FINE)
}

fn print_table(section: &Value) -> io::Result<()> {
    let mut rows = Vec::new();
    for list in List::ALL {
        let entries = section[list.name()].as_array().into_iter().flatten();
        rows.extend(entries.enumerate().map(|(index, entry)| {
            let how = match list {
                List::FileSinks => format!("{}, {}", text(&entry["format"]), text(&entry["mode"])),
                List::Traces => text(&entry["transport"]).into(),
            };
            (
                [
                    format!("{}[{index}]", list.name()),
                    text(&entry["type"]).into(),
                    how,
                ],
                target(entry),
            )
        }));
    }
    let [first, second, third] = [0, 1, 2].map(|column| {
        rows.iter()
            .map(|(cells, _)| cells[column].len())
            .max()
            .unwrap_or(0)
    });
    let mut out = io::stdout().lock();
    rows.iter()
        .try_for_each(|([place, convention, how], target)| {
            writeln!(
                out,
                "{place:first$}  {convention:second$}  {how:third$}  {target}"
            )
        })
}

/// Where an entry of [`PluginsToml::to_json`] sends its spans.
pub fn target(entry: &Value) -> String {
    let Some(directory) = entry["output_directory"].as_str() else {
        return safe(text(&entry["endpoint"])).into();
    };
    let path = Path::new(directory).join(entry["filename"].as_str().unwrap_or("<new file>"));
    safe(&path.to_string_lossy()).into()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
