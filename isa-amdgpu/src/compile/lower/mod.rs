//! From the IR to machine code with virtual registers.
//!
//! A value lies in VGPRs, or in SGPRs if the scalar unit computes it. A condition is always a lane mask in SGPRs, and
//! only the bits of the lanes that computed it mean anything.

mod control;
mod division;
mod extrema;
mod inputs;
mod integer;
mod memory;
mod units;

use opsmith_amdgpu_defs::AMDGPU;
use opsmith_amdgpu_defs::classes::{SALU, SMEM};
use opsmith_amdgpu_defs::codes::banks::{SGPR, VGPR};
use opsmith_amdgpu_defs::operands::mask_width;
use opsmith_codegen::analysis::{Loops, Uniformity, Uses};
use opsmith_codegen::ir::{Block, Function, Op, SecondaryMap, Type, Value};
use opsmith_codegen::machine::Code;
use opsmith_codegen::select::{Choice, Input, Match, Selection};
use opsmith_core::{Bank, Diagnostic, Inst, Operand, Target, Width};
use smallvec::SmallVec;

use self::inputs::Inputs;
use super::emitter::{Emitter, MaskOp, home_bank, word, words};
use super::target::Amdgpu;
use super::unsupported;
use crate::object::Setting;

const ALL_LANES: Operand = Operand::integer(-1);
const ZERO: Operand = Operand::integer(0);

/// Lowers a function that is prepared and legalised, and adds to `settings` which inputs it takes.
pub(super) fn lower(
    function: &Function,
    loops: &Loops,
    target: &Target,
    settings: &mut Vec<(Setting, u32)>,
) -> Result<Code, Diagnostic> {
    let uniformity = Uniformity::new(function, loops, &Uses::new(function), &Amdgpu(target));
    let scalar = units::scalar_values(function, &uniformity, target);
    let selection = Selection::new(&AMDGPU, target, function, |value, found| {
        found.classes(target).intersects(SALU | SMEM) == scalar[value] && !memory::is_torn(function, value)
    });
    let mut out = Emitter::new(target);
    let inputs = Inputs::new(function, &mut out, settings);
    let (homes, outgoing) = (SecondaryMap::with_capacity(function.value_count()), SecondaryMap::new());
    let mut lowering =
        Lowering { function, loops, uniformity, scalar, selection: &selection, inputs, homes, outgoing, out };
    lowering.blocks()?;
    lowering.out.check(function.place)?;
    Ok(lowering.out.code)
}

struct Lowering<'a> {
    function: &'a Function,
    loops: &'a Loops,
    uniformity: Uniformity,
    /// Whether the scalar unit computes a value.
    scalar: SecondaryMap<Value, bool>,
    selection: &'a Selection,
    inputs: Inputs,
    /// Where each value that has been lowered lies.
    homes: SecondaryMap<Value, Operand>,
    /// The phis that the jump at the end of each block leads to, with their values from there.
    outgoing: SecondaryMap<Block, Vec<(Value, Value)>>,
    out: Emitter<'a>,
}

