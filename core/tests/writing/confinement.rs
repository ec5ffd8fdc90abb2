//! Output is owner-only, stays inside its directory, and has one writer.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixListener;
use std::path::Path;

use nix::sys::stat::Mode;
use spansink::{ErrorKind, FileSpanExporter, OpenTelemetryConfig, OtlpFileSinkSettings, Sink};

use crate::decode;
use crate::support::*;

fn exporter(directory: &Path, path: impl AsRef<Path>) -> spansink::Result<FileSpanExporter> {
    FileSpanExporter::new(OtlpFileSinkSettings {
        path: Some(path.as_ref().into()),
        ..OtlpFileSinkSettings::new(directory)
    })
}

fn readable_file(path: &Path, text: &str) {
    fs::write(path, text).unwrap();
    fs::set_permissions(path, Permissions::from_mode(0o644)).unwrap();
}

fn assert_untouched(path: &Path, text: &str) {
    assert_eq!(
        (fs::read_to_string(path).unwrap().as_str(), mode(path)),
        (text, 0o644)
    );
}

#[test]
fn an_exporters_subdirectories_are_owner_only_too() {
    let folder = Folder::new();
    let path = exporter(folder.path(), "below/out")
        .unwrap()
        .path()
        .unwrap();
    assert_eq!((mode(path.parent().unwrap()), mode(&path)), (0o700, 0o600));
}

#[test]
fn an_existing_file_becomes_private_and_an_existing_directory_keeps_its_mode() {
    for append in [true, false] {
        let folder = Folder::new();
        fs::set_permissions(folder.path(), Permissions::from_mode(0o755)).unwrap();
        readable_file(&folder.out(), "");
        Sink::open([folder.config(JSON).with_append(append)]).unwrap();
        assert_eq!((mode(folder.path()), mode(&folder.out())), (0o755, 0o600));
    }
}

