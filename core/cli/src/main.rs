use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(spansink_cli::main(std::env::args_os()))
}
