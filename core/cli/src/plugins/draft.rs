//! A `plugins.toml` being edited, in terms of its destinations.

use anyhow::{Context, bail};
use toml_edit::{Item, Value};

use super::field::{Field, List, Step};
use super::splice::{Text, dotted_key};

const BOM: &str = "\u{feff}";
const KIND: &str = "observability";
/// Marks a table that was added only to hold a destination, and that leaves with the last one.
const SCAFFOLD: &str = "# added by spansink";

pub struct Draft {
    bom: &'static str,
    text: Text,
}

impl Draft {
    pub fn new(text: &str) -> anyhow::Result<Self> {
        let bom = if text.starts_with(BOM) { BOM } else { "" };
        Ok(Self {
            bom,
            text: Text::parse(text[bom.len()..].into())?,
        })
    }

    pub fn text(&self) -> String {
        [self.bom, self.text.as_str()].concat()
    }

    /// What is written for `field`.
    pub fn get(&self, field: &Field) -> Option<&Item> {
        self.text.get(&self.path(field))
    }

    pub fn count(&self, list: List) -> usize {
        let list = self.get(&Field::new(list.name()));
        (0..)
            .take_while(|index| list.is_some_and(|list| list.get(index).is_some()))
            .count()
    }

    pub fn set(&mut self, field: &Field, value: &str) -> anyhow::Result<()> {
        let edited = self.text.set(&self.path(field), &field.value(value));
        self.text = edited.with_context(|| format!("cannot set {field}"))?;
        Ok(())
    }

    /// An option that is not written is unset already, but its destination must exist.
    pub fn unset(&mut self, field: &Field) -> anyhow::Result<()> {
        let path = self.path(field);
        let entry = path.iter().rposition(|step| matches!(step, Step::Index(_)));
        if self.text.get(&path).is_some() {
            self.text = self.text.remove(&path)?;
        } else if field.schema().is_null() {
            bail!("cannot unset {field}: it is not an option");
        } else if entry.is_some_and(|entry| self.text.get(&path[..=entry]).is_none()) {
            bail!("cannot unset {field}: there is no such entry");
        }
        Ok(())
    }

    /// Adds a file sink for a directory or an endpoint for a URL, and gives its field.
    pub fn add(&mut self, list: List, target: &str) -> anyhow::Result<Field> {
        let (field, index) = (Field::new(list.name()), self.count(list));
        let entries = match list {
            List::FileSinks => vec![("output_directory", target.into())],
            List::Traces => vec![("type", "full".into()), ("endpoint", target.into())],
        };
        self.add_scaffold()?;
        let path = self.path(&field);
        self.text =
            if self.text.is_inline(&path) || self.text.get(&path).is_some_and(Item::is_value) {
                self.text.push(&path, Value::from_iter(entries))?
            } else {
                self.text
                    .add_table(&path, &format!("[[{}]]", dotted_key(&path)), &entries)?
            };
        Ok(field.join(Step::Index(index)))
    }

    pub fn remove(&mut self, destination: &Field) -> anyhow::Result<()> {
        let [Step::Key(_), Step::Index(_)] = destination.steps() else {
            bail!(
                "cannot remove {destination}: name a destination, like file_sinks[0]; options are unset"
            );
        };
        let path = self.path(destination);
        self.text = self
            .text
            .remove(&path)
            .with_context(|| format!("cannot remove {destination}"))?;
        let list = &path[..path.len() - 1];
        if self.text.is_inline(list)
            && self
                .text
                .get(list)
                .is_some_and(|list| list.get(0).is_none())
        {
            self.text = self.text.remove(list)?;
        }
        self.remove_scaffold()
    }

    /// Makes the component and the enabled section, if the file lacks them.
    fn add_scaffold(&mut self) -> anyhow::Result<()> {
        if self.text.get(&self.component()).is_none() {
            let list = ["components".into()];
            let entries = [("kind", KIND.into())];
            self.text = match self.text.get(&list) {
                Some(Item::Value(_)) => self.text.push(&list, Value::from_iter(entries))?,
                _ => self
                    .text
                    .add_table(&list, &format!("[[components]] {SCAFFOLD}"), &entries)?,
            };
        }
        let section = self.section();
        if self.text.get(&section).is_none() {
            self.text = match self.text.is_inline(&section) {
                true => self
                    .text
                    .set(&self.path(&Field::new("enabled")), &true.into())?,
                false => self.text.add_table(
                    &section,
                    &format!("[{}] {SCAFFOLD}", dotted_key(&section)),
                    &[("enabled", true.into())],
                )?,
            };
        }
        Ok(())
    }

    fn remove_scaffold(&mut self) -> anyhow::Result<()> {
        for path in [self.section(), self.component()] {
            let table = self.text.get(&path).and_then(Item::as_table_like);
            let is_scaffold = self.text.is_inline(&path)
                || self
                    .text
                    .heading(&path)
                    .is_some_and(|heading| heading.ends_with(SCAFFOLD));
            let is_bare = table.is_some_and(|table| {
                table.iter().all(|(key, item)| {
                    key == "kind" || key == "enabled" && item.as_bool() == Some(true)
                })
            });
            if is_scaffold && is_bare {
                self.text = self.text.remove(&path)?;
            }
        }
        Ok(())
    }

    /// Where the observability component is, or would be added.
    fn component(&self) -> Vec<Step> {
        let components = self.text.get(&["components".into()]);
        if components.is_some_and(Item::is_table_like) {
            return vec!["components".into()];
        }
        let all = (0..).map_while(|index| components?.get(index));
        let others =
            all.take_while(|component| component.get("kind").and_then(Item::as_str) != Some(KIND));
        vec!["components".into(), Step::Index(others.count())]
    }

    fn section(&self) -> Vec<Step> {
        [
            self.component(),
            vec!["config".into(), "opentelemetry".into()],
        ]
        .concat()
    }

    fn path(&self, field: &Field) -> Vec<Step> {
        let (mut path, mut steps) = (self.section(), field.steps().to_vec());
        let says_endpoints = self
            .text
            .get(&path)
            .is_some_and(|section| section.get("endpoints").is_some());
        if steps[0] == Field::HOSTS.into() {
            path.pop();
        } else if steps[0] == List::Traces.name().into() && says_endpoints {
            steps[0] = "endpoints".into();
        }
        [path, steps].concat()
    }
}
