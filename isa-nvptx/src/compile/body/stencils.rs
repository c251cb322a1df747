//! Most instructions differ from an earlier one only in their registers and labels. Each such shape is checked and
//! printed once, and then filled in.

use std::cell::RefCell;
use std::ops::Range;

use opsmith_core::{Inst, Operand, Symbol, Text, Value, View, Virtual};
use opsmith_nvptx_defs::text::{self, Named, Names, Numbered};
use rustc_hash::FxHashMap;

/// Text is copied in pieces of this size, and the excess cut off again.
const PIECE: usize = 16;

/// The three digits of each number below 1000.
static DIGITS: &str = {
    const BYTES: [u8; 3003] = {
        let (mut bytes, mut at) = ([b'0'; 3003], 0);
        while at < 3000 {
            bytes[at] += (at / 3 / [100, 10, 1][at % 3] % 10) as u8;
            at += 1;
        }
        bytes
    };
    let Ok(digits) = str::from_utf8(&BYTES) else { unreachable!() };
    digits
};

/// Some text, and then the number of the operand with this index, if any.
struct Piece {
    start: usize,
    len: usize,
    operand: Option<usize>,
}

#[inline(always)]
fn push_first<const N: usize>(out: &mut String, text: &str, start: usize, count: usize) {
    out.push_str(&text[start..start + N]);
    out.truncate(out.len() - N + count);
}

fn push_number(out: &mut String, number: usize) {
    let count = match number {
        1000.. => {
            push_number(out, number / 1000);
            3
        }
        _ => 1 + usize::from(number >= 10) + usize::from(number >= 100),
    };
    push_first::<4>(out, DIGITS, number % 1000 * 3 + 3 - count, count);
}

#[derive(Default)]
pub struct Stencils {
    /// By the operands with their indices for numbers, and then the instruction's address.
    known: FxHashMap<Box<[Operand]>, Range<usize>>,
    pieces: Vec<Piece>,
    /// It is all ASCII.
    text: String,
    key: Vec<Operand>,
}

/// The number that a stencil leaves open, and the operand with `instead` for it.
fn renumbered(operand: Operand, instead: u32) -> Option<(u32, Operand)> {
    let (number, value) = match operand.value() {
        Value::Virtual(it) => (it.id, Value::Virtual(Virtual { id: instead, ..it })),
        Value::Symbol(it) if Named::of(operand) == Some(Named::Label) => {
            (it.id, Value::Symbol(Symbol { id: instead, ..it }))
        }
        _ => return None,
    };
    Some((number, Operand::new(value).with_flags(operand.flags)))
}

/// Writes names without their numbers, and notes where those go.
struct Holes<'a>(Numbered<'a>, RefCell<Vec<(usize, usize)>>);

impl Names for Holes<'_> {
    fn write(&self, operand: Operand, text: &mut Text) {
        self.0.write(operand, text);
        if let Some((index, _)) = renumbered(operand, 0) {
            text.truncate(text.len() - 1 - index.checked_ilog10().unwrap_or(0) as usize);
            self.1.borrow_mut().push((text.len(), index as usize));
        }
    }
}

impl Stencils {
    /// Writes a line. `check` sees the instruction if its shape is new.
    pub fn write(
        &mut self,
        inst: &Inst,
        names: &[String],
        out: &mut String,
        check: impl FnOnce() -> Result<(), String>,
    ) -> Result<(), String> {
        let view = inst.view();
        self.key.clear();
        self.key.extend((0..).zip(view.operands).map(|(index, &it)| renumbered(it, index).map_or(it, |it| it.1)));
        self.key.push(Operand::integer(std::ptr::from_ref(view.desc).addr() as i64));
        let pieces = match self.known.get(&self.key[..]) {
            Some(pieces) => pieces.clone(),
            None => check().map(|()| self.add(view, names))?,
        };
        for &Piece { start, len, operand } in &self.pieces[pieces] {
            push_first::<PIECE>(out, &self.text, start, len);
            if let Some((number, _)) = operand.and_then(|index| renumbered(view.operands[index], 0)) {
                push_number(out, number as usize);
            }
        }
        Ok(())
    }

    fn add(&mut self, view: View<'_>, names: &[String]) -> Range<usize> {
        let (mut line, holes) = (Text::new(), Holes(Numbered(names), RefCell::default()));
        line.str("\t");
        text::print(View { operands: &self.key[..view.operands.len()], ..view }, &holes, &mut line);
        line.str(";\n");
        let (first, base, mut start) = (self.pieces.len(), self.text.len(), 0);
        self.text += &String::from_utf8_lossy(line.as_bytes());
        self.text.extend([' '; PIECE]);
        let ends = holes.1.into_inner().into_iter().map(|(end, index)| (end, Some(index)));
        for (end, operand) in ends.chain([(line.len(), None)]) {
            while end - start > PIECE {
                self.pieces.push(Piece { start: base + start, len: PIECE, operand: None });
                start += PIECE;
            }
            self.pieces.push(Piece { start: base + start, len: end - start, operand });
            start = end;
        }
        self.known.insert(self.key[..].into(), first..self.pieces.len());
        first..self.pieces.len()
    }
}
