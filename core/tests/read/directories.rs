//! Which files a directory stands for.

use std::fs;

use spansink::read::{ProblemKind, Reader, Run};
use spansink::{OpenTelemetryConfig, OtlpFileFormat, Sink, read};
use tempfile::TempDir;

use super::{kinds, line, names, record};

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

#[test]
fn trace_files_are_found_by_content_at_any_depth_in_name_order() {
    let folder = folder(&[
        ("c/deeper.log", line(3).as_bytes()),
        ("b.otlp.pb", &record(OtlpFileFormat::Proto, 2)),
        ("a.jsonl", line(1).as_bytes()),
        ("empty.jsonl", b""),
        (".hidden/a.jsonl", line(9).as_bytes()),
        (".spansink-12-345", line(9).as_bytes()),
        ("results.json", br#"{"score":1}"#),
    ]);
    let run = read(folder.path()).unwrap();
    assert_eq!((names(&run), kinds(&run)), (vec!["1", "2", "3"], vec![]));
    assert_eq!(run.skipped_files, [folder.path().join("results.json")]);
}

#[test]
fn other_files_of_a_run_are_not_taken_for_damaged_traces() {
    let others: [&[u8]; 5] = [
        b"\n\x1B[32mpassed\x1B[0m\n",
        b"\0\0\0\0\x7Fdata",
        b"\x89PNG\r\n\x1A\n",
        b"{\"score\":",
        b"",
    ];
    for other in others {
        let run =
            read(folder(&[("a.jsonl", line(1).as_bytes()), ("output", other)]).path()).unwrap();
        assert_eq!(
            (kinds(&run), run.skipped_files.len()),
            (vec![], 1),
            "{other:?}"
        );
    }
}

#[test]
fn a_file_named_like_a_trace_is_never_skipped() {
    for name in ["old.jsonl.gz", "OLD.JSONL", "old.json.gz"] {
        let folder = folder(&[("a.jsonl", line(1).as_bytes()), (name, b"\x1F\x8B\x08")]);
        let error = read(folder.path()).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains("gzip"), "{error}");
    }
}

#[test]
fn a_directory_without_trace_files_is_an_error() {
    for folder in [folder(&[]), folder(&[("notes.txt", b"hello")])] {
        assert!(
            read(folder.path())
                .unwrap_err()
                .to_string()
                .contains("no trace files")
        );
    }
}

#[test]
fn a_file_reached_by_several_paths_is_read_once() {
    let folder = folder(&[("a.jsonl", line(1).as_bytes())]);
    std::os::unix::fs::symlink("a.jsonl", folder.path().join("latest.jsonl")).unwrap();
    std::os::unix::fs::symlink(".", folder.path().join("loop")).unwrap();
    let reader = Reader::open([folder.path(), &folder.path().join("a.jsonl")]).unwrap();
    assert_eq!(names(&Run::collect(reader).unwrap()), ["1"]);
}

#[test]
fn a_tail_that_a_later_writer_repaired_is_still_a_problem() {
    let folder = folder(&[("a.jsonl", [&line(1), &line(2)[..50]].concat().as_bytes())]);
    Sink::open([OpenTelemetryConfig::file_sink(folder.path()).with_filename("a.jsonl")])
        .unwrap()
        .shutdown()
        .unwrap();
    let run = read(folder.path()).unwrap();
    assert_eq!(
        (names(&run), kinds(&run)),
        (vec!["1"], vec![ProblemKind::TornTail])
    );
    assert!(run.problems[0].to_string().contains("a.jsonl.torn-"));
}

#[test]
fn hidden_traces_are_read_and_recorded_events_are_listed_as_skipped() {
    let folder = folder(&[
        (".run.jsonl", line(1).as_bytes()),
        (".run.jsonl.swp", line(1).as_bytes()),
        ("._run.jsonl", b"\0\x05\x16\x07"),
        ("events.atof.jsonl", br#"{"atof_version":"0.1"}"#),
    ]);
    let run = read(folder.path()).unwrap();
    assert_eq!((names(&run), kinds(&run)), (vec!["1"], vec![]));
    let skipped = folder.path().join("events.atof.jsonl");
    assert_eq!(run.skipped_files, [skipped]);
}
