//! Every call that changes the disk fails in turn, and the power goes after every answer.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, IoSlice};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use prost::Message;
use rustix::fs::OFlags;

use super::disk::{Disk, RealDisk};
use super::{TraceFile, tail};
use crate::format::{Encoder, Record};
use crate::otlp::{ExportTraceServiceRequest, Span, into_spans};
use crate::writer::{Export, Ledger, Writer};
use crate::{OtlpFileFormat, OtlpFileSinkSettings};

const FORMATS: [OtlpFileFormat; 2] = [OtlpFileFormat::JsonLines, OtlpFileFormat::Proto];
const MOST_BYTES_PER_WRITE: usize = 25;

/// The real disk, with a record of what would survive a power cut.
#[derive(Default)]
struct ModelDisk(Mutex<Model>);

#[derive(Default)]
struct Model {
    calls: usize,
    syncs: usize,
    failing_calls: Range<usize>,
    /// By inode, as of its last good sync.
    contents: HashMap<u64, Vec<u8>>,
    /// By inode: bytes that a failed sync dropped, which no later sync brings back.
    dropped: HashMap<u64, Range<usize>>,
    /// Directory inodes with their synced names.
    names: HashSet<(u64, OsString)>,
}

impl ModelDisk {
    fn call(&self) -> io::Result<()> {
        let mut model = self.0.lock().unwrap();
        model.calls += 1;
        match model.failing_calls.contains(&(model.calls - 1)) {
            true => Err(rustix::io::Errno::NOSPC.into()),
            false => Ok(()),
        }
    }

    fn after_power_cut(&self, root: &Path, path: &Path) -> Vec<u8> {
        let model = self.0.lock().unwrap();
        let inode = |path: &Path| path.metadata().unwrap().ino();
        let has_name = |level: &Path| {
            model.names.contains(&(
                inode(level.parent().unwrap()),
                level.file_name().unwrap().into(),
            ))
        };
        match path
            .ancestors()
            .take_while(|level| *level != root)
            .all(has_name)
        {
            true => model
                .contents
                .get(&inode(path))
                .cloned()
                .unwrap_or_default(),
            false => Vec::new(),
        }
    }
}

impl Disk for ModelDisk {
    fn open(&self, directory: &File, name: &OsStr, flags: OFlags) -> io::Result<File> {
        self.call()?;
        let file = RealDisk.open(directory, name, flags)?;
        if flags.contains(OFlags::CREATE) {
            // A removed file's inode may be used again.
            let (mut model, inode) = (self.0.lock().unwrap(), file.metadata()?.ino());
            model.contents.remove(&inode);
            model.dropped.remove(&inode);
        }
        Ok(file)
    }

    fn make_directory(&self, parent: &File, name: &OsStr) -> io::Result<()> {
        self.call()
            .and_then(|()| RealDisk.make_directory(parent, name))
    }

    fn make_private(&self, file: &File) -> io::Result<()> {
        self.call().and_then(|()| RealDisk.make_private(file))
    }

    fn write(&self, file: &File, parts: &[IoSlice]) -> io::Result<usize> {
        let part = &parts[0][..parts[0].len().min(MOST_BYTES_PER_WRITE)];
        self.call()
            .and_then(|()| RealDisk.write(file, &[IoSlice::new(part)]))
    }

    fn truncate(&self, file: &File, length: u64) -> io::Result<()> {
        self.call()?;
        if let Some(dropped) = self
            .0
            .lock()
            .unwrap()
            .dropped
            .get_mut(&file.metadata()?.ino())
        {
            dropped.end = dropped.end.min(length as usize);
        }
        RealDisk.truncate(file, length)
    }

