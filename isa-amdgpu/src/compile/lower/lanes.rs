//! The intrinsics on the whole wave that no single pattern covers.

use opsmith_amdgpu_defs::codes::banks::{SGPR, VGPR};
use opsmith_amdgpu_defs::instructions::*;
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Type, Value};
use opsmith_core::{Inst, Operand, Role};

use super::{Late, Lowering};
use crate::compile::emitter::{ALL_LANES, MaskOp, ZERO, halves, words};
use crate::compile::intrinsics::*;
use crate::compile::wave_size;

const GET_TIME: Message = Message(131);
const CYCLE_REGISTERS: [u16; 2] = [29, 30];

impl Lowering<'_> {
    pub(super) fn across_lanes(&mut self, value: Value) -> Option<Operand> {
        let (ty, args) = (self.ty(value), self.function.args(value));
        let number = |arg: Value| self.function.constant_bits(arg).map(|bits| bits as u32);
        let (target, exec) = (self.out.target, self.out.exec());
        match (self.function[value].intrinsic()?, args) {
            (BALLOT, &[condition]) if self.ty(condition) == Type::I1 && matches!(ty, Type::I32 | Type::I64) => {
                let (lanes, result) =
                    (self.out.combined(MaskOp::And, self.operand(condition), exec), self.out.code.register(SGPR, 2));
                self.out.assign(words(result, 1, 1), ZERO);
                let whole = if lanes.width() == 2 { lanes } else { result };
                self.out.assign(words(result, 0, 1), words(lanes, 0, 1));
                Some(words(whole, 0, self.width(value)))
            }
            (INVERSE_BALLOT, &[lanes]) if ty == Type::I1 && self.width(lanes) >= exec.width() => {
                Some(self.out.moved(words(self.operand(lanes), 0, exec.width()), SGPR, exec.width()))
            }
            (UPDATE_DPP, &[before, source, pattern, rows, banks, bounded]) => {
                let dpp = Dpp::in_rows(number(pattern)?, number(rows)?, number(banks)?, number(bounded)? != 0)?;
                self.move_across(dpp, before, source)
            }
            (MOVE_DPP, &[source, pattern, rows, banks, bounded]) => {
                let dpp = Dpp::in_rows(number(pattern)?, number(rows)?, number(banks)?, number(bounded)? != 0)?;
                self.move_across(dpp, source, source)
            }
            (MOVE_DPP8, &[source, lanes]) => {
                let lanes = number(lanes)?;
                self.move_across(Dpp::dpp8(std::array::from_fn(|lane| (lanes >> (3 * lane)) as u8)), source, source)
            }
            (SET_M0, &[payload]) if self.ty(payload) == Type::I32 => {
                let payload = self.out.moved(self.operand(payload), SGPR, 1);
                self.out.assign(S::M0.into(), payload);
                self.out.is_lds_open = false;
                Some(Operand::ABSENT)
            }
            (CYCLES, []) if ty == Type::I64 && target.has::<condition!(gfx11..)>() => Some(self.cycles()),
            (TIME, []) if ty == Type::I64 && SSendmsgRtnB64::DESC.exists_on(target) => {
                let time = self.out.code.register(SGPR, 2);
                self.out.emit(SSendmsgRtnB64::new(time, GET_TIME));
                Some(time)
            }
            // A workgroup of one wave has nobody to wait for.
            (BARRIER, []) if ty == Type::VOID && self.start.workgroup_size <= wave_size(target) => {
                Some(Operand::ABSENT)
            }
            (BARRIER, []) if ty == Type::VOID && SBarrierWait::DESC.exists_on(target) => {
                self.out.emit(SBarrierSignal::new(ALL_LANES));
                self.out.emit(SBarrierWait::new(u16::MAX));
                Some(Operand::ABSENT)
            }
            // Nothing is moved past an opaque item, which is all that these ask.
            (WAVE_BARRIER | SCHEDULING_BARRIER | SCHEDULING_GROUP | SCHEDULING_STRATEGY, _) if ty == Type::VOID => {
                self.later(Late::Nothing, &[], &[]);
                Some(Operand::ABSENT)
            }
            _ => None,
        }
    }

    /// The shader clock from hardware registers. It has 20 bits before gfx12.
    fn cycles(&mut self) -> Operand {
        let (cycles, [low_bits, high_bits]) = (self.out.code.register(SGPR, 2), CYCLE_REGISTERS);
        let [low, high] = halves(cycles);
        if self.out.target.has::<condition!(gfx12..)>() {
            // If the upper word changes meanwhile, the lower one has just been zero.
            let earlier = self.out.code.register(SGPR, 1);
            for (to, id) in [(earlier, high_bits), (low, low_bits), (high, high_bits)] {
                self.out.emit(SGetregB32::new(to, HardwareBits::new(id, 0, 32)));
            }
            self.out.emit(SCmpEqU32::new(earlier, high));
            self.out.emit(SCselectB32::new(low, low, ZERO));
        } else {
            self.out.emit(SGetregB32::new(low, HardwareBits::new(low_bits, 0, 20)));
            self.out.assign(high, ZERO);
        }
        cycles
    }

    /// A lane that the pattern does not write keeps `before`, which the move's declaration has no operand for.
    fn move_across(&mut self, dpp: Dpp, before: Value, source: Value) -> Option<Operand> {
        let source = self.out.in_vgpr(self.operand(source), 1);
        let result = self.out.moved(self.operand(before), VGPR, 1);
        let mut inst = Inst::from(VMovB32 { dpp, ..VMovB32::new(result, source) });
        inst.choose_form(self.out.target).ok()?;
        self.later(Late::Move(dpp), &[result, source, result], &[Role::Def, Role::Use, Role::Tied(0)]);
        Some(result)
    }
}
