//! The menu, in a real pseudo-terminal.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, poll};
use nix::pty::{Winsize, openpty};
use nix::sys::termios::{LocalFlags, tcgetattr};

use crate::{FILE_SINKS, Project, RELAY};

const SHOW_CURSOR: &str = "\x1b[?25h";

/// A test runner that is a background job passes `SIGINT` on as ignored.
#[allow(unsafe_code)]
fn heed_interrupts(command: &mut Command) {
    // SAFETY: between fork and exec the closure only makes a system call.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        })
    };
}

struct Terminal {
    child: Child,
    master: File,
    screen: String,
    /// How much of `screen` has been acted on.
    seen: usize,
}

impl Terminal {
    fn edit(project: &Project) -> Self {
        let size = Winsize {
            ws_row: 60,
            ws_col: 200,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        let pty = openpty(&size, None).unwrap();
        let end = || pty.slave.try_clone().unwrap();
        let mut command = project.command("edit");
        heed_interrupts(&mut command);
        let child = command
            .env("TERM", "xterm")
            .stdin(end())
            .stdout(end())
            .stderr(end())
            .spawn();
        Self {
            child: child.unwrap(),
            master: pty.master.into(),
            screen: String::new(),
            seen: 0,
        }
    }

    /// The output from what was last awaited up to `text`.
    fn until(&mut self, text: &str) -> String {
        loop {
            if let Some(at) = self.screen[self.seen..].find(text) {
                let passed = self.screen[self.seen..self.seen + at].into();
                self.seen += at + text.len();
                return passed;
            }
            let ready = poll(
                &mut [PollFd::new(self.master.as_fd(), PollFlags::POLLIN)],
                30_000_u16,
            )
            .unwrap();
            let mut bytes = [0; 4096];
            let count = if ready == 1 {
                self.master.read(&mut bytes).unwrap_or(0)
            } else {
                0
            };
            assert!(count > 0, "no {text:?} in {:?}", &self.screen[self.seen..]);
            self.screen += &String::from_utf8_lossy(&bytes[..count]);
        }
    }

    /// Types a key once the program reads keys, and not lines.
    fn press(&mut self, key: &str) {
        while tcgetattr(&self.master)
            .unwrap()
            .local_flags
            .contains(LocalFlags::ICANON)
        {
            assert!(
                self.child.try_wait().unwrap().is_none(),
                "it ended: {:?}",
                self.screen
            );
            std::thread::sleep(Duration::from_millis(1));
        }
        self.master.write_all(key.as_bytes()).unwrap();
    }

    /// Moves down the next menu to the item that begins with `label`, and enters it.
    fn choose(&mut self, label: &str) {
        for _ in 0..40 {
            while !self.until("> ").ends_with(['\n', 'A', 'K']) {}
            if self.until("\r\n").starts_with(label) {
                self.press("\r");
                self.until(SHOW_CURSOR);
                return;
            }
            self.press("\x1b[B");
        }
        panic!("no item {label:?} in {:?}", self.screen);
    }

    fn answer(&mut self, prompt: &str, text: &str) {
        self.until(prompt);
        self.press(&format!("{text}\r"));
    }

    fn end(mut self) -> ExitStatus {
        self.child.wait().unwrap()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

#[test]
fn the_menu_makes_the_same_edits_as_the_flags() {
    let project = Project::with(RELAY);
    let mut terminal = Terminal::edit(&project);
    terminal.choose("Add a file sink");
    terminal.answer("output_directory", "more");
    terminal.choose("format = \"json_lines\" (default)");
    terminal.choose("proto");
    terminal.choose("resource_attributes");
    terminal.choose("Add an entry");
    terminal.answer("name: ", "host.name");
    terminal.answer("resource_attributes.\"host.name\"", "lab");
    terminal.choose("Back");
    terminal.choose("Back");
    terminal.choose("traces[0]");
    terminal.choose("headers = {\"authorization\":\"<hidden>\"}");
    terminal.choose("Back");
    terminal.choose("Remove this destination");
    terminal.choose("Save and quit");
    terminal.until("plugins.toml: saved");
    assert!(!terminal.screen.contains("hunter2"));
    assert!(terminal.end().success());

    let flags = [
        "--add-file-sink=more",
        "--set=file_sinks[1].format=proto",
        "--set=file_sinks[1].resource_attributes.host.name=lab",
        "--remove=traces[0]",
    ];
    assert_eq!(project.text(), Project::with(RELAY).edit(&flags));
}

#[test]
fn the_menu_saves_only_once_the_problems_are_mended() {
    let sound = format!("{FILE_SINKS}\noutput_directory = 'a'\n");
    let project = Project::with(&format!("{sound}compression = 'zstd'\n"));
    let mut terminal = Terminal::edit(&project);
    terminal.choose("Save and quit");
    terminal.until("file_sinks[0].compression is unsupported");
    for label in [
        "file_sinks[0]",
        "compression",
        "Unset",
        "Back",
        "Save and quit",
    ] {
        terminal.choose(label);
    }
    assert!(terminal.end().success());
    assert_eq!(project.text(), sound);
}

#[test]
fn quitting_or_saving_no_change_leaves_the_file_as_it_was() {
    for labels in [
        &[
            "traces[0]",
            "Remove this destination",
            "Quit without saving",
        ][..],
        &["Save and quit"],
    ] {
        let project = Project::with(RELAY);
        let mut terminal = Terminal::edit(&project);
        labels.iter().for_each(|label| terminal.choose(label));
        terminal.until("plugins.toml: unchanged");
        assert_eq!(project.text(), RELAY);
    }
}

#[test]
fn an_interrupt_gives_the_cursor_back() {
    let project = Project::with(RELAY);
    let mut terminal = Terminal::edit(&project);
    terminal.until("Quit without saving");
    terminal.press("\x03");
    terminal.until(SHOW_CURSOR);
    assert_eq!(terminal.end().signal(), Some(2));
}

#[test]
fn a_change_made_meanwhile_is_not_overwritten() {
    let project = Project::with(RELAY);
    let mut terminal = Terminal::edit(&project);
    terminal.choose("traces[0]");
    terminal.choose("Remove this destination");
    let theirs = format!("{RELAY}# Someone else's.\n");
    fs::write(project.file(), &theirs).unwrap();
    terminal.choose("Save and quit");
    terminal.until("something else changed it meanwhile");
    assert_eq!((terminal.end().code(), project.text()), (Some(2), theirs));
}
