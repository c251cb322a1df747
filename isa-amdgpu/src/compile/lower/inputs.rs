//! The registers with which the hardware starts a kernel.

use opsmith_amdgpu_defs::codes::banks::{SGPR, VGPR};
use opsmith_amdgpu_defs::instructions::VBfeU32;
use opsmith_codegen::ir::{Function, Intrinsic, Type, Value};
use opsmith_core::{Operand, Register};

use super::Lowering;
use crate::compile::emitter::{Emitter, word};
use crate::compile::target::{CONSTANT_POINTER, DISPATCH_POINTER, KERNARG_POINTER, WORKGROUP_ID, WORKITEM_ID};
use crate::compile::wave_size;
use crate::object::Setting;

/// A wave of 32 is started wrongly on some of these processors unless this many SGPRs are set up.
const MIN_WAVE32_SGPRS: u32 = 16;
/// The first VGPR holds the work-item's x, y and z in this many bits each.
const WORKITEM_BITS: u32 = 10;

pub(super) struct Inputs {
    scalars: Vec<(Intrinsic, Type, Operand)>,
    workitem: Operand,
    /// Whether that holds more than x.
    is_packed: bool,
}

impl Inputs {
    /// Asks for the inputs that `function` uses. They come packed, in a fixed order.
    pub fn new(function: &Function, out: &mut Emitter, settings: &mut Vec<(Setting, u32)>) -> Self {
        let called: Vec<_> = function.instructions().filter_map(|(_, value)| function[value].intrinsic()).collect();
        let is_used = |(intrinsic, _): &(Intrinsic, Setting)| called.contains(intrinsic);
        let pointers = [(DISPATCH_POINTER, Setting::DispatchPointer), (KERNARG_POINTER, Setting::KernargPointer)];
        let ids = WORKGROUP_ID.into_iter().zip([Setting::WorkgroupIdX, Setting::WorkgroupIdY, Setting::WorkgroupIdZ]);
        settings.extend(pointers.into_iter().chain(ids.clone()).map(|input| (input.1, u32::from(is_used(&input)))));
        let (pointers, ids) = (pointers.into_iter().filter(is_used), ids.filter(is_used));

        let least = if wave_size(out.target) == 32 { MIN_WAVE32_SGPRS - ids.clone().count() as u32 } else { 0 };
        let user_count = least.max(2 * pointers.clone().count() as u32);
        settings.push((Setting::UserSgprCount, user_count));
        let pointers = pointers.zip((0..).step_by(2)).map(|(input, index)| (input, index, CONSTANT_POINTER));
        let ids = ids.zip(user_count..).map(|(input, index)| (input, index, Type::I32));
        let mut scalars = Vec::new();
        for ((intrinsic, _), index, ty) in pointers.chain(ids) {
            scalars.push((
                intrinsic,
                ty,
                out.code.input(Register { bank: SGPR, index, width: (ty.bits() / 32) as u8 }),
            ));
        }

        let last_dimension = WORKITEM_ID.iter().rposition(|id| called.contains(id)).unwrap_or(0);
        settings.push((Setting::WorkitemId, last_dimension as u32));
        let workitem = out.code.input(Register { bank: VGPR, index: 0, width: 1 });
        Self { scalars, workitem, is_packed: last_dimension > 0 }
    }
}

impl Lowering<'_> {
    /// A call of an intrinsic that gives an input.
    pub(super) fn input(&mut self, value: Value) -> Option<Operand> {
        let (intrinsic, ty) = (self.function[value].intrinsic()?, self.ty(value));
        if let Some(&(.., register)) = self.inputs.scalars.iter().find(|input| (input.0, input.1) == (intrinsic, ty)) {
            return Some(register);
        }
        let dimension = WORKITEM_ID.iter().position(|&id| id == intrinsic && ty == Type::I32)? as u32;
        if !self.inputs.is_packed {
            return Some(self.inputs.workitem);
        }
        let [id] = self.out.vgprs();
        self.out.emit(VBfeU32::new(id, self.inputs.workitem, word(dimension * WORKITEM_BITS), word(WORKITEM_BITS)));
        Some(id)
    }
}