impl Lowering<'_> {
    fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    /// How many registers a value takes.
    fn width(&self, value: Value) -> u8 {
        if self.ty(value) == Type::I1 { mask_width(self.out.target) } else { self.ty(value).bits().div_ceil(32) as u8 }
    }

    fn bank(&self, value: Value) -> Bank {
        if self.scalar[value] || self.ty(value) == Type::I1 { SGPR } else { VGPR }
    }

    /// New registers for a value.
    fn register(&mut self, value: Value) -> Operand {
        self.out.code.register(self.bank(value), self.width(value))
    }

    /// The registers or the constant that stand for a value.
    fn operand(&self, value: Value) -> Operand {
        match (self.function.constant_bits(value), self.ty(value).bits()) {
            (None, _) => self.homes[value],
            (Some(1), 1) => ALL_LANES,
            (Some(bits), 64) => Operand::integer(bits as i64),
            (Some(bits), _) => word(bits as u32),
        }
    }

    /// The same for each of the first operands of an instruction.
    fn operands<const N: usize>(&self, value: Value) -> [Operand; N] {
        std::array::from_fn(|index| self.operand(self.function.args(value)[index]))
    }

    /// The operands of `value` if it is an `op`, and a user may take them in its place. After a divergent loop they
    /// may hold what other lanes left in them.
    fn look_through(&self, value: Value, op: Op) -> &[Value] {
        let is_open = self.function[value].op == op && !self.uniformity.escapes_divergent_loop(value);
        if is_open { self.function.args(value) } else { &[] }
    }

    /// Lowers an instruction that is neither a phi nor a terminator.
    fn instruction(&mut self, value: Value) -> Result<(), Diagnostic> {
        let home = match self.selection.get(value) {
            Choice::Absorbed => return Ok(()),
            Choice::Matched(found) => self.matched(value, found),
            Choice::Unmatched => self.expanded(value).ok_or_else(|| self.refusal(value))?,
        };
        self.homes[value] = if self.ty(value) == Type::I1 && self.uniformity.escapes_divergent_loop(value) {
            let kept = self.out.mask();
            self.out.assign_lanes(kept, home);
            kept
        } else if home.bank() == Some(SGPR) && self.bank(value) == VGPR {
            self.out.moved(home, VGPR, self.width(value))
        } else {
            home
        };
        self.out.check(self.function[value].place)
    }

    fn matched(&mut self, value: Value, found: Match<'_>) -> Operand {
        let (mut inst, mut result) = (Inst::new(found.desc), Operand::ABSENT);
        for ((operand, input), declared) in inst.operands_mut().iter_mut().zip(found.inputs).zip(found.desc.operands) {
            match *input {
                Input::Unset => {}
                Input::Number(number) => *operand = Operand::integer(number),
                Input::Result => {
                    result = self.out.code.register(home_bank(declared.kind), self.width(value));
                    *operand = result;
                }
                // The amount of a 64-bit shift is only one word.
                Input::Value(source, flags) if matches!(declared.kind.width, Width::Fixed(1)) => {
                    *operand = words(self.operand(source), 0, 1).with_flags(flags);
                }
                Input::Value(source, flags) => *operand = self.operand(source).with_flags(flags),
            }
        }
        match self.function[value].access() {
            Some(access) => self.access(value, access, inst),
            None => self.out.emit(inst),
        }
        if self.ty(value) == Type::I1 && result.is_absent() {
            result = self.out.combined(MaskOp::Choose, ALL_LANES, ZERO);
            self.out.scc = Some(value);
        }
        result
    }

    /// Lowers what no single instruction computes, if there is a way.
    fn expanded(&mut self, value: Value) -> Option<Operand> {
        let (inst, args) = (self.function[value], self.function.args(value));
        let has_masks = args.iter().chain([&value]).any(|&each| self.ty(each).lane_bits() == 1);
        match inst.op {
            Op::Select => Some(self.select(value)),
            Op::And | Op::Or | Op::Xor if has_masks => Some(self.logic(value)),
            _ if has_masks => None,
            Op::Bitcast | Op::Trunc => {
                Some(words(self.operand(args[0]), 0, self.width(value).min(self.width(args[0]))))
            }
            Op::ExtractElement => {
                let (lane, width) = (self.function.constant_bits(args[1])? as u8, self.width(value));
                Some(words(self.operand(args[0]), lane * width, width))
            }
            Op::BuildVector => {
                let lanes: SmallVec<[_; 4]> = args.iter().map(|&lane| self.operand(lane)).collect();
                Some(self.tuple(self.bank(value), &lanes, self.width(args[0])))
            }
            Op::ZExt => Some(self.tuple(self.bank(value), &[self.operand(args[0]), ZERO], 1)),
            Op::Add | Op::Sub | Op::PtrAdd if inst.ty.bits() == 64 => Some(self.add_with_carry(value)),
            Op::Mul if inst.ty == Type::I64 => self.widening_multiply(value),
            Op::Ctlz | Op::Cttz if inst.ty == Type::I32 => Some(self.count_zeros(value)),
            Op::FNeg | Op::FAbs => Some(self.change_sign(value)),
            Op::FDiv if inst.ty == Type::F32 => Some(self.divide(value)),
            Op::MinNum | Op::MaxNum | Op::Minimum | Op::Maximum | Op::MinimumNum | Op::MaximumNum => {
                self.extremum(value)
            }
            Op::CmpXchg => self.compare_and_swap(value),
            Op::Fence => Some(self.fence(inst.access()?)),
            Op::Intrinsic => self.input(value),
            _ => None,
        }
    }

    /// Consecutive registers that hold `parts`, each of which is `width` wide.
    fn tuple(&mut self, bank: Bank, parts: &[Operand], width: u8) -> Operand {
        let tuple = self.out.code.register(bank, width * parts.len() as u8);
        for (index, &part) in (0..).zip(parts) {
            self.out.assign(words(tuple, index * width, width), part);
        }
        tuple
    }

    fn refusal(&self, value: Value) -> Diagnostic {
        let (inst, name) = (self.function[value], self.function.op_name(value));
        let what = match self.function.args(value) {
            _ if inst.op == Op::Intrinsic => format!("this call of `{name}`"),
            [address, data @ ..] if inst.access().is_some() => {
                format!("`{name}` of `{}` through a `{}`", self.ty(*data.first().unwrap_or(&value)), self.ty(*address))
            }
            [first, ..] if self.ty(*first) != inst.ty => {
                format!("`{name}` from `{}` to `{}`", self.ty(*first), inst.ty)
            }
            _ => format!("`{name}` on `{}`", inst.ty),
        };
        unsupported(inst.place, what)
    }
}