#[test]
fn paths_that_leave_the_output_directory_are_refused_before_anything_is_made() {
    let folder = Folder::new();
    for name in ["../out".into(), "below/../../out".into(), folder.out()] {
        let error = exporter(&folder.path().join("traces"), &name)
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("would leave the output directory"),
            "{error}"
        );
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn an_exporter_refuses_the_directories_that_a_sink_refuses() {
    isolated(&[], |folder| {
        std::env::set_current_dir(folder).unwrap();
        for directory in ["a/../b", "~/traces", " "].map(Path::new) {
            let error = exporter(directory, "out").unwrap_err().to_string();
            assert_eq!(error, refusal([config_in(directory, JSON)]));
        }
        assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
    });
}

#[test]
fn anything_but_an_ordinary_file_is_refused_without_blocking_or_changing_it() {
    let outside = Folder::new();
    readable_file(&outside.out(), "precious");
    type Make<'a> = &'a dyn Fn(&Path);
    let cases: [(_, Make); _] = [
        ("is a symlink", &|path| {
            symlink(outside.out(), path).unwrap()
        }),
        ("is a symlink", &|path| {
            symlink(outside.path().join("dangling"), path).unwrap()
        }),
        ("has other hard links", &|path| {
            fs::hard_link(outside.out(), path).unwrap()
        }),
        ("is a FIFO", &|path| {
            nix::unistd::mkfifo(path, Mode::S_IRWXU).unwrap()
        }),
        ("is a socket", &|path| {
            drop(UnixListener::bind(path).unwrap())
        }),
        ("is a directory", &|path| fs::create_dir(path).unwrap()),
    ];
    for (why, make) in cases {
        let folder = Folder::new();
        make(&folder.out());
        for append in [true, false] {
            let error = refusal([folder.config(JSON).with_append(append)]);
            assert!(error.contains(why) && error.contains("/out"), "{error}");
        }
    }
    assert_untouched(&outside.out(), "precious");
    assert!(outside.others().is_empty());
}

#[test]
fn devices_and_other_users_files_are_refused() {
    if !nix::unistd::geteuid().is_root() {
        return eprintln!("skipped: only root can make these files");
    }
    let folder = Folder::new();
    readable_file(&folder.out(), "theirs");
    std::os::unix::fs::chown(folder.out(), Some(12345), None).unwrap();
    assert!(refusal([folder.config(JSON).with_append(false)]).contains("belongs to another user"));
    assert_untouched(&folder.out(), "theirs");

    let device = folder.path().join("device");
    match nix::sys::stat::mknod(&device, nix::sys::stat::SFlag::S_IFCHR, Mode::S_IRWXU, 0) {
        Ok(()) => {
            assert!(refusal([folder.config(JSON).with_filename("device")]).contains("is a device"))
        }
        Err(cause) => eprintln!("skipped the device: {cause}"),
    }
}

#[test]
fn a_symlink_is_followed_to_the_output_directory_but_not_below_it() {
    let (folder, real, outside) = (Folder::new(), Folder::new(), Folder::new());
    let link = folder.path().join("link");
    symlink(real.path(), &link).unwrap();
    symlink(outside.path(), real.path().join("below")).unwrap();
    assert!(
        exporter(&link, "below/out")
            .unwrap_err()
            .to_string()
            .contains("is a symlink")
    );

    let sink = Sink::open([config_in(&link, JSON)]).unwrap();
    fs::remove_file(&link).unwrap();
    symlink(outside.path(), &link).unwrap();
    fs::remove_file(real.out()).unwrap();
    write(&sink, &["kept inside"]);
    assert_eq!(decode::names(&real.out(), JSON), ["kept inside"]);
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
}

#[test]
fn a_second_writer_is_refused_by_any_path_and_from_any_process() {
    if let Some(directory) = child_directory() {
        let error = Sink::open([config_in(&directory, JSON).with_append(false)]).unwrap_err();
        return assert_eq!(error.kind(), ErrorKind::Locked);
    }
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    symlink(folder.path(), elsewhere.out()).unwrap();
    let first = folder.open(JSON);
    write(&first, &["before"]);
    let error = refusal([config_in(&elsewhere.out(), JSON).with_append(false)]);
    assert!(
        error.contains(first.paths()[0].to_str().unwrap())
            && error.contains("leave out `filename`"),
        "{error}"
    );
    assert!(child(folder.path()).output().unwrap().status.success());
    write(&first, &["after"]);
    assert_eq!(decode::names(&folder.out(), JSON), ["before", "after"]);
}

#[test]
fn a_failed_activation_changes_no_file() {
    let (folder, broken) = (Folder::new(), Folder::new());
    readable_file(&folder.out(), "earlier run");
    readable_file(&folder.path().join("torn"), r#"{"resourceSpans":["#);
    fs::create_dir(broken.out()).unwrap();
    let named = |name| folder.config(JSON).with_filename(name);
    refusal([
        named("out").with_append(false),
        named("torn"),
        named("new"),
        broken.config(JSON),
    ]);
    assert_untouched(&folder.out(), "earlier run");
    assert_untouched(&folder.path().join("torn"), r#"{"resourceSpans":["#);
    assert_eq!(folder.others().len(), 1);
}

#[test]
fn only_overwrite_destroys_an_earlier_run() {
    let folder = Folder::new();
    write(&folder.open(PROTO), &["first"]);
    write(&folder.open(PROTO), &["second"]);
    assert_eq!(decode::names(&folder.out(), PROTO), ["first", "second"]);
    write(
        &Sink::open([folder.config(JSON).with_append(false)]).unwrap(),
        &["third"],
    );
    assert_eq!(decode::names(&folder.out(), JSON), ["third"]);
}

#[test]
fn default_names_never_collide() {
    let folder = Folder::new();
    for format in FORMATS {
        let config = OpenTelemetryConfig::file_sink(folder.path()).with_format(format);
        for _ in 0..10 {
            let paths = Sink::open(vec![config.clone(); 5]).unwrap().paths();
            assert!(
                paths
                    .iter()
                    .all(|path| path.to_str().unwrap().ends_with(format.extension()))
            );
        }
    }
    assert_eq!(folder.others().len(), 100);
}

#[test]
fn a_symlink_put_in_place_of_the_output_directory_is_not_followed() {
    let (folder, outside) = (Folder::new(), Folder::new());
    let directory = folder.path().join("traces");
    let sink = Sink::open([config_in(&directory, JSON)]).unwrap();
    fs::remove_dir_all(&directory).unwrap();
    symlink(outside.path(), &directory).unwrap();
    push(&sink, span("lost"));
    assert!(
        sink.flush()
            .unwrap_err()
            .to_string()
            .ends_with("it has become a symlink")
    );
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
}
