//! Turns copies into moves, writes out what was left for late, and gives each instruction its shortest form.

use opsmith_amdgpu_defs::codes::banks::{AGPR, SGPR, VGPR};
use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::machine::{Code, Entry, Item};
use opsmith_core::{Diagnostic, EncodeError, Inst, Operand, Place, Target, Value, View};

use super::emitter::{move_words, words};
use super::equivalents::Equivalents;
use super::lower::Lowered;

const SHORTEST: usize = 4;

struct Shortener<'a> {
    code: &'a mut Code,
    target: &'a Target,
    equivalents: &'a mut Equivalents,
    other: Inst,
}

pub(super) fn shorten(lowered: &mut Lowered, target: &Target, place: Place) -> Result<(), Diagnostic> {
    let Lowered { code, late, equivalents, .. } = lowered;
    let (entries, mut inst) = (code.take(), Inst::default());
    let mut shortener = Shortener { code, target, equivalents, other: Inst::default() };
    for entry in entries {
        let outcome = match shortener.code.view(&entry) {
            Item::Label(_) => {
                shortener.code.keep(entry);
                continue;
            }
            Item::Inst(view) => {
                inst.set(view);
                shortener.add(&mut inst, Some(entry))
            }
            Item::Copy { to, from } if to == from => continue,
            Item::Copy { to, from } => shortener.copy(to, from),
            Item::Opaque { id, operands, .. } => {
                let operands = operands.to_vec();
                late[id as usize].write(id, &operands, target, shortener.code)?;
                continue;
            }
        };
        outcome.map_err(|error| Diagnostic::new(place, error.to_string()))?;
    }
    Ok(())
}

impl Shortener<'_> {
    fn copy(&mut self, to: Operand, from: Operand) -> Result<(), EncodeError> {
        let target = self.target;
        if to.bank() != Some(AGPR) || VAccvgprMovB32::DESC.exists_on(target) {
            return move_words(to, from, target).try_for_each(|mut inst| self.add(&mut inst, None));
        }
        // The first processor with AGPRs has no move between them, so the allocator leaves a VGPR free for that.
        let between = Operand::register(VGPR, super::registers::GO_BETWEEN, 1);
        move_words(to, from, target).try_for_each(|inst| {
            let [to, from] = [0, 1].map(|at| words(inst.operands()[at], 0, 1));
            let mut steps = move_words(between, from, target).chain(move_words(to, between, target));
            steps.try_for_each(|mut step| self.add(&mut step, None))
        })
    }

    /// Adds `inst`, which the code may hold as `entry`, or something shorter that does the same.
    fn add(&mut self, inst: &mut Inst, entry: Option<Entry>) -> Result<(), EncodeError> {
        let Self { code, target, equivalents, other } = self;
        if inst.operands().iter().any(|operand| matches!(operand.value(), Value::Symbol(_))) {
            inst.choose_form(target)?;
            code.push(Item::Inst(inst.view()));
            return Ok(());
        }
        let (desc, bytes) = (inst.desc(), inst.encode(target)?);
        let is_long = inst.form().is_some_and(|form| usize::from(form.layout().size) > SHORTEST);
        // No short form of the vector unit writes an SGPR.
        if is_long && inst.operands().first().is_some_and(|result| result.bank() != Some(SGPR)) {
            for equivalent in equivalents.of(desc, target) {
                if equivalent.rewrite(inst.view(), other)
                    && let Ok(own) = other.encode(target)
                    && other.form().is_some_and(|form| usize::from(form.layout().size) == SHORTEST)
                    && own.len() <= bytes.len()
                {
                    code.push(Item::Inst(other.view()));
                    code.settle_last(other.form(), &own);
                    return Ok(());
                }
            }
        } else if bytes.len() > SHORTEST
            && let Some(mut small) = small_constant(inst.view())
        {
            return self.add(&mut small, None);
        }
        match entry.filter(|_| inst.desc() == desc) {
            Some(entry) => code.keep(entry),
            None => code.push(Item::Inst(inst.view())),
        }
        code.settle_last(inst.form(), &bytes);
        Ok(())
    }
}

fn small_constant(view: View<'_>) -> Option<Inst> {
    let moved = SMovB32::from_view(view)?;
    let number = i16::try_from(moved.src0.to_operand().number()).ok().filter(|&number| number != 0)?;
    Some(SMovkI32::new(moved.sdst.to_operand(), number as u16).into())
}
