//! The lines that every language has to meet, for the Rust builders and for `plugins.toml`.
//!
//! Two need the command's crate and are tested there: `endpoints_and_file_sinks_get_the_same_spans`,
//! and the editor's `an_existing_configuration_round_trips_byte_for_byte`.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Debug;
use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use nix::sys::stat::{Mode, umask};
use serde_json::json;
use spansink::otlp::Span;
use spansink::{OpenTelemetryConfig, OtlpFileFormat, OtlpTransport, Sink};

use crate::decode;
use crate::support::*;

const CASE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../tests/relay/corpus/02-tool-calls"
);
/// Nothing can listen on port 0.
const NOWHERE: &str = "https://127.0.0.1:0";

macro_rules! on_both_surfaces {
    ($($test:ident,)*) => {
        mod rust {
            $(#[test] fn $test() { super::$test(super::Surface::Rust) })*
        }
        mod toml {
            $(#[test] fn $test() { super::$test(super::Surface::Toml) })*
        }
    };
}

on_both_surfaces! {
    projected_spans_are_written_in_both_formats,
    endpoint_only_options_are_refused_by_name,
    output_is_owner_only,
    output_is_confined,
    output_is_durable_once_flushed,
    two_sinks_on_one_path_are_rejected,
}

#[derive(Clone, Copy)]
enum Surface {
    Rust,
    Toml,
}

/// Its directory, name and format.
type FileSink<'a> = (&'a Path, &'a str, OtlpFileFormat);

impl Surface {
    fn open(self, sinks: &[FileSink]) -> spansink::Result<Sink> {
        self.open_with(sinks, |config| config, "")
    }

    /// Gives each sink further options, spelled once for each surface.
    fn open_with(
        self,
        sinks: &[FileSink],
        build: impl Fn(OpenTelemetryConfig) -> OpenTelemetryConfig,
        lines: &str,
    ) -> spansink::Result<Sink> {
        match self {
            Self::Rust => Sink::open(sinks.iter().map(|&(directory, name, format)| {
                build(config_in(directory, format).with_filename(name))
            })),
            Self::Toml => {
                let file = tempfile::NamedTempFile::new().unwrap();
                // Under an odd umask it would be unreadable.
                fs::set_permissions(&file, Permissions::from_mode(0o600)).unwrap();
                let text = String::from_iter(sinks.iter().map(|sink| entry(*sink) + lines));
                fs::write(&file, text).unwrap();
                Sink::from_plugins_toml(&file)
            }
        }
    }
}

fn entry((directory, name, format): FileSink) -> String {
    format!(
        "[[components.config.opentelemetry.file_sinks]]\n\
         output_directory = {directory:?}\nfilename = {name:?}\nformat = {}\n",
        json!(format)
    )
}

/// Relay writes a repeated attribute twice, and we write its later value.
fn by_id(spans: Vec<Span>) -> BTreeMap<Vec<u8>, impl PartialEq + Debug> {
    let entry = |span: Span| {
        let attributes = span
            .attributes
            .into_iter()
            .map(|pair| (pair.key, pair.value));
        let attributes = BTreeMap::from_iter(attributes);
        (
            span.span_id,
            (span.name, span.parent_span_id, span.status, attributes),
        )
    };
    spans.into_iter().map(entry).collect()
}

fn projected_spans_are_written_in_both_formats(surface: Surface) {
    let events = fs::read_to_string(format!("{CASE}/events.atof.jsonl")).unwrap();
    for convention in ["full", "gen_ai", "openinference"] {
        let folder = Folder::new();
        let sinks = FORMATS.map(|format| (folder.path(), format.extension(), format));
        let build = |config: OpenTelemetryConfig| {
            config.with_type(serde_json::from_value(json!(convention)).unwrap())
        };
        let sink = surface
            .open_with(&sinks, build, &format!("type = '{convention}'\n"))
            .unwrap();
        events.lines().for_each(|event| sink.emit(event).unwrap());
        sink.shutdown().unwrap();

        let relays = fs::read(format!("{CASE}/expected/{convention}.jsonl")).unwrap();
        let relays = spansink::otlp::into_spans(spansink::decode_request(&relays).unwrap());
        let expected = by_id(relays.map(|(_, span)| span).collect());
        assert!(!expected.is_empty());
        for (path, format) in sink.paths().iter().zip(FORMATS) {
            assert_eq!(by_id(decode::spans(path, format)), expected);
        }
    }
}

#[test]
fn an_existing_configuration_opens_and_stays_byte_for_byte() {
    let folder = Folder::new();
    let alone = entry((folder.path(), "a", PROTO)) + "type = 'full'\nmode = 'overwrite'\n";
    let within_relays = format!(
        "version = 1\n[[components]]\nkind = 'observability'\n\
         [components.config.atof]\nenabled = true\n\
         [components.config.opentelemetry]\nenabled = true\n\
         {alone}[[components]]\nkind = 'adaptive'\n"
    );
    let from_windows = format!("\u{feff}\n\n{}", alone.replace('\n', "\r\n"));
    for text in [alone, within_relays, from_windows] {
        fs::write(folder.out(), &text).unwrap();
        let paths = Sink::from_plugins_toml(folder.out()).unwrap().paths();
        assert_eq!(paths, [folder.path().join("a")]);
        assert_eq!(fs::read_to_string(folder.out()).unwrap(), text);
    }
}

fn endpoint_only_options_are_refused_by_name(surface: Surface) {
    let folder = Folder::new();
    let build = |config: OpenTelemetryConfig| {
        config
            .with_transport(OtlpTransport::HttpBinary)
            .with_header("a", "1")
            .with_header("b", "2")
            .with_endpoint(NOWHERE)
    };
    let lines = format!("transport = 'http_binary'\nheaders.a = '1'\nendpoint = '{NOWHERE}'\n");
    let opened = surface.open_with(&[(&folder.out(), "out", JSON)], build, &lines);
    let error = opened.unwrap_err().to_string();
    match surface {
        Surface::Rust => assert_eq!(
            error,
            "endpoint, headers, transport do not apply to a file sink destination"
        ),
        Surface::Toml => {
            for (line, option) in [(5, "transport"), (6, "headers"), (7, "endpoint")] {
                let problem = format!(":{line}: file_sinks[0].{option} does not apply");
                assert!(error.contains(&problem), "{error}");
            }
        }
    }
    assert!(!folder.out().exists());
}

fn output_is_owner_only(surface: Surface) {
    let masks = [0o000, 0o022, 0o777];
    let (folder, _) = isolated(&[], |directory| {
        for mask in masks {
            let directory = directory.join(format!("{mask}/level"));
            umask(Mode::from_bits_truncate(mask));
            surface.open(&[(&directory, "out", JSON)]).unwrap();
        }
    });
    for mask in masks {
        let out = folder.path().join(format!("{mask}/level/out"));
        let modes = Vec::from_iter(out.ancestors().take(3).map(mode));
        assert_eq!(modes, [0o600, 0o700, 0o700]);
    }
}

fn output_is_confined(surface: Surface) {
    let folder = Folder::new();
    let directory = folder.path().join("traces");
    fs::create_dir(&directory).unwrap();
    fs::write(folder.out(), "").unwrap();
    symlink(folder.out(), directory.join("link")).unwrap();
    for (name, why) in [
        ("link", "it is a symlink"),
        ("../out", "filename must be a plain file name"),
        (
            folder.out().to_str().unwrap(),
            "filename must be a plain file name",
        ),
    ] {
        let error = surface.open(&[(&directory, name, JSON)]).unwrap_err();
        assert!(error.to_string().contains(why), "{error}");
    }
}

/// Power cuts, which no process can stage, are modelled in `src/file/fault_tests.rs`.
fn output_is_durable_once_flushed(surface: Surface) {
    if let Some(directory) = child_directory() {
        let run = std::env::var("RUN").unwrap();
        let sink = surface
            .open(&[(&directory, "out", JSON), (&directory, "proto", PROTO)])
            .unwrap();
        for batch in 0.. {
            (0..20).for_each(|index| {
                push(&sink, span_of_size(format!("{run} {batch} {index}"), 8000))
            });
            sink.flush().unwrap();
            println!("flushed {run} {batch}");
        }
    }
    let (folder, mut random, mut acknowledged) =
        (Folder::new(), fastrand::Rng::with_seed(9), Vec::new());
    for run in 0..12 {
        let mut child = child(folder.path())
            .env("RUN", run.to_string())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .map(Result::unwrap);
        let mut batches = lines.filter_map(|line| Some(line.split_once("flushed ")?.1.to_owned()));
        acknowledged.push(batches.next().unwrap());
        thread::sleep(Duration::from_micros(random.u64(..8000)));
        child.kill().unwrap();
        child.wait().unwrap();
        acknowledged.extend(batches);
    }
    for (name, format) in [("out", JSON), ("proto", PROTO)] {
        Sink::open([folder.config(format).with_filename(name)]).unwrap();
        let names = decode::names(&folder.path().join(name), format);
        let distinct: HashSet<_> = names.iter().cloned().collect();
        assert_eq!(distinct.len(), names.len());
        assert!(
            acknowledged
                .iter()
                .all(|batch| (0..20).all(|index| distinct.contains(&format!("{batch} {index}"))))
        );
    }
}

fn two_sinks_on_one_path_are_rejected(surface: Surface) {
    let (folder, link) = (Folder::new(), Folder::new());
    symlink(folder.path(), link.out()).unwrap();
    fs::write(folder.out(), "kept").unwrap();
    let sinks = [(folder.path(), "out", JSON), (&link.out(), "out", PROTO)];
    let opened = surface.open_with(
        &sinks,
        |config| config.with_append(false),
        "mode = 'overwrite'\n",
    );
    let both = match surface {
        Surface::Rust => "destination 0 and destination 1 both write to",
        Surface::Toml => "file_sinks[0] and file_sinks[1] both write to",
    };
    assert!(opened.unwrap_err().to_string().starts_with(both));
    assert_eq!(fs::read_to_string(folder.out()).unwrap(), "kept");
}
