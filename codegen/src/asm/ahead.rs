//! Spreads a large file over the cores.
//!
//! Each line can change what the next one means, so one thread reads them in order. Before it enters a window, all
//! threads assemble the plain instructions there, taking the symbols as they are then. The reader takes a run of those
//! over only if it arrives at the run's start, and every symbol that the run used still has that value. So the bytes do
//! not depend on the number of threads.

use std::num::NonZero;
use std::ops::Range;
use std::thread;

use opsmith_core::{Cursor, Parser};
use rustc_hash::FxHashSet;

use super::Assembler;
use super::reader::Reader;
use super::repeats::Repeats;
use super::scope::Numbers;
use super::statements::{self, Scanner};
use super::symbols::{Id, RegisterCounts, Symbols};
use crate::object::SectionKind;

/// What one thread reads at a time. It stays in the cache.
const SMALL_WINDOW: usize = 1 << 16;
/// Threads start only after this much of a file. Below it they would cost more than they save.
const FIRST_BYTES: usize = 1 << 20;
/// Each thread's part of a window, until that is as large as it may get.
const SHARE: usize = 1 << 19;
const MAX_WINDOW: usize = 1 << 23;
/// A thread that meets this many faults is most likely in a macro's body or a comment, and gives up.
const MOST_FAULTS: usize = 32;

/// Instructions in a row, with any empty lines among them.
struct Run {
    /// Its place in the window, and how many lines that is.
    text: Range<usize>,
    lines: u32,
    /// Its parts of [`Share::code`] and [`Share::used`].
    code: Range<usize>,
    used: Range<usize>,
    registers: RegisterCounts,
}

impl Run {
    fn at(text: usize, code: usize, used: usize) -> Self {
        Self { text: text..text, lines: 0, code: code..code, used: used..used, registers: RegisterCounts::default() }
    }
}

/// One thread's part of a window.
struct Share {
    parser: Parser,
    scanner: Scanner,
    repeats: Repeats,
    /// The runs that the reader has not passed yet, the next one last.
    runs: Vec<Run>,
    code: Vec<u8>,
    used: Vec<(Id, i64)>,
}

impl Share {
    fn assemble(
        &mut self,
        window: &str,
        part: Range<usize>,
        symbols: &Symbols,
        macros: &FxHashSet<&str>,
        changes: u64,
    ) {
        self.runs.clear();
        self.code.clear();
        let numbers = Numbers::new(symbols, std::mem::take(&mut self.used));
        let (mut at, mut faults, mut run) = (part.start, 0, Run::at(part.start, 0, 0));
        while at < part.end && faults < MOST_FAULTS {
            let Ok(statement) = self.scanner.first(&window[at..part.end]) else { break };
            let cursor = Cursor::new(statement.text).within(&numbers);
            let used_before = numbers.used.borrow().len();
            let joins = if let Some((code, registers)) = self.repeats.find(cursor.rest(), changes) {
                self.code.extend_from_slice(code);
                run.registers.merge(registers);
                true
            } else if !is_instruction(cursor, macros) {
                cursor.at_end()
            } else if let Ok((inst, code)) = self.parser.parse_from(cursor) {
                let registers = RegisterCounts::of(inst);
                if numbers.used.borrow().len() == used_before {
                    self.repeats.keep(cursor.rest(), changes, &code, registers);
                }
                self.code.extend_from_slice(&code);
                run.registers.merge(&registers);
                true
            } else {
                faults += usize::from(!numbers.has_other.take());
                false
            };
            let whole = &window[at..at + statement.len];
            let (code, used) = (self.code.len(), numbers.used.borrow().len());
            at += statement.len;
            if joins {
                run.lines += if statement.is_blanked { statements::folds(whole).count() as u32 } else { 1 };
                (run.text.end, run.code.end, run.used.end) = (at, code, used);
            } else {
                self.runs
                    .extend(Some(std::mem::replace(&mut run, Run::at(at, code, used))).filter(|run| run.lines > 0));
            }
        }
        self.runs.extend(Some(run).filter(|run| run.lines > 0));
        self.runs.reverse();
        self.used = numbers.used.into_inner();
    }
}

/// Whether the reader would take this line for an instruction.
#[inline]
fn is_instruction(mut cursor: Cursor<'_>, macros: &FxHashSet<&str>) -> bool {
    let (first, name) = (cursor.peek(), cursor.peek_name());
    cursor.advance(name.len());
    first.is_ascii_alphabetic() && !matches!(cursor.peek(), b':' | b'=') && !macros.contains(name)
}

