//! What the program, and not the hardware, must keep in order: waits for memory, and hazards between instructions.

mod hazards;
mod waits;

pub(crate) use hazards::cure_hazards;
use opsmith_amdgpu_defs::codes::banks;
use opsmith_amdgpu_defs::operands::mask_width;
use opsmith_amdgpu_defs::registers;
use opsmith_codegen::machine::{Code, Item};
use opsmith_core::ir::Type;
use opsmith_core::{Inst, Operand, Register, Target, Value, View};
use smallvec::SmallVec;
pub(crate) use waits::insert_waits;

/// What an instruction does with a register.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Touch {
    Reads,
    /// Reads it as one bit for each lane.
    ReadsMask,
    Writes,
}

/// The registers that an instruction names, and the lane masks that it touches without naming them.
fn touches(view: View<'_>, target: &Target) -> SmallVec<[(Touch, Register); 8]> {
    let mut touches = SmallVec::new();
    let mut touch = |touch, operand: Operand| {
        if let Value::Register(register) = operand.value() {
            touches.push((touch, register));
        }
    };
    view.defs().for_each(|(_, def)| touch(Touch::Writes, def));
    for (index, declared) in view.desc.operands.iter().enumerate().filter(|(_, declared)| !declared.role.is_def()) {
        let read = if declared.kind.types == [Type::I1] { Touch::ReadsMask } else { Touch::Reads };
        view.list(index).iter().for_each(|&element| touch(read, element));
    }
    let effects = view.effects(target);
    for (implicit, bank) in [(registers::VCC, banks::VCC), (registers::EXEC, banks::EXEC)] {
        let register = Register { bank, index: 0, width: mask_width(target) };
        touches.extend(effects.uses.contains(implicit).then_some((Touch::ReadsMask, register)));
        touches.extend(effects.defs.contains(implicit).then_some((Touch::Writes, register)));
    }
    touches
}

fn push(code: &mut Code, inst: impl Into<Inst>, target: &Target) {
    let mut inst = inst.into();
    // A form that is missing here is reported when the code is encoded.
    _ = inst.choose_form(target);
    code.push(Item::Inst(inst.view()));
}
