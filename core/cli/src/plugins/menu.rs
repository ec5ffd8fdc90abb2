//! The interactive editor. Its options, choices and help all come from the schema.

use dialoguer::console::Term;
use dialoguer::{Input, Select};
use nix::sys::signal::{SigSet, Signal};
use serde_json::Value;
use spansink::PluginsToml;
use toml_edit::Item;

use super::draft::Draft;
use super::field::{Field, List, Step};
use super::list::target;
use crate::terminal::{self, safe};

#[derive(Clone)]
enum Action {
    Open(Field),
    Add(List),
    AddEntry,
    Choose(String),
    Type,
    Remove,
    Save,
    Leave,
}

/// Whether the user chose to save.
pub fn run(draft: &mut Draft) -> anyhow::Result<bool> {
    // Ctrl-C takes effect only once the cursor is visible again.
    let interrupt = SigSet::from(Signal::SIGINT);
    interrupt.thread_block()?;
    let outcome = main_menu(draft);
    let _ = Term::stderr().show_cursor();
    interrupt.thread_unblock()?;
    outcome
}

fn main_menu(draft: &mut Draft) -> anyhow::Result<bool> {
    loop {
        let plugins = PluginsToml::parse(&draft.text());
        let (section, mut items) = (plugins.to_json(), Vec::new());
        for list in List::ALL {
            for index in 0..draft.count(list) {
                let field = Field::new(list.name()).join(Step::Index(index));
                items.push((
                    format!("{field}  {}", target(shown(&section, &field))),
                    Action::Open(field),
                ));
            }
        }
        if !items.is_empty() {
            items.push((
                format!("enabled = {}", section["enabled"]),
                Action::Open(Field::new("enabled")),
            ));
        }
        items.extend([
            ("Add a file sink".into(), Action::Add(List::FileSinks)),
            ("Add an endpoint".into(), Action::Add(List::Traces)),
            ("Save and quit".into(), Action::Save),
            ("Quit without saving".into(), Action::Leave),
        ]);
        match select("Destinations", items)? {
            Some(Action::Open(field)) => open(draft, &field)?,
            Some(Action::Add(list)) => add(draft, list)?,
            Some(Action::Save) if plugins.problems.is_empty() => return Ok(true),
            Some(Action::Save) => plugins.problems.iter().for_each(terminal::error),
            Some(Action::Leave) => return Ok(false),
            // One Escape too many must not throw the edits away.
            _ => {}
        }
    }
}

fn add(draft: &mut Draft, list: List) -> anyhow::Result<()> {
    let prompt = if list == List::FileSinks {
        "output_directory"
    } else {
        "endpoint"
    };
    let Some(target) = ask(prompt)? else {
        return Ok(());
    };
    let field = draft.add(list, &target)?;
    open(draft, &field)
}

fn open(draft: &mut Draft, field: &Field) -> anyhow::Result<()> {
    match field.schema()["type"].as_str() {
        Some("object") => table_menu(draft, field),
        _ => value_menu(draft, field),
    }
}

/// A destination, or a table within one.
fn table_menu(draft: &mut Draft, table: &Field) -> anyhow::Result<()> {
    let schema = table.schema();
    loop {
        let plugins = PluginsToml::parse(&draft.text());
        let problems = plugins.problems.iter().filter(|problem| {
            problem
                .field
                .replacen("endpoints", "traces", 1)
                .starts_with(&table.to_string())
        });
        problems.for_each(terminal::warn);

        // What is written comes first, including what should not be there.
        let written = draft.get(table).and_then(Item::as_table_like);
        let mut keys = Vec::from_iter(
            written
                .iter()
                .flat_map(|table| table.iter())
                .map(|(key, _)| key),
        );
        let options = schema["properties"].as_object().into_iter().flatten();
        let unwritten = Vec::from_iter(
            options
                .map(|(key, _)| &**key)
                .filter(|key| !keys.contains(key)),
        );
        keys.extend(unwritten);

        let section = plugins.to_json();
        let mut items = Vec::from_iter(keys.into_iter().map(|key| {
            let field = table.join(key);
            let label = match (shown(&section, &field), draft.get(&field)) {
                (Value::Null, _) => key.into(),
                (value, Some(_)) => format!("{key} = {value}"),
                (value, None) => format!("{key} = {value} (default)"),
            };
            (label, Action::Open(field))
        }));
        if schema["additionalProperties"].is_object() {
            items.push(("Add an entry".into(), Action::AddEntry));
        }
        if let [_, Step::Index(_)] = table.steps() {
            items.push(("Remove this destination".into(), Action::Remove));
        }
        items.push(("Back".into(), Action::Leave));
        match select(&table.to_string(), items)? {
            Some(Action::Open(field)) => open(draft, &field)?,
            Some(Action::AddEntry) => {
                if let Some(name) = ask("name")? {
                    value_menu(draft, &table.join(&*name))?;
                }
            }
            Some(Action::Remove) => return draft.remove(table),
            _ => return Ok(()),
        }
    }
}

fn value_menu(draft: &mut Draft, field: &Field) -> anyhow::Result<()> {
    let schema = field.schema();
    let choices: Vec<_> = match schema["enum"].as_array() {
        Some(choices) => choices.iter().filter_map(Value::as_str).collect(),
        None if schema["type"] == "boolean" => vec!["true", "false"],
        None => Vec::new(),
    };
    let mut items = Vec::from_iter(
        choices
            .into_iter()
            .map(|choice| (choice.into(), Action::Choose(choice.into()))),
    );
    if items.is_empty() && !schema.is_null() {
        items.push(("Type a value".into(), Action::Type));
    }
    if draft.get(field).is_some() {
        items.push(("Unset".into(), Action::Remove));
    }
    let help = schema["description"]
        .as_str()
        .map_or(field.to_string(), |help| help.trim_end_matches('.').into());
    let action = match items[..] {
        [(_, Action::Type)] => Some(Action::Type),
        _ => select(&help, items)?,
    };
    let value = match action {
        Some(Action::Choose(value)) => Some(value),
        Some(Action::Type) => ask(&(help + notation(schema)))?,
        Some(Action::Remove) => return draft.unset(field),
        _ => None,
    };
    if let Some(Err(error)) = value.map(|value| draft.set(field, &value)) {
        terminal::error(format_args!("{error:#}"));
    }
    Ok(())
}

fn notation(schema: &Value) -> &'static str {
    match schema["items"]["type"].as_str() {
        Some("string") => " (separated by commas)",
        Some(_) => " (a TOML list of inline tables)",
        None => "",
    }
}

/// A field's value in [`PluginsToml::to_json`], where credentials are hidden.
fn shown<'a>(section: &'a Value, field: &Field) -> &'a Value {
    field
        .steps()
        .iter()
        .fold(section, |value, step| match step {
            Step::Key(key) => &value[key],
            Step::Index(index) => &value[index],
        })
}

/// `None` on Escape.
fn select(prompt: &str, items: Vec<(String, Action)>) -> anyhow::Result<Option<Action>> {
    let labels = items.iter().map(|(label, _)| safe(label));
    let menu = Select::new()
        .with_prompt(safe(prompt))
        .items(labels)
        .default(0)
        .report(false);
    Ok(menu.interact_opt()?.map(|index| items[index].1.clone()))
}

/// `None` if nothing was typed. What was typed does not stay on the screen: it may be a credential.
fn ask(prompt: &str) -> anyhow::Result<Option<String>> {
    let text: String = Input::new()
        .with_prompt(safe(prompt))
        .allow_empty(true)
        .report(false)
        .interact_text()?;
    Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty()))
}