    fn sync_data(&self, file: &File) -> io::Result<()> {
        let (outcome, metadata) = (self.call(), file.metadata()?);
        let mut bytes = tail::read(file, 0..metadata.len())?;
        let mut model = self.0.lock().unwrap();
        model.syncs += 1;
        if outcome.is_err() {
            let synced = model.contents.get(&metadata.ino()).map_or(0, Vec::len);
            model.dropped.insert(metadata.ino(), synced..bytes.len());
            return outcome;
        }
        model
            .dropped
            .get(&metadata.ino())
            .cloned()
            .into_iter()
            .flatten()
            .for_each(|at| bytes[at] = 0);
        model.contents.insert(metadata.ino(), bytes);
        Ok(())
    }

    fn sync_directory(&self, directory: &File) -> io::Result<()> {
        self.call()?;
        let inode = directory.metadata()?.ino();
        for entry in rustix::fs::Dir::read_from(directory)? {
            let name = OsStr::from_bytes(entry?.file_name().to_bytes()).into();
            self.0.lock().unwrap().names.insert((inode, name));
        }
        Ok(())
    }
}

fn record(format: OtlpFileFormat, name: &str) -> Vec<Record> {
    let (span, mut records) = (
        Span {
            name: name.into(),
            ..Span::default()
        },
        Vec::new(),
    );
    let mut encoder = Encoder::new(format);
    encoder.push(&Arc::default(), span, &mut records).unwrap();
    Vec::from_iter(encoder.finish())
}

async fn export(writer: &Writer, one_span: Vec<Record>) -> crate::Result<()> {
    let mut export = Export::new(writer, 1);
    export.submit(one_span).await?;
    export.outcome().await
}

/// Panics unless the bytes are whole records.
fn span_names(format: OtlpFileFormat, mut bytes: &[u8]) -> Vec<String> {
    let mut names = Vec::new();
    while !bytes.is_empty() {
        if format == OtlpFileFormat::JsonLines {
            let end = bytes
                .iter()
                .position(|byte| *byte == b'\n')
                .expect("a whole line");
            let line: serde_json::Value =
                serde_json::from_slice(bytes.split_off(..=end).unwrap()).unwrap();
            names.push(
                line["resourceSpans"][0]["scopeSpans"][0]["spans"][0]["name"]
                    .as_str()
                    .unwrap()
                    .into(),
            );
        } else {
            let length = u32::from_be_bytes(bytes.split_off(..4).unwrap().try_into().unwrap());
            let request =
                ExportTraceServiceRequest::decode(bytes.split_off(..length as usize).unwrap());
            names.extend(into_spans(request.unwrap()).map(|(_, span)| span.name));
        }
    }
    names
}

struct Scene {
    root: tempfile::TempDir,
    disk: &'static ModelDisk,
    settings: OtlpFileSinkSettings,
    path: PathBuf,
}

impl Scene {
    fn new(format: OtlpFileFormat) -> Self {
        let root = tempfile::tempdir().unwrap();
        let directory = root.path().join("new/levels");
        let settings = OtlpFileSinkSettings {
            path: Some("below/out".into()),
            format,
            ..OtlpFileSinkSettings::new(&directory)
        };
        Self {
            root,
            disk: Box::leak(Box::default()),
            settings,
            path: directory.join("below/out"),
        }
    }

    fn open(&self) -> crate::Result<Writer> {
        self.open_on(self.disk)
    }

    fn open_on(&self, disk: &'static dyn Disk) -> crate::Result<Writer> {
        let mut file = TraceFile::claim_on(disk, &self.settings).map_err(|it| it.error)?;
        file.activate()?;
        Writer::start(file, Arc::new(Ledger::new("out".into())))
    }

    fn surviving(&self, path: &Path) -> Vec<u8> {
        self.disk.after_power_cut(self.root.path(), path)
    }

