//! The ways to open a sink.

use std::ffi::c_char;

use serde_json::{Map, Value};
use spansink::{Error, ErrorKind, OpenTelemetryConfig, OptionSet, Sink, Spelling};

use crate::error::{Failure, Outcome, guard, spansink_error};
use crate::pointer::{give, optional_text, output, text};
use crate::sink::spansink_sink;

/// How a file's records are laid out.
#[repr(C)]
#[expect(dead_code, reason = "only the header uses it")]
pub enum spansink_format {
    /// One OTLP/JSON request per line.
    SPANSINK_FORMAT_JSON_LINES = 0,
    /// Protobuf requests, each after its big-endian 32-bit length.
    SPANSINK_FORMAT_PROTO = 1,
}

/// What becomes of an existing file.
#[repr(C)]
#[expect(dead_code, reason = "only the header uses it")]
pub enum spansink_mode {
    SPANSINK_MODE_APPEND = 0,
    SPANSINK_MODE_OVERWRITE = 1,
}

/// Opens one file under `output_directory`. A NULL `filename` picks a new, unique one.
///
/// `format` is a spansink_format and `mode` a spansink_mode. `options_json` is NULL, or an object
/// of projection, resource and batch options; one that only endpoints take is refused by name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_open_file(
    output_directory: *const c_char,
    filename: *const c_char,
    format: u32,
    mode: u32,
    options_json: *const c_char,
    sink: *mut *mut spansink_sink,
) -> *mut spansink_error {
    // SAFETY: the header's rules for pointers.
    unsafe {
        open_into(sink, || {
            let directory = text(output_directory, "output_directory")?;
            let settings = [
                ("output_directory", directory.into()),
                ("filename", optional_text(filename, "filename")?.into()),
                ("format", choice(format, "format", ["json_lines", "proto"])?),
                ("mode", choice(mode, "mode", ["append", "overwrite"])?),
            ];
            let options = optional_text(options_json, "options_json")?;
            Ok(Sink::open([file_sink(settings, options.unwrap_or("{}"))?])?)
        })
    }
}

/// Opens files and endpoints from one JSON object of options, or an array of them. The names are
/// those of `plugins.toml`. If one destination fails, no existing file has changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_open(
    config_json: *const c_char,
    sink: *mut *mut spansink_sink,
) -> *mut spansink_error {
    // SAFETY: the header's rules for pointers.
    unsafe { open_spelled(config_json, Spelling::SnakeCase, sink) }
}

/// spansink_open for the Go binding: options are named as the fields of its `Config`.
///
/// cbindgen:ignore
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_open_for_go(
    config_json: *const c_char,
    sink: *mut *mut spansink_sink,
) -> *mut spansink_error {
    // SAFETY: the header's rules for pointers.
    unsafe { open_spelled(config_json, Spelling::GoField, sink) }
}

/// Opens the file sinks and trace endpoints of a NeMo Relay `plugins.toml`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_open_plugins_toml(
    path: *const c_char,
    sink: *mut *mut spansink_sink,
) -> *mut spansink_error {
    // SAFETY: the header's rules for pointers.
    unsafe { open_into(sink, || Ok(Sink::from_plugins_toml(text(path, "path")?)?)) }
}

unsafe fn open_spelled(
    config_json: *const c_char,
    spelling: Spelling,
    sink: *mut *mut spansink_sink,
) -> *mut spansink_error {
    // SAFETY: the header's rules for pointers.
    unsafe {
        open_into(sink, || {
            let config = text(config_json, "config_json")?;
            let configs = OpenTelemetryConfig::from_json(config, spelling)?;
            Ok(Sink::open(configs)?)
        })
    }
}

unsafe fn open_into(
    sink: *mut *mut spansink_sink,
    open: impl FnOnce() -> Outcome<Sink>,
) -> *mut spansink_error {
    guard(|| {
        // Checked first, since opening may empty a file.
        // SAFETY: the header's rules for pointers.
        let sink = unsafe { output(sink, "sink") }?;
        sink.write(give(spansink_sink(open()?)));
        Ok(())
    })
}

/// C can pass any number for an enum, so it arrives as one.
fn choice(number: u32, name: &str, choices: [&str; 2]) -> Outcome<Value> {
    let unknown = || Failure::argument(name, &format!("is {number}, which is no spansink_{name}"));
    Ok((*choices.get(number as usize).ok_or_else(unknown)?).into())
}

fn file_sink(settings: [(&str, Value); 4], options: &str) -> Result<OpenTelemetryConfig, Error> {
    let refuse = |message| Error::new(ErrorKind::Config, message).at("options_json");
    let mut options: Map<_, _> = match serde_json::from_str(options) {
        Ok(Value::Object(options)) => options,
        // Serde's own message would quote the value, which may be a credential.
        Ok(_) => return Err(refuse("must be an object of options".into())),
        Err(cause) => return Err(refuse(format!("not JSON: {cause}"))),
    };
    for (name, value) in settings {
        if options.insert(name.into(), value).is_some() {
            return Err(refuse(format!("{name} is an argument of its own")));
        }
    }
    let options = Value::Object(options).to_string();
    OpenTelemetryConfig::from_json_as(&options, Spelling::SnakeCase, OptionSet::FileSink)
}
