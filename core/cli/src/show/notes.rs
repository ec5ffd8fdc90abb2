//! What is said of a span besides its name and time.

use anstyle::Style;
use indicatif::HumanCount;
use spansink::otlp::KeyValue;
use spansink::read::{ReadSpan, Usage, distinct, hex, json_text};

use super::measure::duration;
use crate::terminal::{BAD, DOUBTFUL, count};

pub const FAINT: Style = Style::new().dimmed();

pub fn notes(read: &ReadSpan) -> impl Iterator<Item = (Style, String)> {
    let notes = [
        (
            DOUBTFUL,
            read.is_unfinished().then(|| "unfinished".to_owned()),
        ),
        (BAD, read.error().map(|cause| format!("✗ {cause}"))),
        (FAINT, tokens(read.usage())),
    ];
    notes
        .into_iter()
        .filter_map(|(style, note)| Some((style, note?)))
}

pub fn tokens(usage: Usage) -> Option<String> {
    match (usage.input_tokens, usage.output_tokens, usage.total_tokens) {
        (_, _, 0) => None,
        (0, 0, total) => Some(count(total, "token")),
        (input, output, _) => Some(format!(
            "{} → {} tokens",
            HumanCount(input),
            HumanCount(output)
        )),
    }
}

pub fn details(read: &ReadSpan) -> Vec<String> {
    let span = &read.span;
    let mut lines = vec![format!("span {}, {}", hex(&span.span_id), read.kind())];
    lines.extend(attribute_lines(&span.attributes, ""));
    for event in &span.events {
        let offset = duration(
            event
                .time_unix_nano
                .saturating_sub(span.start_time_unix_nano),
        );
        lines.push(format!("event {} after {offset}", event.name));
        lines.extend(attribute_lines(&event.attributes, "  "));
    }
    for link in &span.links {
        lines.push(format!(
            "link to span {} of trace {}",
            hex(&link.span_id),
            hex(&link.trace_id)
        ));
        lines.extend(attribute_lines(&link.attributes, "  "));
    }
    lines
}

fn attribute_lines(attributes: &[KeyValue], indent: &str) -> impl Iterator<Item = String> {
    distinct(attributes).map(move |attribute| {
        let value = attribute
            .value
            .as_ref()
            .map_or_else(|| "null".into(), json_text);
        format!("{indent}{} = {value}", attribute.key)
    })
}
