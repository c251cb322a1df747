//! Writes the lines of a listing piece by piece, on several threads if there are many.
//!
//! Nothing marks where an instruction starts, but decoding from a wrong place soon falls into step. So a thread starts
//! a little before its piece. If the piece before then ends elsewhere than this one began, it is done again.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::mpsc;
use std::thread;

use opsmith_core::{Target, Text};

use super::lines::{Code, Position, Printer};

/// The bytes of code in a piece. Its text is about 17 times as long, and should stay in the processor's cache.
const PIECE: usize = 1 << 13;
/// How far before its piece a thread starts.
const RUN_UP: usize = 64;
/// How many pieces make another thread worth its start.
const PIECES_FOR_THREAD: usize = 32;
/// How many pieces a thread may have ready.
const QUEUE: usize = 4;
/// More threads than this would only wait for the one that writes.
const MAX_THREADS: usize = 16;

/// A printer for each thread. They last from object to object, with what they remember.
#[derive(Default)]
pub(super) struct Printers {
    list: Vec<Printer>,
    text: Text,
    pub threads: Option<usize>,
}

/// A piece's text, and where it starts and ends.
type Draft = (Text, Position, Position);

impl Printers {
    /// Writes the lines for `code[range]`, where an instruction or a region starts.
    pub fn write(
        &mut self,
        code: &Code<'_>,
        range: Range<usize>,
        (target, is_coloured): (&Target, bool),
        output: &mut dyn Write,
    ) -> io::Result<()> {
        let count = range.len().div_ceil(PIECE);
        let piece = |index: usize| range.start + index * PIECE..range.end.min(range.start + (index + 1) * PIECE);
        let threads = match count / PIECES_FOR_THREAD {
            ..2 => 1,
            wanted => {
                let cores = *self.threads.get_or_insert_with(|| thread::available_parallelism().map_or(1, Into::into));
                wanted.min(cores).clamp(1, MAX_THREADS)
            }
        };
        self.list.retain(|printer| printer.target == *target && printer.is_coloured == is_coloured);
        self.list.resize_with(threads.max(self.list.len()), || Printer::new(target, is_coloured));

        let ([own, others @ ..], text) = (&mut self.list[..threads], &mut self.text) else { return Ok(()) };
        thread::scope(|scope| {
            let mut helpers = Vec::new();
            for (number, printer) in (1..).zip(others) {
                let (drafts_in, drafts) = mpsc::sync_channel::<Draft>(QUEUE);
                let (spares_in, spares) = mpsc::channel::<Text>();
                // If a thread cannot start, its channel is closed, and this one does its pieces.
                _ = thread::Builder::new().spawn_scoped(scope, move || {
                    (number..count).step_by(threads).try_for_each(|index| {
                        drafts_in.send(draft(printer, code, piece(index), spares.try_recv().unwrap_or_default()))
                    })
                });
                helpers.push((drafts, spares_in));
            }
            let mut position = Position::at(range.start);
            for index in 0..count {
                let helper = (index % threads).checked_sub(1).map(|number| &helpers[number]);
                match helper.and_then(|(drafts, spares)| Some((drafts.recv().ok()?, spares))) {
                    Some(((lines, start, end), spares)) if start == position => {
                        output.write_all(lines.as_bytes())?;
                        position = end;
                        _ = spares.send(lines);
                    }
                    _ => {
                        text.truncate(0);
                        position = own.print(code, position, piece(index).end, text);
                        output.write_all(text.as_bytes())?;
                    }
                }
            }
            Ok(())
        })
    }
}

fn draft(printer: &mut Printer, code: &Code<'_>, piece: Range<usize>, mut text: Text) -> Draft {
    let region = &code.regions[code.region_at(piece.start)];
    let origin = if piece.start < region.code_start { region.range.start } else { region.code_start };
    let early = origin + (piece.start - origin) / RUN_UP * RUN_UP;
    let start = printer.print(code, Position::at(early.saturating_sub(RUN_UP).max(origin)), piece.start, &mut text);
    text.truncate(0);
    let end = printer.print(code, start, piece.end, &mut text);
    (text, start, end)
}
