//! Code that goes through the allocator as one opaque item, and is written out once its operands have their places.

use opsmith_amdgpu_defs::instructions::VMovB32;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::Piece;
use opsmith_codegen::machine::{Code, Item};
use opsmith_core::{Desc, Diagnostic, Inst, Operand, Place, Role, Target};

use super::{Lowering, assembly, waterfall};

/// What an opaque item stands for.
pub(in crate::compile) enum Late {
    Nothing,
    /// A move between lanes from the second operand to the first.
    Move(Dpp),
    /// An access to a buffer, once for each descriptor that the lanes have.
    Waterfall(&'static Desc, usize),
    Assembly(Vec<Piece>, Place),
}

impl Lowering<'_> {
    pub(super) fn later(&mut self, late: Late, operands: &[Operand], roles: &[Role]) {
        // An early write takes its register just before the item, where the one before may still hold it.
        if roles.contains(&Role::EarlyClobber) {
            self.later(Late::Nothing, &[], &[]);
        }
        self.out.code.push(Item::Opaque { id: self.late.len() as u32, operands, roles });
        self.late.push(late);
    }
}

impl Late {
    /// Adds the instructions.
    pub fn write(&self, id: u32, operands: &[Operand], target: &Target, code: &mut Code) -> Result<(), Diagnostic> {
        match *self {
            Self::Nothing => {}
            Self::Move(dpp) => {
                let inst = Inst::from(VMovB32 { dpp, ..VMovB32::new(operands[0], operands[1]) });
                code.push(Item::Inst(inst.view()));
            }
            Self::Waterfall(desc, count) => waterfall::write(desc, count, operands, target, code),
            Self::Assembly(ref template, place) => assembly::write(template, place, id, operands, target, code)?,
        }
        Ok(())
    }
}
