//! Calls of intrinsics, brought into the form that their patterns have.

use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::ir::{Detail, Flags, Inst, Intrinsic, Op, Type, Value};

use super::{Known, Legalizer, Values, WORD, as_bits, carrier};
use crate::compile::intrinsics::*;
use crate::compile::target::{CONSTANT_POINTER, space};
use crate::compile::{policy, wave_size};

/// LLVM's comparisons in the order of their numbers, which start at 32 and at 1.
const INTEGER_PREDICATES: [Op; 10] = {
    use Op::*;
    [IEq, INe, IUgt, IUge, IUlt, IUle, ISgt, ISge, ISlt, ISle]
};
const FLOAT_PREDICATES: [Op; 14] = {
    use Op::*;
    [FOeq, FOgt, FOge, FOlt, FOle, FOne, FOrd, FUno, FUeq, FUgt, FUge, FUlt, FUle, FUne]
};

impl Legalizer<'_> {
    /// `old` has the operands as they were. Gives nothing for a call that stays as it is.
    pub(super) fn intrinsic(&mut self, value: Value, inst: Inst, old: &[Value], args: &[Value]) -> Option<Value> {
        let (intrinsic, ty) = (inst.intrinsic()?, inst.ty);
        let are_words = ty == WORD && args.iter().all(|&arg| self.ty(arg) == WORD);
        let is_float = |arg: Value| self.ty(arg).is_float() && !self.ty(arg).is_vector();
        Some(match (intrinsic, args) {
            // These two serve the back end alone, and trust their operands.
            (ARGUMENT_WORD | APERTURE, _) => self.builder.op(Op::Call, ty, args),
            (WORKITEM_X | WORKITEM_Y | WORKITEM_Z, []) if are_words => {
                let axis = WORKITEM_ID.iter().position(|&id| id == intrinsic)?;
                let Some(largest @ 1..) = self.layout.workgroup[axis].checked_sub(1) else { return Some(self.word(0)) };
                let id = self.call(intrinsic, ty, &[]);
                self.known[id] = Known::at_most(largest);
                id
            }
            (WAVE_SIZE, []) if are_words => self.word(wave_size(self.target)),
            (STATIC_SHARED_SIZE, []) if are_words => self.word(self.layout.shared_bytes),
            (HIDDEN_POINTER, []) if ty == CONSTANT_POINTER => {
                let start = self.layout.hidden_start();
                self.argument_address(start)
            }
            (IS_SHARED | IS_PRIVATE, &[address]) if ty == Type::I1 && self.ty(address).space() == Some(space::FLAT) => {
                self.lies_in(address, if intrinsic == IS_SHARED { space::WORKGROUP } else { space::PRIVATE })
            }
            (CLASS, &[float, classes]) if is_float(float) && self.ty(classes) == WORD => {
                self.op(Op::IsFpClass, ty, &[float, classes])
            }
            (LDEXP, &[float, _]) if is_float(float) => self.float(with_op(inst, Op::Ldexp), ty, args)?,
            (MANTISSA, &[float]) if is_float(float) => self.op(Op::FrexpMantissa, ty, args),
            (EXPONENT, &[float]) if is_float(float) => {
                let mut inst = with_op(inst, Op::FrexpExponent);
                inst.ty = carrier(ty);
                self.float(inst, self.ty(float), args)?
            }
            (UNSIGNED_PRODUCT_24 | SIGNED_PRODUCT_24 | UNSIGNED_HIGH_24 | SIGNED_HIGH_24, &[left, right])
                if are_words =>
            {
                let signed = matches!(intrinsic, SIGNED_PRODUCT_24 | SIGNED_HIGH_24);
                let [left, right] = [left, right].map(|factor| self.extend(factor, 24, signed));
                let op = match intrinsic {
                    UNSIGNED_HIGH_24 => Op::UMulHigh,
                    SIGNED_HIGH_24 => Op::SMulHigh,
                    _ => Op::Mul,
                };
                self.binary(op, left, right)
            }
            (MAKE_DESCRIPTOR, &[base, stride, records, format]) if ty.bits() == 128 && self.ty(base).bits() == 64 => {
                self.descriptor(base, stride, records, format)?
            }
            (COMPARE_INTEGERS | COMPARE_FLOATS, &[left, right, predicate]) if self.ty(old[0]) == self.ty(old[1]) => {
                let (number, own) = (self.bits(predicate)? as usize, self.ty(old[0]));
                let holds = match intrinsic {
                    COMPARE_INTEGERS if own.is_int() && matches!(own.bits(), 16 | 32 | 64) && !own.is_vector() => {
                        self.compare_as(*INTEGER_PREDICATES.get(number.checked_sub(32)?)?, own, left, right)
                    }
                    COMPARE_FLOATS if matches!(own, Type::F32 | Type::F64) => {
                        self.compare(*FLOAT_PREDICATES.get(number.checked_sub(1)?)?, left, right)
                    }
                    _ => return None,
                };
                self.effect(BALLOT, ty, &[holds])
            }
            (READ_EXEC | READ_LOW_EXEC | READ_HIGH_EXEC, [])
                if ty.bits() == if intrinsic == READ_EXEC { 64 } else { 32 } =>
            {
                let all = self.constant(Type::I1, 1);
                let lanes = self.effect(BALLOT, Type::I64, &[all]);
                self.part(lanes, (intrinsic == READ_HIGH_EXEC).into(), ty)
            }
            (SEND | SEND_AND_HALT, &[message, payload]) => {
                self.effect(SET_M0, Type::VOID, &[payload]);
                self.effect(intrinsic, ty, &[message])
            }
            (READ_FIRST_LANE | READ_LANE | WRITE_LANE | PERMUTE_HALVES | UPDATE_DPP | MOVE_DPP | MOVE_DPP8, _) => {
                self.word_by_word(intrinsic, ty, args)?
            }
            (PERMUTE_ROW | PERMUTE_OTHER_ROW, &[before, source, low, high, fetches, bounded]) => {
                let control = self.switches(&[fetches, bounded])?;
                self.word_by_word(intrinsic, ty, &[before, source, low, high, control])?
            }
            _ if ty != Type::VOID && args.len() > 4 && self.ty(args[0]) == Type::I1 && self.ty(args[2]) == Type::I1 => {
                // A product of integers says before each factor whether that is signed.
                let mut args = Values::from_slice(args);
                let second = args.remove(2);
                args[0] = self.switches(&[args[0], second])?;
                self.effect(intrinsic, ty, &args)
            }
            _ if matches!(nature(intrinsic), Some(Nature::Input | Nature::LaneInput | Nature::Arithmetic))
                && ty == carrier(ty) =>
            {
                self.call(intrinsic, ty, args)
            }
            _ if self.builder.function.op_name(value).contains(".buffer.") => {
                self.buffer_access(value, inst, old, args)?
            }
            _ => return None,
        })
    }

    fn effect(&mut self, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Value {
        self.builder.detailed(Op::Intrinsic, ty, args, Flags::NONE, Detail::Intrinsic(intrinsic))
    }

    /// Constant conditions as the bits of one number.
    fn switches(&mut self, conditions: &[Value]) -> Option<Value> {
        let bits = conditions.iter().try_rfold(0, |bits, &condition| Some(bits << 1 | self.bits(condition)? as u32))?;
        Some(self.word(bits))
    }

    /// A move between lanes, for each word of a value of any type.
    fn word_by_word(&mut self, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Option<Value> {
        let data: &[usize] = match intrinsic {
            WRITE_LANE => &[0, 2],
            UPDATE_DPP | PERMUTE_ROW | PERMUTE_OTHER_ROW => &[0, 1],
            _ => &[0],
        };
        if ty == Type::VOID || !data.iter().all(|&at| args.get(at).is_some_and(|&arg| self.ty(arg) == carrier(ty))) {
            return None;
        }
        let mut words = Values::new();
        for index in 0..ty.bits().div_ceil(32) {
            let mut own = Values::from_slice(args);
            for &at in data {
                own[at] =
                    if ty == Type::I1 { self.extend(args[at], 1, false) } else { self.part(args[at], index, WORD) };
            }
            words.push(self.effect(intrinsic, WORD, &own));
        }
        Some(if ty == Type::I1 { self.lowest_bit(words[0]) } else { self.tuple(&words, carrier(ty)) })
    }

    fn descriptor(&mut self, base: Value, stride: Value, records: Value, format: Value) -> Option<Value> {
        // gfx1250 has another layout.
        if self.has::<features::gfx1250_insts>() || self.ty(stride) != WORD || self.ty(format) != WORD {
            return None;
        }
        let [low, high] = self.halves(base);
        let words = [low, self.packed_word(&[high, stride], 16), self.part(records, 0, WORD), format];
        Some(self.tuple(&words, WORD.with_lanes(4)))
    }

    /// A raw access: data as integers, and the last operand as the instruction's cache policy.
    fn buffer_access(&mut self, value: Value, inst: Inst, old: &[Value], args: &[Value]) -> Option<Value> {
        let (mut args, has_data) = (Values::from_slice(args), old.len() == 5);
        let given = self.bits(*args.last()?)? as u32;
        let returns = has_data && inst.ty != Type::VOID;
        let op = (!returns).then_some(if has_data { Op::Store } else { Op::Load });
        *args.last_mut()? = self.word((policy::of_buffer_access(given, op, self.target) | u8::from(returns)).into());
        let ty = if has_data { self.ty(old[0]) } else { inst.ty };
        if !matches!(ty.bits(), 8 | 16 | 32 | 64 | 96 | 128) || (returns && !ty.is_int()) {
            return None;
        } else if has_data {
            args[0] = self.rename(args[0], as_bits(ty));
        }
        let result = if inst.ty == Type::VOID { inst.ty } else { as_bits(ty) };
        let new = self.effect(self.builder.function[value].intrinsic()?, result, &args);
        Some(self.rename(new, carrier(inst.ty)))
    }
}

fn with_op(mut inst: Inst, op: Op) -> Inst {
    (inst.op, inst.detail) = (op, Detail::None);
    inst
}