    /// Opens and writes through the faults, checking that just the acknowledged spans are kept.
    fn write_through_faults(&self, mut acknowledged: Vec<String>) {
        let format = self.settings.format;
        let is_the_os_error = |error: &crate::Error| {
            assert!(
                error.to_string().contains("No space left on device"),
                "{error}"
            )
        };
        let writer = (0..10)
            .find_map(|_| self.open().inspect_err(is_the_os_error).ok())
            .expect("the faults end");
        let mut failures = 0;
        for name in ["a", "b", "c", "d", "e", "f"] {
            match pollster::block_on(export(&writer, record(format, name))) {
                Ok(()) => {
                    acknowledged.push(name.into());
                    assert_eq!(
                        span_names(format, &self.surviving(&self.path)),
                        acknowledged
                    );
                }
                Err(error) => {
                    is_the_os_error(&error);
                    failures += 1;
                }
            }
        }
        let stats = writer.ledger.stats();
        assert_eq!((stats.delivered, stats.lost), (6 - failures, failures));
        assert!(failures <= 3, "writing goes on once space returns");
        self.disk.0.lock().unwrap().failing_calls = 0..0;
        drop(writer);
        assert_eq!(
            span_names(format, &fs::read(&self.path).unwrap()),
            acknowledged
        );
    }
}

/// Runs `scenario` with one, two and three failing calls in a row, starting at each call in turn.
fn for_each_fault(prepare: impl Fn(&Scene), scenario: impl Fn(&Scene)) {
    for format in FORMATS {
        for first in 0.. {
            let reached = (1..=3).map(|in_a_row| {
                let scene = Scene::new(format);
                prepare(&scene);
                let mut model = scene.disk.0.lock().unwrap();
                (model.calls, model.failing_calls) = (0, first..first + in_a_row);
                drop(model);
                scenario(&scene);
                scene.disk.0.lock().unwrap().calls > first
            });
            if !reached.fold(false, |any, reached| any | reached) {
                assert!(first > 15, "the scenario makes calls");
                break;
            }
        }
    }
}

#[test]
fn a_new_file_keeps_exactly_the_acknowledged_spans_whichever_call_fails() {
    for_each_fault(|_| {}, |scene| scene.write_through_faults(Vec::new()));
}

#[test]
fn tail_repair_keeps_the_torn_bytes_whichever_call_fails() {
    let torn = |scene: &Scene| record(scene.settings.format, "torn")[0].bytes()[..10].to_vec();
    let prepare = |scene: &Scene| {
        pollster::block_on(export(
            &scene.open().unwrap(),
            record(scene.settings.format, "old"),
        ))
        .unwrap();
        fs::write(
            &scene.path,
            [fs::read(&scene.path).unwrap(), torn(scene)].concat(),
        )
        .unwrap();
    };
    for_each_fault(prepare, |scene| {
        scene.write_through_faults(vec!["old".into()]);
        let mut files = fs::read_dir(scene.path.parent().unwrap()).unwrap();
        assert!(files.any(|file| scene.surviving(&file.unwrap().path()) == torn(scene)));
    });
}

/// The second part comes while the writer is at the first.
fn export_two_parts(scene: &Scene, writer: &Writer) -> crate::Result<()> {
    let (format, mut export) = (scene.settings.format, Export::new(writer, 2));
    let stuck_disk = scene.disk.0.lock().unwrap();
    pollster::block_on(export.submit(record(format, "a")))?;
    thread::sleep(Duration::from_millis(1));
    pollster::block_on(export.submit(record(format, "b")))?;
    drop(stuck_disk);
    pollster::block_on(export.outcome())
}

#[test]
fn the_parts_of_an_export_share_one_sync() {
    let scene = Scene::new(OtlpFileFormat::Proto);
    let writer = scene.open().unwrap();
    (0..5).for_each(|_| export_two_parts(&scene, &writer).unwrap());
    assert_eq!(scene.disk.0.lock().unwrap().syncs, 5);
}

