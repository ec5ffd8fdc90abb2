//! Checks names and types against the schema. Serde would stop at the first problem, and would
//! quote values, which may be credentials.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::report::{Report, nearest};
use super::schema::Entry;
use super::{OpenTelemetryConfig, OptionSet, TraceDestination};

/// Options of other file exporters, for what is not a goal here.
const NON_GOALS: [&str; 14] = [
    "rotation",
    "rotate",
    "max_file_size",
    "max_size",
    "max_bytes",
    "max_megabytes",
    "retention",
    "max_age",
    "max_days",
    "max_files",
    "max_backups",
    "backup_count",
    "compression",
    "group_by",
];

/// Reads one destination. Whatever is reported as wrong is left out of the result, or blank.
pub(super) fn destination(
    value: &Value,
    set: OptionSet,
    report: &mut Report,
) -> OpenTelemetryConfig {
    for key in value.as_object().into_iter().flat_map(Map::keys) {
        let is_key = |option: &&str| report.spelling.of(option) == *key;
        if let Some(option) = NON_GOALS.into_iter().find(is_key) {
            let message = "is unsupported: spansink does not rotate, limit, expire, compress or group its output";
            report.refuse(option, message);
        } else if let Some(option) = inapplicable_options(set).find(is_key)
            && !value[key].is_null()
        {
            report.inapplicable(option, set);
        }
    }
    let value = conform(value, set.schema(), report).unwrap_or_else(|| blank(set.schema()));
    match set {
        OptionSet::Endpoint => entry(value).into_config(TraceDestination::Otlp),
        _ => entry(value).into_config(TraceDestination::File),
    }
}

fn entry<Settings: DeserializeOwned>(value: Value) -> Entry<Settings> {
    serde_json::from_value(value).expect("the value conforms to the schema of this type")
}

/// The options that exist, but not in `set`.
pub(super) fn inapplicable_options(set: OptionSet) -> impl Iterator<Item = &'static str> {
    let all = [OptionSet::FileSink, OptionSet::Endpoint].map(OptionSet::schema);
    let names = all
        .into_iter()
        .flat_map(properties)
        .map(|(name, _)| &**name);
    names.filter(move |name| set.schema()["properties"].get(name).is_none())
}

/// `value` in TOML's spelling and without its faulty parts; `None` if it is wrong as a whole.
pub(super) fn conform(value: &Value, schema: &Value, report: &mut Report) -> Option<Value> {
    if let Some(choices) = schema["enum"].as_array() {
        return choice(value, choices, report);
    }
    let expected = match (schema["type"].as_str(), value) {
        (Some("string"), Value::String(_)) | (Some("boolean"), Value::Bool(_)) => {
            return Some(value.clone());
        }
        (Some("integer"), _) if value.as_u64().is_some_and(|n| usize::try_from(n).is_ok()) => {
            return Some(value.clone());
        }
        (Some("array"), Value::Array(items)) => {
            let item =
                |(index, item)| report.at(index, |report| member(item, &schema["items"], report));
            return Some(items.iter().enumerate().map(item).collect());
        }
        (Some("object"), Value::Object(table)) => {
            return Some(match &schema["additionalProperties"] {
                values @ Value::Object(_) => users_table(table, values, report),
                _ => option_table(table, schema, report),
            });
        }
        (Some("string"), _) => "a string",
        (Some("boolean"), _) => "true or false",
        (Some("integer"), _) => "a whole number above 0",
        (Some("array"), _) => "a list",
        _ => "a table of names and values",
    };
    report.add(format!("must be {expected}"));
    None
}

/// A value that cannot be left out, since its neighbours must keep their places.
fn member(value: &Value, schema: &Value, report: &mut Report) -> Value {
    conform(value, schema, report).unwrap_or_else(|| blank(schema))
}

fn choice(value: &Value, choices: &[Value], report: &mut Report) -> Option<Value> {
    if choices.contains(value) {
        return Some(value.clone());
    }
    let names = choices.iter().filter_map(Value::as_str);
    let suggestion = value.as_str().and_then(|word| nearest(word, names));
    let listed = Vec::from_iter(choices.iter().map(Value::to_string)).join(" or ");
    let given = value.as_str().map(|word| format!(", not {word:?}"));
    let message = format!("must be {listed}{}", given.unwrap_or_default());
    report.suggest(message, suggestion.map(|name| format!("{name:?}")));
    None
}

fn users_table(table: &Map<String, Value>, schema: &Value, report: &mut Report) -> Value {
    let entries = table.iter().map(|(key, value)| {
        let value = report.at(&**key, |report| {
            // TOML reads `a.b = "c"` as a table `a`.
            if value.is_object() && schema["type"] == "string" {
                report.add(r#"must be a string, not a table; put a key that has dots in quotes, as in "a.b""#);
                return blank(schema);
            }
            member(value, schema, report)
        });
        (key, value)
    });
    entries.collect()
}

/// A null counts as left out: it is how Python and JavaScript pass "unset".
fn option_table(table: &Map<String, Value>, schema: &Value, report: &mut Report) -> Value {
    let mut conformed = blank(schema);
    let mut known = Vec::new();
    for (option, option_schema) in properties(schema) {
        let key = report.spelling.of(option);
        match table.get(&key).filter(|value| !value.is_null()) {
            Some(value) => {
                if let Some(value) =
                    report.at(&*key, |report| conform(value, option_schema, report))
                {
                    conformed[option] = value;
                }
            }
            None if conformed.get(option).is_some() => report.refuse(option, "is required"),
            None => {}
        }
        known.push(key);
    }
    for (key, value) in table {
        if !known.contains(key) && !value.is_null() {
            let suggestion = nearest(key, &known).cloned();
            report.at(&**key, |report| {
                report.suggest("is not an option", suggestion)
            });
        }
    }
    conformed
}

/// The least that serde accepts for a string, or for a table whose required options are strings.
fn blank(schema: &Value) -> Value {
    if schema["type"] == "string" {
        return "".into();
    }
    let required = schema["required"].as_array().into_iter().flatten();
    required
        .filter_map(|name| Some((name.as_str()?, "")))
        .collect()
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}
