//! TOML text as plain values, and the way back from a value to its line.

use serde_json::Value;
use toml_edit::{Document, Item, TableLike};

use super::report::Step;

pub(super) struct Source<'text> {
    document: Document<&'text str>,
    lines: Lines,
}

impl<'text> Source<'text> {
    /// Fails with a line and a message. The line is not quoted: it may hold a credential.
    pub fn parse(text: &'text str) -> Result<Self, (usize, String)> {
        let lines = Lines(text.match_indices('\n').map(|(offset, _)| offset).collect());
        match Document::parse(text) {
            Ok(document) => Ok(Self { document, lines }),
            Err(error) => {
                let offset = error.span().map_or(0, |span| span.start);
                Err((lines.at(offset), error.message().replace('\n', "; ")))
            }
        }
    }

    pub fn to_value(&self) -> Value {
        from_table(self.document.as_table())
    }

    /// The line of the value at `path`, or of the nearest table around it if it is missing.
    pub fn line(&self, path: &[Step]) -> usize {
        let mut item = self.document.as_item();
        let mut offset = 0;
        for step in path {
            let (key, next) = match step {
                Step::Index(index) => (None, item.get(index)),
                Step::Key(key) => (
                    item.as_table_like().and_then(|table| table.key(key)),
                    item.get(key),
                ),
            };
            let Some(next) = next else { break };
            let span = next.span().or_else(|| key?.span());
            offset = span.map_or(offset, |span| span.start);
            item = next;
        }
        self.lines.at(offset)
    }
}

/// The offsets at which lines end.
struct Lines(Vec<usize>);

impl Lines {
    fn at(&self, offset: usize) -> usize {
        self.0.partition_point(|end| *end < offset) + 1
    }
}

fn from_table(table: &dyn TableLike) -> Value {
    let entries = table.iter().map(|(key, item)| {
        let value = match item {
            Item::None => Value::Null,
            Item::Value(value) => from_value(value),
            Item::Table(table) => from_table(table),
            Item::ArrayOfTables(tables) => tables.iter().map(|table| from_table(table)).collect(),
        };
        (key, value)
    });
    entries.collect()
}

fn from_value(value: &toml_edit::Value) -> Value {
    use toml_edit::Value as Toml;
    match value {
        Toml::String(text) => text.value().as_str().into(),
        Toml::Integer(number) => (*number.value()).into(),
        Toml::Boolean(flag) => (*flag.value()).into(),
        Toml::Array(items) => items.iter().map(from_value).collect(),
        Toml::InlineTable(table) => from_table(table),
        // No option takes either, and JSON has no dates or NaN: any fraction is refused alike.
        Toml::Float(_) | Toml::Datetime(_) => 0.5.into(),
    }
}
