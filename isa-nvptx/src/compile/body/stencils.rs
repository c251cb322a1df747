//! Most instructions differ from an earlier one only in their registers and labels. Each such shape is checked and
//! printed once, and then filled in.

use std::cell::RefCell;
use std::ops::Range;

use opsmith_core::{Inst, Operand, Symbol, Text, Value, View, Virtual};
use opsmith_nvptx_defs::text::{self, Named, Names, Numbered};
use rustc_hash::FxHashMap;

/// Text, and then the number of the operand with this index, if any.
type Piece = (Range<usize>, Option<usize>);

#[derive(Default)]
pub struct Stencils {
    /// By the operands with their indices for numbers, and then the instruction's address.
    known: FxHashMap<Box<[Operand]>, Range<usize>>,
    pieces: Vec<Piece>,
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
        out: &mut Text,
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
        for (text, operand) in &self.pieces[pieces] {
            out.str(&self.text[text.clone()]);
            if let Some((number, _)) = operand.and_then(|index| renumbered(view.operands[index], 0)) {
                out.decimal(number.into());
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
        let ends = holes.1.into_inner().into_iter().map(|(end, index)| (end, Some(index)));
        for (end, operand) in ends.chain([(line.len(), None)]) {
            self.pieces.push((base + std::mem::replace(&mut start, end)..base + end, operand));
        }
        self.known.insert(self.key[..].into(), first..self.pieces.len());
        first..self.pieces.len()
    }
}
