//! The `spansink` command, as a library so that the Python package can ship it too.

use std::ffi::OsString;

use clap::Parser;

/// Keeps OpenTelemetry traces on local disk as standard OTLP.
#[derive(Parser)]
#[command(name = "spansink", version, arg_required_else_help = true)]
struct Arguments {}

/// Runs the command line and returns its exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    match Arguments::try_parse_from(arguments) {
        Ok(Arguments {}) => 0,
        Err(error) => {
            let _ = error.print();
            if error.use_stderr() { 2 } else { 0 }
        }
    }
}