/// The work that is done ahead of the reader in one file.
#[derive(Default)]
pub(super) struct Ahead {
    shares: Vec<Share>,
    /// The share that the reader is in.
    current: usize,
    /// Where the next run starts, if any does.
    next: Option<usize>,
    /// [`Macros::changes`](super::macros::Macros::changes) when the runs were made. A new macro may have an
    /// instruction's name.
    changes: u64,
    /// How many bytes of the window the reader has taken as runs, and how many it has.
    taken: usize,
    size: usize,
    /// How many bytes the reader is to read alone, and how many after the next window that was not worth the work.
    alone: usize,
    patience: usize,
}

impl Ahead {
    pub fn new(options: &Assembler) -> Self {
        let alone = if options.needs_each_line() || options.threads.is_some_and(|threads| threads.get() == 1) {
            usize::MAX
        } else {
            FIRST_BYTES
        };
        Self { alone, patience: FIRST_BYTES, ..Self::default() }
    }

    /// How much to read next, once the last window is done.
    pub fn window_size(&mut self, reader: &Reader<'_>) -> usize {
        if self.alone == 0 && self.taken < self.size / 2 {
            (self.alone, self.patience) = (self.patience, self.patience.saturating_mul(2));
        }
        // Only the reader applies those rules.
        self.alone = if reader.ignored_bits.is_some() { usize::MAX } else { self.alone.saturating_sub(self.size) };
        if self.alone == 0 && self.shares.is_empty() {
            let Assembler { isa, target, threads, .. } = reader.options;
            let threads = threads.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
            self.alone = if threads == 1 { usize::MAX } else { 0 };
            self.shares.resize_with(threads.min(MAX_WINDOW / SMALL_WINDOW), || {
                let (repeats, runs, code, used) = Default::default();
                let scanner = Scanner::new(reader.program.conventions.comment);
                Share { parser: Parser::new(isa, target), scanner, repeats, runs, code, used }
            });
        }
        if self.alone == 0 { MAX_WINDOW.min(SHARE * self.shares.len()) } else { SMALL_WINDOW }
    }

    /// Makes the runs of a new window.
    pub fn prepare(&mut self, window: &str, reader: &Reader<'_>) {
        (self.current, self.next, self.taken, self.size) = (0, None, 0, window.len());
        if self.alone > 0 {
            return;
        }
        let (symbols, macros) = (&reader.program.symbols, &reader.macros.names().collect());
        let (count, changes) = (self.shares.len(), reader.macros.changes);
        let boundary = |index: usize| {
            let before = &window.as_bytes()[..window.len() * index / count];
            memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1)
        };
        thread::scope(|scope| {
            for (index, share) in self.shares.iter_mut().enumerate().rev() {
                share.runs.clear();
                let part = boundary(index)..boundary(index + 1);
                let work = move || share.assemble(window, part, symbols, macros, changes);
                // What a thread that cannot start would have done is left to the reader.
                if index == 0 { work() } else { drop(thread::Builder::new().spawn_scoped(scope, work)) }
            }
        });
        self.changes = changes;
        self.find_next();
    }

    fn find_next(&mut self) {
        self.current += self.shares[self.current..].iter().take_while(|share| share.runs.is_empty()).count();
        self.next = self.shares.get(self.current).and_then(|share| share.runs.last()).map(|run| run.text.start);
    }

    /// Emits the run that starts at byte `at` of the window, if there is one that holds. Returns its bytes and lines.
    #[inline]
    pub fn take(&mut self, at: usize, reader: &mut Reader<'_>) -> Option<(usize, u32)> {
        while self.next? <= at {
            let share = &mut self.shares[self.current];
            let run = share.runs.pop()?;
            let symbols = &reader.program.symbols;
            let is_emitted = run.text.start == at
                && reader.is_active()
                && reader.ignored_bits.is_none()
                && reader.macros.changes == self.changes
                && share.used[run.used].iter().all(|&(id, number)| symbols.number(id) == Some(number))
                && reader.program.sections.current().kind != SectionKind::NOBITS
                && reader.program.sections.emit(&share.code[run.code]).is_ok();
            self.find_next();
            if is_emitted {
                reader.program.symbols.registers.merge(&run.registers);
                self.taken += run.text.len();
                return Some((run.text.len(), run.lines));
            }
        }
        None
    }
}
