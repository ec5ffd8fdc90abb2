//! Options as JSON, which is how the bindings hand them over.

use serde_json::Value;

use super::report::Report;
use super::{
    MAX_CONFIG_BYTES, OpenTelemetryConfig, OptionSet, OtlpFileSinkSettings, Spelling,
    TraceDestination, rules, shape,
};
use crate::{Error, ErrorKind, Result};

impl OpenTelemetryConfig {
    /// Reads and validates one object of options, or an array of them. A null counts as left out.
    ///
    /// An object is an endpoint if it has an endpoint's option and no `output_directory`, and
    /// otherwise a file sink.
    pub fn from_json(text: &str, spelling: Spelling) -> Result<Vec<Self>> {
        let values = match parse(text)? {
            Value::Array(values) => values,
            value => vec![value],
        };
        if values.is_empty() {
            return Err(Error::new(ErrorKind::Config, "no destination was given"));
        }
        let configs = values.iter().enumerate().map(|(index, value)| {
            read(value, spelling, set_of(value, spelling)).map_err(|error| match values.len() {
                1 => error,
                _ => error.at(format_args!("destination {index}")),
            })
        });
        configs.collect()
    }

    /// Reads and validates one object of options. Any outside `set` is refused by name.
    pub fn from_json_as(text: &str, spelling: Spelling, set: OptionSet) -> Result<Self> {
        read(&parse(text)?, spelling, set)
    }
}

impl OtlpFileSinkSettings {
    /// Reads and validates one object of file settings. Any other option is refused by name.
    pub fn from_json(text: &str, spelling: Spelling) -> Result<Self> {
        let config = OpenTelemetryConfig::from_json_as(text, spelling, OptionSet::FileSettings)?;
        match config.destination {
            TraceDestination::File(settings) => Ok(settings),
            TraceDestination::Otlp(_) => unreachable!("file settings describe a file"),
        }
    }
}

fn parse(text: &str) -> Result<Value> {
    let refuse = |message| Error::new(ErrorKind::Config, message);
    if text.len() > MAX_CONFIG_BYTES {
        return Err(refuse(
            "the configuration is larger than the limit of 1 MiB".into(),
        ));
    }
    serde_json::from_str(text).map_err(|error| refuse(format!("the options are not JSON: {error}")))
}

fn set_of(value: &Value, spelling: Spelling) -> OptionSet {
    let has = |option| !value[spelling.of(option)].is_null();
    if !has("output_directory") && shape::inapplicable_options(OptionSet::FileSink).any(has) {
        OptionSet::Endpoint
    } else {
        OptionSet::FileSink
    }
}

fn read(value: &Value, spelling: Spelling, set: OptionSet) -> Result<OpenTelemetryConfig> {
    if !value.is_object() {
        return Err(Error::new(
            ErrorKind::Config,
            "a destination must be an object of options",
        ));
    }
    let mut report = Report::new(spelling);
    let config = shape::destination(value, set, &mut report);
    rules::check(&config, &mut report);
    report.into_result().map(|()| config)
}
