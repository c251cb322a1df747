//! Accesses to buffers whose descriptors differ by lane: a loop serves the lanes that agree with the first one left.

use opsmith_amdgpu_defs::codes::banks::{self, SGPR};
use opsmith_amdgpu_defs::instructions::{SCbranchExecnz, VCmpEqU32};
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::machine::{Code, Item};
use opsmith_core::{Desc, Inst, Operand, OperandDesc, Role, Target};

use super::{Late, Lowering};
use crate::compile::emitter::{MaskOp, move_words, words};

impl Lowering<'_> {
    /// The opaque item has the operands of `inst`, three masks, and then each descriptor with the lanes' own values.
    pub(super) fn for_each_descriptor(&mut self, inst: &mut Inst) {
        let (declared, mut pairs) = (inst.desc().operands, Vec::new());
        for (operand, _) in
            inst.operands_mut().iter_mut().zip(declared).filter(|(_, it)| it.serves(purposes::DESCRIPTOR))
        {
            if operand.bank() == Some(banks::VGPR) {
                let shared = self.out.code.register(SGPR, operand.width());
                pairs.push([shared, std::mem::replace(operand, shared)]);
            }
        }
        self.out.admit(inst);
        let is_shared = |operand: &Operand| pairs.iter().any(|[shared, _]| shared == operand);
        let role = |(operand, declared): (&Operand, &OperandDesc)| match declared.role {
            role if role == Role::Def || is_shared(operand) => Role::EarlyClobber,
            role => role,
        };
        let mut operands = inst.operands().to_vec();
        let mut roles: Vec<_> = operands.iter().zip(declared).map(role).collect();
        // A result that is also an input is already there when the loop starts.
        for index in 0..roles.len() {
            if let Role::Tied(def) = roles[index] {
                roles[usize::from(def)] = Role::Def;
            }
        }
        roles.resize(operands.len(), Role::Use);
        operands.extend([(); 3].map(|()| self.out.mask()));
        roles.extend([Role::EarlyClobber; 3]);
        operands.extend(pairs.iter().flatten());
        roles.extend(pairs.iter().flat_map(|_| [Role::EarlyClobber, Role::Use]));
        self.later(Late::Waterfall(inst.desc(), inst.operands().len()), &operands, &roles);
        self.out.scc = None;
    }
}

/// Adds the loop around the instruction that has the first `count` operands.
pub(super) fn write(desc: &'static Desc, count: usize, operands: &[Operand], target: &Target, code: &mut Code) {
    let Some((&[all, left, agreeing], pairs)) = operands[count..].split_first_chunk() else { return };
    let (exec, again) = (Operand::register(banks::EXEC, 0, mask_width(target)), code.label());
    let add = |code: &mut Code, inst: Inst| code.push(Item::Inst(inst.view()));
    let assign = |code: &mut Code, to, from| move_words(to, from, target).for_each(|inst| add(code, inst));
    assign(code, all, exec);
    assign(code, left, exec);
    code.push(Item::Label(again));
    for &[shared, own] in pairs.as_chunks().0 {
        assign(code, shared, own);
        for word in 0..shared.width() {
            add(code, VCmpEqU32::new(agreeing, words(shared, word, 1), words(own, word, 1)).into());
            add(code, MaskOp::And.inst(exec, exec, agreeing, target));
        }
    }
    code.push(Item::Inst(opsmith_core::View { desc, form: None, operands: &operands[..count] }));
    add(code, MaskOp::Without.inst(left, left, exec, target));
    assign(code, exec, left);
    add(code, SCbranchExecnz::new(again.operand()).into());
    assign(code, exec, all);
}
