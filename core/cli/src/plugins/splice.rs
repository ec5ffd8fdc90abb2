//! Edits TOML text in place. `toml_edit` finds the bytes; its printer is not used on the document,
//! because it rewrites line ends and regroups dotted keys.

use std::ops::Range;

use anyhow::{Context, anyhow, bail};
use toml_edit::{Document, Item, Key, Table, Value};

use super::field::Step;
use super::lines::Lines;

type Span = Range<usize>;

/// Each edit gives a new text, so one that fails has changed nothing.
pub struct Text(Document<String>);

impl Text {
    pub fn parse(text: String) -> anyhow::Result<Self> {
        // The whole error would quote its line, which may hold a credential.
        Document::parse(text)
            .map(Self)
            .map_err(|error| anyhow!("invalid TOML: {}", error.message()))
    }

    pub fn as_str(&self) -> &str {
        self.0.raw()
    }

    pub fn get(&self, path: &[Step]) -> Option<&Item> {
        path.iter()
            .try_fold(self.0.as_item(), |item, step| match step {
                Step::Key(key) => item.get(key),
                Step::Index(index) => item.get(index),
            })
    }

    /// The heading of the table at `path` with its comment, if it has a heading.
    pub fn heading(&self, path: &[Step]) -> Option<&str> {
        let start = own_lines(self.get(path)?.as_table()?)?.start;
        Some(&self.as_str()[start..self.lines().end(start)])
    }

    /// Whether what is at `path`, or would be added there, lies within braces or brackets.
    pub fn is_inline(&self, path: &[Step]) -> bool {
        self.owner(&path[..path.len() - 1]).1.is_value()
    }

    pub fn set(&self, path: &[Step], value: &Value) -> anyhow::Result<Self> {
        match self.get(path) {
            // The same text keeps its quotes.
            Some(old) if old.is_str() && old.as_str() == value.as_str() => self.replace(0..0, ""),
            Some(item @ Item::Value(old)) if !is_dotted(item) => {
                self.replace(span(old), &value.to_string())
            }
            Some(_) => self.remove(path)?.insert(path, value),
            None => self.insert(path, value),
        }
    }

    /// Adds `value` to the end of the inline array at `path`, or makes one.
    pub fn push(&self, path: &[Step], value: Value) -> anyhow::Result<Self> {
        match self.get(path).and_then(Item::as_value) {
            Some(whole @ Value::Array(items)) => {
                self.extend_inline(whole, items.iter(), &value.to_string())
            }
            _ => self.set(path, &Value::from_iter([value])),
        }
    }

    /// Adds a blank line, a heading and `entries` after all that lies under `path`, or else under
    /// the nearest table around it.
    pub fn add_table(
        &self,
        path: &[Step],
        heading: &str,
        entries: &[(&str, Value)],
    ) -> anyhow::Result<Self> {
        let (lines, length) = (self.lines(), self.as_str().len());
        let newline = lines.newline();
        let entries = entries
            .iter()
            .map(|(key, value)| format!("{newline}{key} = {value}"));
        let block = heading.to_owned() + &String::from_iter(entries);
        let end = match self.owner(path) {
            _ if length == 0 => return self.replace(0..0, &format!("{block}{newline}")),
            (0, _) => lines.before_newline(length),
            (_, item) => {
                let last = parts(item).iter().map(|part| part.end).max();
                lines.past_comments(lines.end(last.unwrap_or(length)))
            }
        };
        self.replace(end..end, &format!("{newline}{newline}{block}"))
    }

    pub fn remove(&self, path: &[Step]) -> anyhow::Result<Self> {
        let item = self.get(path).context("there is no such entry")?;
        let mut parts = parts(item);
        if let Some(Step::Key(key)) = path.last()
            && item.is_value()
            && !is_dotted(item)
        {
            let table = self
                .get(&path[..path.len() - 1])
                .and_then(Item::as_table_like);
            parts = vec![entry_span(
                table.and_then(|table| table.key(key)),
                parts[0].clone(),
            )];
        }
        // From the last part back, so that the others stay where they are.
        parts.sort_by_key(|part| part.start);
        let mut text = self.as_str().to_owned();
        for part in parts.into_iter().rev() {
            let range = match (self.is_inline(path), path.last()) {
                (false, _) => Lines(&text).whole(part),
                (true, Some(Step::Index(_))) => Lines(&text).with_comma(part),
                (true, _) => Lines(&text).with_comma(Lines(&text).key_start(part.start)..part.end),
            };
            text.replace_range(range, "");
        }
        Self::parse(text)
    }

