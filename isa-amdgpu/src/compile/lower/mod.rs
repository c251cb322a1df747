//! From the IR to machine code with virtual registers.
//!
//! A value lies in VGPRs, or in SGPRs if the scalar unit computes it. A condition is always a lane mask in SGPRs, and
//! only the bits of the lanes that computed it mean anything.

mod assembly;
mod combine;
mod control;
mod division;
mod inputs;
mod integer;
mod lanes;
mod late;
mod memory;
mod model;
mod parts;
mod refusal;
mod route;
mod schedule;
mod units;
mod waterfall;

use opsmith_amdgpu_defs::classes::{LDS, MATRIX, SALU, SMEM, VALU, VMEM};
use opsmith_amdgpu_defs::codes::banks::{AGPR, SGPR, VGPR};
use opsmith_amdgpu_defs::prelude::*;
use opsmith_codegen::analysis::{Loops, Outgoing, Uniformity, Uses};
use opsmith_codegen::ir::{self, Block, Function, Op, Ordering, SecondaryMap, Type, Value};
use opsmith_codegen::machine::Code;
use opsmith_codegen::select::{Choice, Input, Match, Selection};
use opsmith_core::{Bank, Classes, Diagnostic, Flags, Inst, Operand, Role, Target, Width};

pub(super) use self::assembly::{asked_bank, numbered};
use self::inputs::Inputs;
pub(super) use self::inputs::{Scratch, Start};
pub(super) use self::late::Late;
use self::units::Unit;
use super::emitter::{ALL_LANES, Emitter, MaskOp, ZERO, home_bank, word, words};
use super::equivalents::Equivalents;
use super::intrinsics;
use super::target::Amdgpu;
use crate::object::Setting;

/// What lowering makes of a kernel.
pub(super) struct Lowered {
    pub code: Code,
    /// What each opaque item stands for.
    pub late: Vec<Late>,
    /// Those that the emitter has found, which shortening asks for again.
    pub equivalents: Equivalents,
    /// The settings that ask for the kernel's inputs.
    pub settings: Vec<(Setting, u32)>,
    pub scratch: Scratch,
    /// How many SGPRs the wave is started with.
    pub initial_sgprs: u32,
    /// Whether a scalar load reads memory that may be written later.
    pub overwrites_loaded: bool,
}

/// Lowers a function that is prepared and legalised.
pub(super) fn lower(function: &Function, loops: &Loops, start: Start, target: &Target) -> Result<Lowered, Diagnostic> {
    let uses = Uses::new(function);
    let uniformity = Uniformity::new(function, loops, &uses, &Amdgpu(target));
    let units = units::choose(function, &uses, &uniformity, target);
    let wanted = |value| match units[value] {
        Unit::Scalar => SALU | SMEM,
        Unit::Vector | Unit::VectorThenScalar => VALU | VMEM | LDS,
        Unit::Any => Classes::NONE,
    };
    let is_alone = start.workgroup_size <= super::wave_size(target);
    let mut suits = |value, _: Match<'_>| {
        let is_needless = is_alone && function[value].intrinsic() == Some(intrinsics::BARRIER);
        !is_torn(function, value) && !is_needless
    };
    let selection = Selection::among(crate::isa(target), target, function, &wanted, &mut suits);
    let count = function.blocks().map(|block| function.body(block).len()).sum::<usize>();
    let mut lowering = Lowering {
        function,
        loops,
        uses,
        uniformity,
        units,
        selection: &selection,
        inputs: Inputs::default(),
        homes: SecondaryMap::with_capacity(function.value_count()),
        outgoing: Outgoing::new(function),
        is_done: SecondaryMap::new(),
        waiting_store: None,
        overwrites_loaded: false,
        spare: Some(Box::default()),
        start,
        late: Vec::new(),
        out: Emitter::new(target, Code::with_blocks(function.block_count(), count + count / 2)),
    };
    let settings = lowering.blocks(count)?;
    lowering.out.check(function.place)?;
    let Lowering { inputs: Inputs { scratch, initial_sgprs, .. }, late, overwrites_loaded, out, .. } = lowering;
    Ok(Lowered {
        code: out.code,
        late,
        equivalents: out.equivalents,
        settings,
        scratch,
        initial_sgprs,
        overwrites_loaded,
    })
}

