//! One line on a terminal that says what is going on, once the work has taken a while.

use std::fmt::Display;
use std::io::{self, IsTerminal, Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};
use std::thread;
use std::time::{Duration, Instant};

const DELAY: Duration = Duration::from_millis(500);
const PERIOD: Duration = Duration::from_millis(100);
/// A line that wraps cannot be written over.
const MAX_TITLE: usize = 40;
const ERASE: &str = "\r\x1b[K";

/// How much of the task is done.
pub static DONE: AtomicU64 = AtomicU64::new(0);
static TASK: Mutex<Option<Task>> = Mutex::new(None);

/// What [`DONE`] counts.
#[derive(Clone, Copy)]
pub enum Measure {
    Bytes,
    Workgroups(u64),
}

struct Task {
    title: String,
    measure: Measure,
    is_drawn: bool,
}

/// Names the work that begins. Unless standard error is a terminal, nothing is ever shown.
pub fn begin(title: impl Display, measure: Measure) {
    static IS_WATCHED: LazyLock<bool> = LazyLock::new(|| {
        let can_draw = io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
        can_draw && thread::Builder::new().spawn(watch).is_ok()
    });
    if *IS_WATCHED {
        let title = opsmith::shown(&title.to_string()).to_string();
        DONE.store(0, Relaxed);
        replace(Some(Task { title: format!("{title:.MAX_TITLE$}"), measure, is_drawn: false }));
    }
}

/// Takes the line away, as it must be before anything else is written to the terminal.
pub fn end() {
    replace(None);
}

fn replace(new: Option<Task>) {
    let Ok(mut task) = TASK.lock() else { return };
    if std::mem::replace(&mut *task, new).is_some_and(|old| old.is_drawn) {
        draw("");
    }
}

fn draw(line: &str) {
    _ = io::Write::write_all(&mut io::stderr(), [ERASE, line].concat().as_bytes());
}

fn watch() {
    let start = Instant::now();
    thread::sleep(DELAY);
    loop {
        if let Ok(Some(task)) = TASK.lock().as_deref_mut() {
            let amount = match (task.measure, DONE.load(Relaxed)) {
                (Measure::Workgroups(all), done) => format!("{} of {all} workgroups, ", done.min(all)),
                (Measure::Bytes, ..1_000_000) => String::new(),
                (Measure::Bytes, done) => format!("{} MB read, ", done / 1_000_000),
            };
            draw(&format!("{}: {amount}{} s", task.title, start.elapsed().as_secs()));
            task.is_drawn = true;
        }
        thread::sleep(PERIOD);
    }
}

/// A file that counts the bytes that are read from it.
pub struct Counted<F>(pub F);

impl<F: Read> Read for Counted<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = DONE.fetch_add(count as u64, Relaxed))
    }
}

impl<F: Seek> Seek for Counted<F> {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        self.0.seek(place)
    }
}
