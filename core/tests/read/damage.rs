//! Torn and damaged files.

use std::io::{self, Read};

use spansink::OtlpFileFormat::{JsonLines, Proto};
use spansink::read::ProblemKind::{DamagedRecord, TornTail};
use spansink::read::{Reader, Run};
use spansink::{OpenTelemetryConfig, Sink};

use super::{FORMATS, encode, frame, kinds, line, names, read, record, request, span, text, with};

#[test]
fn a_file_cut_at_any_byte_gives_its_whole_records_and_a_torn_tail() {
    for format in FORMATS {
        let odd = |number| {
            with(
                span(number, 0),
                &[
                    ("text", text("é😀\u{1}\"")),
                    ("flag", spansink::otlp::Value::BoolValue(true)),
                ],
            )
        };
        let records = [1, 2].map(|number| encode(format, request([odd(number)])));
        let (bytes, first) = (records.concat(), records[0].len());
        // A last line that lacks only its line break is whole.
        let slack = usize::from(format == JsonLines);
        for cut in 1..=bytes.len() {
            let run = read(&bytes[..cut]);
            let whole = usize::from(cut + slack >= first) + usize::from(cut + slack >= bytes.len());
            let is_clean = [first, bytes.len()]
                .iter()
                .any(|end| (end - slack..=*end).contains(&cut));
            assert_eq!(
                (run.spans.len(), kinds(&run)),
                (whole, if is_clean { vec![] } else { vec![TornTail] }),
                "{format:?} {cut}"
            );
            assert!(
                run.problems
                    .iter()
                    .all(|problem| problem.place.offset == (whole * first) as u64)
            );
        }
    }
}

#[test]
fn a_line_cut_at_any_byte_costs_no_other_line() {
    let cut_line = line(2);
    for cut in 1..cut_line.len() - 1 {
        for separator in ["\n", ""] {
            let run = read([&line(1), &cut_line[..cut], separator, &line(3), &line(4)].concat());
            assert_eq!(
                (names(&run), kinds(&run)),
                (vec!["1", "3", "4"], vec![DamagedRecord]),
                "{cut}"
            );
            assert_eq!(run.problems[0].place.line, Some(2));
        }
    }
}

#[test]
fn no_changed_byte_loses_a_span_in_silence() {
    for format in FORMATS {
        let bytes = [1, 2, 3].map(|number| record(format, number)).concat();
        for (at, mask) in (0..bytes.len()).flat_map(|at| [0x01, 0x20, 0xFF].map(|mask| (at, mask)))
        {
            let mut changed = bytes.clone();
            changed[at] ^= mask;
            // A changed name or tag of a list makes it an unknown member, which OTLP says to ignore.
            let renames_a_list = |run: &Run| run.records == 3;
            if let Ok(run) = super::try_read(changed) {
                assert!(
                    run.spans.len() == 3 || !run.complete() || renames_a_list(&run),
                    "{format:?} {at} {mask}"
                );
            }
        }
    }
}

#[test]
fn other_output_between_lines_is_damage_even_at_the_start() {
    let run = read(
        [
            "[INFO] starting\n",
            &line(1),
            "{\"level\":\"info\"}\n",
            &line(2),
        ]
        .concat(),
    );
    assert_eq!(names(&run), ["1", "2"]);
    assert_eq!(
        Vec::from_iter(run.problems.iter().map(|problem| problem.place.line)),
        [Some(1), Some(3)]
    );
}

#[test]
fn a_torn_array_gives_its_whole_items() {
    let array = format!("[{},{}]", line(1).trim(), line(2).trim());
    for (cut, wanted) in [(1, vec!["1", "2"]), (9, vec!["1"])] {
        let run = read(&array[..array.len() - cut]);
        assert_eq!((names(&run), kinds(&run)), (wanted, vec![TornTail]));
    }
}

#[test]
fn zeros_after_a_power_cut_are_a_torn_tail() {
    for format in FORMATS {
        for zeros in [4, 4096] {
            let run = read([record(format, 1), vec![0; zeros]].concat());
            assert_eq!(
                (names(&run), kinds(&run)),
                (vec!["1"], vec![TornTail]),
                "{format:?}"
            );
        }
    }
}

#[test]
fn frames_after_a_damaged_or_empty_one_still_read() {
    let run = read(
        [
            frame(b""),
            record(Proto, 1),
            frame(b"\x0A\x7Fshort"),
            record(Proto, 2),
        ]
        .concat(),
    );
    assert_eq!(
        (names(&run), kinds(&run)),
        (vec!["1", "2"], vec![DamagedRecord])
    );
}

#[test]
fn a_length_prefix_of_4_gib_ends_the_file_at_once() {
    let endless =
        io::Cursor::new([record(Proto, 1), vec![0xFF; 4]].concat()).chain(io::repeat(b'x'));
    let run = Run::collect(Reader::from_stream("input", endless)).unwrap();
    assert_eq!((names(&run), kinds(&run)), (vec!["1"], vec![DamagedRecord]));
    assert!(run.problems[0].message.contains("limit of 256 MiB"));
}

#[test]
fn unbroken_junk_is_a_bounded_number_of_problems() {
    let run = read([line(1), "{\"resourceSpans\":[\n".repeat(5000), line(2)].concat());
    assert_eq!((names(&run), run.problems.len()), (vec!["1", "2"], 100));
}

#[test]
fn a_file_is_readable_while_its_sink_holds_the_lock() {
    let folder = tempfile::tempdir().unwrap();
    let sink = Sink::open([OpenTelemetryConfig::file_sink(folder.path())]).unwrap();
    assert!(spansink::read(folder.path()).unwrap().spans.is_empty());
    sink.write(line(1).as_bytes()).unwrap();
    sink.flush().unwrap();
    assert_eq!(names(&spansink::read(folder.path()).unwrap()), ["1"]);
}