#[test]
fn an_export_in_parts_keeps_exactly_what_it_counts_as_delivered_whichever_call_fails() {
    let scenario = |scene: &Scene| {
        let writer = (0..10).find_map(|_| scene.open().ok()).unwrap();
        let (format, ledger) = (scene.settings.format, writer.ledger.clone());
        for _ in 0..2 {
            let before = ledger.stats();
            let outcome = export_two_parts(scene, &writer);
            assert_eq!(outcome.is_ok(), ledger.stats().lost == before.lost);
            if outcome.is_ok() {
                let durable = span_names(format, &scene.surviving(&scene.path));
                assert_eq!(durable[before.delivered as usize..], ["a", "b"]);
            }
        }
        scene.disk.0.lock().unwrap().failing_calls = 0..0;
        drop(writer);
        let kept = span_names(format, &fs::read(&scene.path).unwrap()).len() as u64;
        let stats = ledger.stats();
        assert_eq!((stats.delivered, stats.lost), (kept, 4 - kept));
    };
    for_each_fault(|_| {}, scenario);
}

#[test]
fn the_first_part_of_an_abandoned_export_is_synced_all_the_same() {
    let scene = Scene::new(OtlpFileFormat::Proto);
    let (writer, format) = (scene.open().unwrap(), scene.settings.format);
    pollster::block_on(Export::new(&writer, 2).submit(record(format, "a"))).unwrap();
    let start = Instant::now();
    while writer.ledger.stats().delivered == 0 {
        assert!(start.elapsed() < Duration::from_secs(60));
        thread::sleep(Duration::from_millis(1));
    }
    assert_eq!(span_names(format, &scene.surviving(&scene.path)), ["a"]);
    assert_eq!(writer.ledger.stats().lost, 1);
}

/// A disk whose syncs wait until the test lets them go.
struct GatedDisk {
    gate: crossbeam_channel::Receiver<()>,
    syncs: Mutex<usize>,
}

impl Disk for GatedDisk {
    fn sync_data(&self, _: &File) -> io::Result<()> {
        let _ = self.gate.recv();
        *self.syncs.lock().unwrap() += 1;
        Ok(())
    }
}

/// A disk on which someone empties the file during every sync.
struct TruncatingDisk;

impl Disk for TruncatingDisk {
    fn sync_data(&self, file: &File) -> io::Result<()> {
        file.set_len(0)
    }
}

#[test]
fn a_truncation_during_the_last_round_is_reported() {
    let scene = Scene::new(OtlpFileFormat::Proto);
    let writer = scene.open_on(&TruncatingDisk).unwrap();
    let outcome = pollster::block_on(export(&writer, record(OtlpFileFormat::Proto, "a")));
    assert!(outcome.unwrap_err().to_string().contains("was truncated"));
    let stats = writer.ledger.stats();
    assert_eq!((stats.delivered, stats.lost), (0, 1));
}

#[test]
fn exports_behind_a_stuck_disk_block_no_thread_and_then_share_their_syncs() {
    let (opener, gate) = crossbeam_channel::bounded(0);
    let disk: &GatedDisk = Box::leak(Box::new(GatedDisk {
        gate,
        syncs: Mutex::new(0),
    }));
    let scene = Scene::new(OtlpFileFormat::Proto);
    let writer = scene.open_on(disk).unwrap();

    let mut exports: Vec<_> = (0..200)
        .map(|_| Box::pin(export(&writer, record(OtlpFileFormat::Proto, "a"))))
        .collect();
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    assert!(
        exports
            .iter_mut()
            .all(|export| export.as_mut().poll(&mut context).is_pending())
    );
    drop(exports.pop());
    assert_eq!(
        writer.ledger.stats().lost,
        1,
        "a cancelled export is counted"
    );

    drop(opener);
    let outcomes = pollster::block_on(futures_util::future::join_all(exports));
    assert_eq!(outcomes, vec![Ok(()); 199]);
    assert_eq!(
        span_names(OtlpFileFormat::Proto, &fs::read(&scene.path).unwrap()).len(),
        199
    );
    assert!(
        *disk.syncs.lock().unwrap() <= 199 - 30,
        "a full channel takes one sync"
    );
}
