//! Appending to what a crash, or a person, left behind.

use std::fs;

use spansink::Sink;

use crate::decode;
use crate::support::*;

fn sample(format: spansink::OtlpFileFormat) -> (Vec<u8>, Vec<usize>) {
    let folder = Folder::new();
    let sink = folder.open(format);
    write(&sink, &["é\n}"]);
    push(&sink, span_of_size("second", 130));
    sink.shutdown().unwrap();
    let first = decode::records(&folder.out(), format)[0].0;
    let bytes = fs::read(folder.out()).unwrap();
    let ends = vec![first, bytes.len()];
    (bytes, ends)
}

#[test]
fn a_file_cut_at_any_byte_takes_more_records_and_loses_no_byte() {
    let (_, errors) = isolated(&[], |_| {
        for format in FORMATS {
            let (bytes, ends) = sample(format);
            for cut in 0..=bytes.len() {
                let folder = Folder::new();
                fs::write(folder.out(), &bytes[..cut]).unwrap();
                write(&folder.open(format), &["new"]);

                let missing_newline = usize::from(format == JSON);
                let whole = ends
                    .iter()
                    .filter(|end| **end <= cut + missing_newline)
                    .count();
                let expected = [&["é\n}", "second"][..whole], &["new"]].concat();
                assert_eq!(
                    decode::names(&folder.out(), format),
                    expected,
                    "cut at {cut}"
                );
                let torn = bytes
                    .get(ends[..whole].last().copied().unwrap_or(0)..cut)
                    .filter(|torn| !torn.is_empty());
                let side_files: Vec<_> = folder
                    .others()
                    .iter()
                    .map(|path| (fs::read(path).unwrap(), mode(path)))
                    .collect();
                assert_eq!(
                    side_files,
                    Vec::from_iter(torn.map(|torn| (torn.to_vec(), 0o600))),
                    "cut at {cut}"
                );
            }
        }
    });
    assert!(
        errors.contains("ended in a torn record; its 17 bytes are now in"),
        "{errors}"
    );
}

#[test]
fn zeros_left_by_a_power_cut_are_set_aside() {
    for format in FORMATS {
        let (bytes, ends) = sample(format);
        for (kept, expected) in [
            (0, &["new"][..]),
            (ends[0], &["é\n}", "new"]),
            (ends[0] + 20, &["é\n}", "new"]),
        ] {
            let folder = Folder::new();
            fs::write(folder.out(), [&bytes[..kept], &[0; 4096]].concat()).unwrap();
            write(&folder.open(format), &["new"]);
            assert_eq!(decode::names(&folder.out(), format), expected);
            assert_eq!(folder.others().len(), 1);
        }
    }
}

#[test]
fn json_as_an_editor_saves_it_is_appended_to_unchanged() {
    let clean = String::from_utf8(sample(JSON).0).unwrap();
    for saved in [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        format!("\n\n{clean}\n \n"),
        "\u{feff}".into(),
    ] {
        let folder = Folder::new();
        fs::write(folder.out(), &saved).unwrap();
        write(&folder.open(JSON), &["new"]);
        let text = fs::read_to_string(folder.out()).unwrap();
        let added: serde_json::Value =
            serde_json::from_str(text.strip_prefix(&saved).unwrap()).unwrap();
        assert_eq!(
            added["resourceSpans"][0]["scopeSpans"][0]["spans"][0]["name"],
            "new"
        );
        assert!(folder.others().is_empty());
    }
}

#[test]
fn a_file_of_the_other_format_or_no_otlp_at_all_is_refused_untouched() {
    let mut cases = vec![
        (JSON, sample(PROTO).0, "holds `proto`"),
        (PROTO, sample(JSON).0, "holds `json_lines`"),
    ];
    let unframed = sample(PROTO).0[4..].to_vec();
    let foreign: [&[u8]; _] = [
        b"{\"resourceSpans\":[\n{}\n]}",
        b"my notes\n",
        b"hi",
        b"\nmy notes",
        b"\n\n\n\n\nnotes",
        b"{\"level\":\"info\"}\n",
        b"{\n  \"resourceSpans\": []\n}\n",
        b"\x1f\x8b\x08\0\0\0",
        &unframed,
    ];
    cases.extend(
        foreign
            .iter()
            .flat_map(|bytes| FORMATS.map(|format| (format, bytes.to_vec(), "holds neither"))),
    );
    for (format, bytes, why) in cases {
        let folder = Folder::new();
        fs::write(folder.out(), &bytes).unwrap();
        let before = mode(&folder.out());
        let error = Sink::open([folder.config(format)])
            .expect_err(&format!("{bytes:?}"))
            .to_string();
        assert!(error.contains(why), "{error}");
        assert_eq!(
            (fs::read(folder.out()).unwrap(), mode(&folder.out())),
            (bytes, before)
        );
        assert!(folder.others().is_empty());
    }
}