    fn insert(&self, path: &[Step], value: &Value) -> anyhow::Result<Self> {
        let (depth, owner) = self.owner(path);
        if path[depth..]
            .iter()
            .any(|step| matches!(step, Step::Index(_)))
        {
            bail!("there is no such entry");
        }
        let entry = format!("{} = {value}", dotted_key(&path[depth..]));
        let (lines, newline) = (self.lines(), self.lines().newline());
        match owner {
            Item::Value(whole @ Value::InlineTable(table)) => self.extend_inline(
                whole,
                table.get_values().into_iter().map(|(_, value)| value),
                &entry,
            ),
            Item::Table(table) => {
                let Some(own) = own_lines(table) else {
                    let start = lines.start(
                        parts(owner)
                            .iter()
                            .map(|part| part.start)
                            .min()
                            .unwrap_or(0),
                    );
                    let heading = dotted_key(&path[..depth]);
                    return self.replace(
                        start..start,
                        &format!("[{heading}]{newline}{entry}{newline}{newline}"),
                    );
                };
                let last_entry = table
                    .get_values()
                    .into_iter()
                    .map(|(_, value)| span(value).start)
                    .max();
                let (indent, end) = (
                    lines.indent(last_entry.unwrap_or(own.start)),
                    lines.end(own.end),
                );
                self.replace(end..end, &format!("{newline}{indent}{entry}"))
            }
            _ => bail!("it would lie in something that is not a table"),
        }
    }

    fn extend_inline<'a>(
        &self,
        whole: &Value,
        members: impl Iterator<Item = &'a Value>,
        new: &str,
    ) -> anyhow::Result<Self> {
        let (at, comma) = match members.map(|member| span(member).end).max() {
            Some(end) => (end, ", "),
            None => (span(whole).start + 1, ""),
        };
        self.replace(at..at, &format!("{comma}{new}"))
    }

    /// The innermost item along `path` that exists and is more than a dotted key, with its depth.
    fn owner(&self, path: &[Step]) -> (usize, &Item) {
        let items = (0..=path.len()).filter_map(|depth| Some((depth, self.get(&path[..depth])?)));
        items
            .rev()
            .find(|(_, item)| !is_dotted(item))
            .unwrap_or((0, self.0.as_item()))
    }

    fn replace(&self, range: Span, new: &str) -> anyhow::Result<Self> {
        let mut text = self.as_str().to_owned();
        text.replace_range(range, new);
        Self::parse(text)
    }

    fn lines(&self) -> Lines<'_> {
        Lines(self.as_str())
    }
}

/// The keys of `path` as TOML writes them. Positions in arrays of tables are implied there.
pub fn dotted_key(path: &[Step]) -> String {
    let keys = path.iter().filter_map(|step| match step {
        Step::Key(key) => Some(Key::new(key).to_string()),
        Step::Index(_) => None,
    });
    Vec::from_iter(keys).join(".")
}

/// The stretches of text that make up `item`. A table's may lie apart.
fn parts(item: &Item) -> Vec<Span> {
    let entries = |values: Vec<(Vec<&Key>, &Value)>| {
        Vec::from_iter(
            values
                .into_iter()
                .map(|(keys, value)| entry_span(keys.last().copied(), span(value))),
        )
    };
    match item {
        Item::Value(Value::InlineTable(table)) if table.is_dotted() => entries(table.get_values()),
        Item::Value(value) => vec![span(value)],
        Item::Table(table) if table.is_dotted() => {
            [entries(table.get_values()), headed_parts(table)].concat()
        }
        Item::Table(table) => headed_parts(table),
        Item::ArrayOfTables(tables) => tables.iter().flat_map(headed_parts).collect(),
        Item::None => Vec::new(),
    }
}

fn headed_parts(table: &Table) -> Vec<Span> {
    let inner = table.iter().flat_map(|(_, item)| match item {
        Item::Table(table) => headed_parts(table),
        Item::ArrayOfTables(_) => parts(item),
        _ => Vec::new(),
    });
    own_lines(table).into_iter().chain(inner).collect()
}

/// From a table's heading to its last value; `None` if it has no heading of its own.
fn own_lines(table: &Table) -> Option<Span> {
    let heading = table
        .span()
        .filter(|_| !table.is_implicit() && !table.is_dotted())?;
    let last_value = table
        .get_values()
        .into_iter()
        .map(|(_, value)| span(value).end)
        .max();
    Some(heading.start..last_value.unwrap_or(heading.end))
}

fn entry_span(key: Option<&Key>, value: Span) -> Span {
    key.and_then(Key::span).map_or(value.start, |key| key.start)..value.end
}

fn span(value: &Value) -> Span {
    value.span().expect("a parsed value has a span")
}

fn is_dotted(item: &Item) -> bool {
    item.as_table_like().is_some_and(|table| table.is_dotted())
}
