//! The steps after register allocation: moves, the shortest forms, waits, hazards, and then bytes or text.

use std::fmt::Write;

use opsmith_codegen::machine::{Code, Item};
use opsmith_core::{EncodeError, Inst, Operand, Target, Value};

use super::emitter::move_words;
use crate::ordering::{Flat, mend};

/// The final code of one kernel.
pub(super) struct Program<'a> {
    target: &'a Target,
    code: Code,
    pub bytes: Vec<u8>,
}

impl<'a> Program<'a> {
    /// Finishes code whose registers are allocated.
    pub fn new(code: &Code, target: &'a Target) -> Result<Self, String> {
        let code = shorten(code, target).map_err(|error| error.to_string())?;
        let code = mend(&code, target, Flat::Anywhere);
        let bytes = encode(&code, target)?;
        Ok(Self { target, code, bytes })
    }

    /// The assembly text. `kernel` keeps its labels apart from those of other kernels.
    pub fn text(self, kernel: usize) -> String {
        let mut text = String::new();
        for item in self.code.items() {
            _ = match (item, item.target()) {
                (Item::Label(label), _) => writeln!(text, ".L{kernel}_{}:", label.0),
                (Item::Inst(view), Some(label)) => {
                    writeln!(text, "\t{} .L{kernel}_{}", view.desc.mnemonic(self.target), label.0)
                }
                (Item::Inst(view), None) => writeln!(text, "\t{}", Inst::from(view).to_text(self.target)),
                (Item::Copy { .. }, _) => unreachable!("copies have become moves"),
            };
        }
        text
    }
}

/// Turns copies into moves, drops labels that nothing names, and gives each instruction its shortest form.
fn shorten(code: &Code, target: &Target) -> Result<Code, EncodeError> {
    let mut is_named = vec![false; code.label_count()];
    code.items().filter_map(Item::target).for_each(|label| is_named[label.0 as usize] = true);
    let mut output = code.emptied();
    for item in code.items() {
        match item {
            Item::Label(label) if is_named[label.0 as usize] => output.push(item),
            Item::Inst(view) => push_shortest(view.into(), target, &mut output)?,
            Item::Copy { to, from } if to != from => {
                move_words(to, from).try_for_each(|inst| push_shortest(inst, target, &mut output))?;
            }
            _ => {}
        }
    }
    Ok(output)
}

fn push_shortest(mut inst: Inst, target: &Target, output: &mut Code) -> Result<(), EncodeError> {
    const SHORTEST: usize = 4;
    let size = inst.choose_form(target)?;
    if let Some([first, second]) = inst.desc().commutes.filter(|_| size > SHORTEST) {
        let mut swapped = inst.clone();
        swapped.set_form(None);
        swapped.operands_mut().swap(first.into(), second.into());
        if swapped.choose_form(target).is_ok_and(|other| other < size) {
            inst = swapped;
        }
    }
    output.push(Item::Inst(inst.view()));
    Ok(())
}

fn encode(code: &Code, target: &Target) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::with_capacity(8 * code.items().len());
    let mut places = vec![0; code.label_count()];
    let mut branches = Vec::new();
    let encoded = |view, distance: i64| {
        let mut inst = Inst::from(view);
        let labels = inst.operands_mut().iter_mut().filter(|operand| matches!(operand.value(), Value::Symbol(_)));
        labels.for_each(|label| *label = Operand::integer(distance));
        inst.encode(target)
    };
    for item in code.items() {
        match item {
            Item::Label(label) => places[label.0 as usize] = bytes.len(),
            Item::Inst(view) => {
                let start = bytes.len();
                bytes.extend_from_slice(&encoded(view, 0).map_err(|error| error.to_string())?);
                branches.extend(item.target().map(|label| (view, label, start..bytes.len())));
            }
            Item::Copy { .. } => unreachable!("copies have become moves"),
        }
    }
    for (view, label, span) in branches {
        let words = (places[label.0 as usize] as i64 - span.end as i64) / 4;
        let branch = i16::try_from(words).ok().and_then(|words| encoded(view, words.into()).ok());
        bytes[span].copy_from_slice(&branch.ok_or("a branch over more than 128 KiB of code is not supported")?);
    }
    Ok(bytes)
}