/// Whether `value` is an atomic access that memory cannot do in one step.
fn is_torn(function: &Function, value: Value) -> bool {
    let access = function[value].access().filter(|access| access.ordering != Ordering::Plain);
    let ty = || if function[value].op == Op::Store { function.accessed_type(value) } else { function[value].ty };
    access.is_some_and(|access| ty().bytes() > access.align.min(8))
}

struct Lowering<'a> {
    function: &'a Function,
    loops: &'a Loops,
    uses: Uses,
    uniformity: Uniformity,
    units: SecondaryMap<Value, Unit>,
    selection: &'a Selection,
    inputs: Inputs,
    /// Where each value that has been lowered lies.
    homes: SecondaryMap<Value, Operand>,
    outgoing: Outgoing,
    /// The accesses that were lowered along with another.
    is_done: SecondaryMap<Value, bool>,
    /// A store that is left to a later one, and that one.
    waiting_store: Option<(Value, Value)>,
    overwrites_loaded: bool,
    /// Room for the instruction that is being built.
    spare: Option<Box<Inst>>,
    start: Start,
    late: Vec<Late>,
    out: Emitter<'a>,
}

impl Lowering<'_> {
    fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    /// How many registers a value takes.
    fn width(&self, value: Value) -> u8 {
        match self.ty(value) {
            Type::I1 => mask_width(self.out.target),
            // Whatever uses a wider value is refused.
            ty => ty.bits().div_ceil(32).min(u8::MAX.into()) as u8,
        }
    }

    fn is_scalar(&self, value: Value) -> bool {
        self.units[value] == Unit::Scalar
    }

    fn bank(&self, value: Value) -> Bank {
        let is_scalar = match self.units[value] {
            Unit::Any => !self.uniformity.is_divergent(value),
            unit => unit != Unit::Vector,
        };
        if is_scalar || self.ty(value) == Type::I1 { SGPR } else { VGPR }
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
        let is_computed =
            || self.function.args(value).iter().all(|&arg| !matches!(self.selection.get(arg), Choice::Absorbed));
        if is_open && is_computed() { self.function.args(value) } else { &[] }
    }

    /// The two words of 64 bits, without the moves that put them side by side.
    fn halves_of(&self, value: Value) -> [Operand; 2] {
        let inner = self.look_through(value, Op::Bitcast).first().copied().unwrap_or(value);
        match *self.look_through(inner, Op::BuildVector) {
            [low, high] => [self.operand(low), self.operand(high)],
            _ => super::emitter::halves(self.operand(value)),
        }
    }

    /// The VGPR whose upper half is `value`, where an instruction can name that.
    fn upper_half(&self, value: Value) -> Option<Operand> {
        let is_half = self.ty(value).bits() == 16 && self.out.target.has::<features::true16>();
        is_half.then(|| self.half(value)).filter(|&(_, is_upper)| is_upper).map(|(whole, _)| whole)
    }

    /// Lowers an instruction that is neither a phi nor a terminator, and that those `ahead` follow.
    fn instruction(&mut self, block: Block, value: Value, ahead: &[Value]) -> Result<(), Diagnostic> {
        if self.function[value].access().is_some() {
            self.overwrites_loaded |=
                self.is_scalar(value) && !self.function[value].flags.contains(ir::Flags::INVARIANT);
            if self.is_done[value] || self.combined(value, ahead) {
                return self.out.check(self.function[value].place);
            }
        }
        let home = match (self.selection.get(value), self.function[value].op) {
            (Choice::Absorbed, _) => return Ok(()),
            (_, Op::InlineAsm) => self.assembly(block, value)?,
            (Choice::Matched(found), _) => self.matched(block, value, found)?,
            (Choice::Unmatched, _) => self.expanded(block, value).ok_or_else(|| self.refusal(value))?,
        };
        self.homes[value] = match (home.bank(), self.bank(value)) {
            _ if self.ty(value) == Type::I1 && self.uniformity.escapes_divergent_loop(value) => {
                let kept = self.out.gathering_mask();
                self.out.assign_lanes(kept, home);
                kept
            }
            (Some(own), bank) if own != bank => self.out.moved(home, bank, home.width()),
            _ => home,
        };
        self.out.check(self.function[value].place)
    }

    fn matched(&mut self, block: Block, value: Value, found: Match<'_>) -> Result<Operand, Diagnostic> {
        let (mut inst, mut result, target) = (self.spare.take().unwrap_or_default(), Operand::ABSENT, self.out.target);
        let has_members = self.ty(value) == Type::VOID && !self.uses.of(value).is_empty();
        let mut members = if has_members { self.function.members(block, value) } else { &[] }.iter();
        let mut is_described_by_lane = false;
        inst.reset(found.desc);
        for ((operand, input), declared) in inst.operands_mut().iter_mut().zip(found.inputs).zip(found.desc.operands) {
            match *input {
                Input::Unset if declared.role.is_def() => *operand = self.out.discarded_mask(),
                Input::Unset => {}
                Input::Number(number) => *operand = Operand::integer(number),
                Input::Result => {
                    let own = members.next().copied().unwrap_or(value);
                    // The first matrix unit writes only to its own registers.
                    let is_first_unit = target.has::<condition!(all(mai_insts, not(gfx90a_insts)))>();
                    let bank = if is_first_unit && found.classes(target).intersects(MATRIX) {
                        AGPR
                    } else {
                        home_bank(declared.kind)
                    };
                    let width = if let Width::Fixed(width) = declared.kind.width { width } else { self.width(own) };
                    *operand = self.out.code.register(bank, width.max(self.width(own)));
                    let home = words(*operand, 0, self.width(own));
                    if has_members { self.homes[own] = home } else { result = home }
                }
                Input::Value(source, flags) => {
                    is_described_by_lane |=
                        declared.serves(purposes::DESCRIPTOR) && self.uniformity.is_divergent(source);
                    let upper = self
                        .upper_half(source)
                        .filter(|_| declared.role == Role::Use && declared.kind.flags.contains(Flags::HIGH));
                    *operand = upper
                        .map_or(self.operand(source).with_flags(flags), |whole| whole.with_flags(flags | Flags::HIGH));
                }
            }
        }
        match self.function[value].access() {
            Some(access) => self.access(value, access, &mut inst),
            None if is_described_by_lane => self.for_each_descriptor(&mut inst),
            None => {
                if !self.is_scalar(value) {
                    self.take_in_parts(value, found, &mut inst);
                }
                self.out.add(&mut inst);
            }
        }
        self.spare = Some(inst);
        if self.ty(value) == Type::I1 && result.is_absent() {
            result = self.out.combined(MaskOp::Choose, ALL_LANES, ZERO);
            self.out.scc = Some(value);
        }
        Ok(result)
    }

    /// Lowers what no single instruction computes, if there is a way.
    fn expanded(&mut self, block: Block, value: Value) -> Option<Operand> {
        let (inst, args) = (self.function[value], self.function.args(value));
        match inst.op {
            Op::Select => Some(self.select(value)),
            Op::And | Op::Or | Op::Xor if inst.ty == Type::I1 => Some(self.logic(value)),
            Op::Intrinsic => {
                let simple =
                    self.input(value).or_else(|| self.across_lanes(value)).or_else(|| self.scalar_field(value));
                simple.or_else(|| self.division_step(block, value))
            }
            Op::Member => Some(self.homes[value]).filter(|home| !home.is_absent()),
            _ if args.iter().chain([&value]).any(|&each| self.ty(each).lane_bits() == 1) => None,
            Op::Bitcast | Op::Trunc => Some(words(self.operand(args[0]), 0, self.width(value))),
            Op::ExtractElement => {
                Some(words(self.operand(args[0]), self.function.constant_bits(args[1])? as u8, self.width(value)))
            }
            Op::BuildVector if args.iter().all(|&part| self.operand(part) == ZERO) => Some(ZERO),
            Op::BuildVector => {
                let (tuple, width) = (self.register(value), self.width(args[0]));
                for (index, &part) in (0..).zip(args) {
                    self.out.assign(words(tuple, index * width, width), self.operand(part));
                }
                Some(tuple)
            }
            Op::Add | Op::Sub | Op::PtrAdd if inst.ty.bits() == 64 => Some(self.add_with_carry(value)),
            Op::Mul if inst.ty == Type::I64 && self.is_scalar(value) => Some(self.scalar_product(value)),
            Op::FNeg | Op::FAbs if !inst.ty.is_vector() => Some(self.change_sign(value)),
            Op::FDiv if matches!(inst.ty, Type::F32 | Type::F64) => Some(self.divide(value)),
            Op::Freeze => self.variable_address(args[0]),
            Op::Load if self.is_scalar(value) && self.width(value) == 3 => Some(self.three_scalar_words(value)),
            Op::Fence => Some(self.fence(inst.access()?)),
            _ => None,
        }
    }
}
