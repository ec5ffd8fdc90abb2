//! Exit and `fork`.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, Pid, alarm, fork};
use opentelemetry_sdk::trace::SpanExporter;
use spansink::{FileSpanExporter, OtlpFileSinkSettings, Sink};

use crate::decode;
use crate::support::*;

#[allow(unsafe_code)]
fn forked(work: impl FnOnce()) -> Pid {
    // SAFETY: the child allocates, which the C library allows, and otherwise runs the code under test.
    match unsafe { fork() }.unwrap() {
        ForkResult::Parent { child } => child,
        ForkResult::Child => {
            // A hang becomes a failure.
            alarm::set(60);
            std::process::exit(catch_unwind(AssertUnwindSafe(work)).is_err().into())
        }
    }
}

fn assert_succeeds(child: Pid) {
    assert_eq!(waitpid(child, None).unwrap(), WaitStatus::Exited(child, 0));
}

#[test]
fn a_process_that_exits_without_shutdown_keeps_its_spans() {
    let (folder, _) = isolated(&[], |directory| {
        let sink =
            Sink::open([config_in(directory, JSON).with_scheduled_delay_millis(600_000)]).unwrap();
        push(&sink, span("kept"));
        std::process::exit(0);
    });
    assert_eq!(decode::names(&folder.out(), JSON), ["kept"]);
}

#[test]
fn forked_children_of_a_busy_parent_each_write_their_own_spans_beside_it() {
    let (folder, _) = isolated(&[], |directory| {
        let (sink, is_done) = (
            Sink::open([config_in(directory, PROTO)]).unwrap(),
            AtomicBool::new(false),
        );
        thread::scope(|scope| {
            scope.spawn(|| {
                for index in (0..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                    push(&sink, span(index));
                    if index % 50 == 0 {
                        sink.flush().unwrap();
                    }
                }
            });
            for _ in 0..25 {
                assert_succeeds(forked(|| {
                    push(&sink, span("child"));
                    assert_succeeds(forked(|| write(&sink, &["grandchild"])));
                }));
                assert_succeeds(forked(|| sink.shutdown().unwrap()));
            }
            is_done.store(true, Ordering::Relaxed);
        });
        assert!(refusal([config_in(directory, PROTO)]).contains("already has a writer"));
        sink.shutdown().unwrap();
    });
    assert!(
        decode::names(&folder.out(), PROTO)
            .iter()
            .zip(0..)
            .all(|(name, index)| *name == index.to_string())
    );
    let mut siblings: Vec<_> = folder
        .others()
        .iter()
        .map(|path| decode::names(path, PROTO).join(" "))
        .collect();
    siblings.sort();
    assert_eq!(siblings, [["child"; 25], ["grandchild"; 25]].concat());
}

#[test]
fn a_forked_child_of_an_overwriting_exporter_writes_a_sibling_file() {
    let (folder, _) = isolated(&[], |directory| {
        let settings = OtlpFileSinkSettings {
            path: Some("out".into()),
            append: false,
            ..OtlpFileSinkSettings::new(directory)
        };
        let exporter = FileSpanExporter::new(settings).unwrap();
        let export = |name| pollster::block_on(exporter.export(vec![sdk_span(name)])).unwrap();
        export("before");
        assert_succeeds(forked(|| export("child")));
        export("after");
    });
    assert_eq!(decode::names(&folder.out(), JSON), ["before", "after"]);
    let [sibling] = &folder.others()[..] else {
        panic!("one sibling")
    };
    assert_eq!(decode::names(sibling, JSON), ["child"]);
}

#[test]
fn a_living_child_does_not_keep_its_parents_file_locked() {
    isolated(&[], |directory| {
        let sink = Sink::open([config_in(directory, JSON)]).unwrap();
        let child = forked(|| thread::sleep(Duration::from_secs(50)));
        sink.shutdown().unwrap();
        let reopened = Sink::open([config_in(directory, JSON)]);
        nix::sys::signal::kill(child, nix::sys::signal::SIGKILL).unwrap();
        reopened.unwrap();
    });
}

#[test]
fn a_killed_parents_file_can_be_opened_while_its_child_lives() {
    isolated(&[], |directory| {
        let configs = ["a", "b"].map(|name| config_in(directory, JSON).with_filename(name));
        let (mut ours, mut orphans) = UnixStream::pair().unwrap();
        let parent = forked(|| {
            let _sink = Sink::open(configs.clone()).unwrap();
            forked(|| {
                orphans.write_all(b".").unwrap();
                orphans.read_exact(&mut [0]).unwrap();
            });
            thread::sleep(Duration::from_secs(60));
        });
        drop(orphans);
        ours.read_exact(&mut [0]).unwrap();
        nix::sys::signal::kill(parent, nix::sys::signal::SIGKILL).unwrap();
        waitpid(parent, None).unwrap();
        let reopened = Sink::open(configs);
        ours.write_all(b".").unwrap();
        reopened.unwrap();
    });
}

#[test]
fn a_child_keeps_a_descriptor_whose_number_a_trace_file_once_had() {
    isolated(&[], |directory| {
        drop(Sink::open([config_in(directory, JSON)]).unwrap());
        let files = [(); 8].map(|()| std::fs::File::open(directory).unwrap());
        assert_succeeds(forked(|| {
            assert!(files.iter().all(|file| file.metadata().is_ok()));
        }));
    });
}

#[test]
fn a_child_that_cannot_open_its_file_says_so() {
    isolated(&[], |directory| {
        let sink = Sink::open([config_in(&directory.join("traces"), JSON)]).unwrap();
        std::fs::rename(directory.join("traces"), directory.join("moved")).unwrap();
        std::fs::write(directory.join("traces"), "").unwrap();
        assert_succeeds(forked(|| {
            assert!(sink.push(&Default::default(), span("lost")).is_err());
            let error = sink.flush().unwrap_err().to_string();
            assert!(
                error.starts_with("1 span lost") && error.contains("Not a directory"),
                "{error}"
            );
        }));
    });
}

#[test]
#[allow(unsafe_code)]
fn a_span_from_an_exit_handler_that_runs_after_ours_is_kept() {
    static SINK: std::sync::OnceLock<Sink> = std::sync::OnceLock::new();
    extern "C" fn last_words() {
        push(SINK.get().unwrap(), span("last"));
    }
    let (folder, _) = isolated(&[], |directory| {
        // SAFETY: a plain function, registered with the C library before ours so that it runs later.
        unsafe { libc::atexit(last_words) };
        SINK.set(Sink::open([config_in(directory, JSON)]).unwrap())
            .unwrap();
    });
    assert_eq!(decode::names(&folder.out(), JSON), ["last"]);
}
