//! Rebuilds a function from the operations that the processor has, and simplifies on the way.
//!
//! Doing so in the IR lets the patterns choose the scalar or the vector unit for each piece. The result is typed more
//! loosely than the shared passes allow:
//! - an `i8`, an `i16` or a `bfloat` has become an `i32` whose upper bits are undefined, and a vector is packed in
//!   registers as it is in memory;
//! - `bitcast` and `trunc` only rename registers, `extractelement` takes some from the word with a constant number on,
//!   and `vector` puts its operands side by side;
//! - a `mul` of two words may give 64 bits, the amount of a shift is a word, and `freeze` gives a variable's address.

mod addresses;
mod calls;
mod casts;
mod conditions;
mod division;
mod floats;
mod functions;
mod known;
mod memory;
mod parts;
mod wide;
mod words;

use std::hash::BuildHasher;

use hashbrown::HashTable;
use opsmith_codegen::analysis::Loops;
use opsmith_codegen::ir::{
    Block, Builder, Detail, Flags, Function, Inst, Intrinsic, Op, SecondaryMap, Signature, Type, Value,
};
use opsmith_codegen::passes;
use opsmith_core::{Condition, Target};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use self::known::Known;
use super::arguments::Layout;

const WORD: Type = Type::I32;

type Values = SmallVec<[Value; 4]>;

/// An operation without effects, which may stand in for an equal one.
#[derive(Clone, Copy)]
struct Computed {
    hash: u32,
    value: Value,
    block: Block,
}

/// `layout` learns whether the hidden arguments are needed.
pub(super) fn legalize(function: &mut Function, loops: &Loops, layout: &mut Layout, target: &Target) {
    if floats::may_need_expansion(function) {
        passes::rewrite(function, |builder, value| {
            floats::needs_expansion(builder.function, value, target).then(|| passes::expand(builder, value))?
        });
    }
    let count = function.value_count();
    let mut legalizer = Legalizer {
        target,
        loops,
        layout,
        signed_loads: memory::signed_loads(function),
        new: SecondaryMap::with_capacity(count),
        known: SecondaryMap::with_capacity(3 * count),
        equals: HashTable::with_capacity(count),
        spare: None,
        builder: Builder { place: function.place, function, block: Block::ENTRY },
    };
    let (mut body, mut phis, variables) = (Vec::new(), Vec::new(), legalizer.builder.function.globals());
    for block in legalizer.builder.function.blocks() {
        legalizer.builder.function.take_body(block, &mut body);
        legalizer.builder.block = block;
        if block == Block::ENTRY {
            legalizer.leaves(&variables);
        }
        for &value in &body {
            let inst = legalizer.builder.function[value];
            legalizer.builder.place = inst.place;
            let new = if inst.op == Op::Phi {
                phis.push(value);
                match carrier(inst.ty) {
                    ty if ty == inst.ty => *legalizer.builder.function.body_mut(block).push_mut(value),
                    ty => legalizer.builder.op(Op::Phi, ty, &[]),
                }
            } else {
                legalizer.instruction(value, inst)
            };
            legalizer.new[value] = Some(new);
        }
    }
    for phi in phis {
        let mut incoming: SmallVec<[_; 4]> = legalizer.builder.function.incoming(phi).collect();
        incoming.iter_mut().for_each(|(_, source)| *source = legalizer.translated(*source));
        let new = legalizer.translated(phi);
        legalizer.builder.function.set_incoming(new, &incoming);
    }
}

/// The type that stands for `ty` afterwards.
fn carrier(ty: Type) -> Type {
    if matches!(ty, Type::I8 | Type::I16 | Type::BF16) { WORD } else { ty }
}

/// The integer, or the vector of words, that has the size of `ty`.
fn as_bits(ty: Type) -> Type {
    if ty.bits() <= 64 {
        Type::int(ty.bits().next_power_of_two() as _)
    } else {
        WORD.with_lanes(ty.bits().div_ceil(32) as u8)
    }
}

struct Legalizer<'f> {
    builder: Builder<'f>,
    target: &'f Target,
    loops: &'f Loops,
    layout: &'f mut Layout,
    signed_loads: SecondaryMap<Value, bool>,
    /// What stands for each value of the old function.
    new: SecondaryMap<Value, Option<Value>>,
    known: SecondaryMap<Value, Known>,
    equals: HashTable<Computed>,
    /// The instruction that is being rebuilt, until one of its kind has taken its place.
    spare: Option<Value>,
}

impl Legalizer<'_> {
    fn has<C: Condition>(&self) -> bool {
        self.target.has::<C>()
    }

    fn ty(&self, value: Value) -> Type {
        self.builder.function[value].ty
    }

    fn bits(&self, value: Value) -> Option<u64> {
        self.builder.function.constant_bits(value)
    }

    /// The operands of `value` if it is an `op`.
    fn parts_of(&self, value: Value, op: Op) -> &[Value] {
        if self.builder.function[value].op == op { self.builder.function.args(value) } else { &[] }
    }

    /// The other operand of `value`, and the constant, if it is an `op` with one.
    fn with_constant(&self, value: Value, op: Op) -> Option<(Value, u32)> {
        let &[left, right] = self.parts_of(value, op) else { return None };
        Some((left, self.bits(right)? as u32)).filter(|_| self.ty(value) == WORD)
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.builder.function.constant(ty, bits)
    }

    fn word(&mut self, bits: u32) -> Value {
        self.constant(WORD, bits.into())
    }

    fn translated(&mut self, old: Value) -> Value {
        self.new[old].unwrap_or_else(|| match (self.bits(old), carrier(self.ty(old))) {
            (Some(bits), ty) if ty != self.ty(old) => self.constant(ty, bits),
            _ => old,
        })
    }

    /// Adds an operation without effects as it stands, unless an equal one is at hand.
    fn pure(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags, detail: Detail) -> Value {
        let block = self.builder.block;
        let intrinsic = if let Detail::Intrinsic(intrinsic) = detail { Some(intrinsic) } else { None };
        let hash = FxBuildHasher.hash_one((op, ty, args)) as u32;
        let (function, spread) = (&*self.builder.function, |hash: u32| u64::from(hash) * 0x1_0000_0001);
        let is_equal = |other: &Computed| {
            let inst = &function[other.value];
            other.hash == hash
                && (inst.op, inst.ty, inst.flags, inst.detail) == (op, ty, flags, detail)
                && function.args(other.value) == args
        };
        let entry = self.equals.entry(spread(hash), is_equal, |other| spread(other.hash));
        if let hashbrown::hash_table::Entry::Occupied(equal) = &entry {
            let Computed { value, block: home, .. } = *equal.get();
            // What is used after its loop would count as divergent.
            let is_near = || self.loops.innermost(home).is_none_or(|id| block <= self.loops[id].latch);
            if home == block || (self.loops.dominators.dominates(home, block) && is_near()) {
                return value;
            }
        }
        // Most instructions stay as they are, and so need no new value.
        let value = match self.spare.take_if(|&mut old| (function[old].op, function[old].ty) == (op, ty)) {
            Some(old) => {
                let function = &mut *self.builder.function;
                (function[old].flags, function[old].detail) = (flags, detail);
                function.set_args(old, args);
                function.body_mut(block).push(old);
                old
            }
            None => self.builder.detailed(op, ty, args, flags, detail),
        };
        entry.insert(Computed { hash, value, block });
        self.known[value] = self.deduce(op, intrinsic, ty, args);
        value
    }

    fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.pure(op, ty, args, Flags::NONE, Detail::None)
    }

    fn call(&mut self, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Value {
        self.pure(Op::Intrinsic, ty, args, Flags::NONE, Detail::Intrinsic(intrinsic))
    }

    /// Rebuilds an instruction other than a phi.
    fn instruction(&mut self, value: Value, inst: Inst) -> Value {
        let old = Values::from_slice(self.builder.function.args(value));
        let mut args = Values::from_slice(&old);
        args.iter_mut().for_each(|arg| *arg = self.translated(*arg));
        self.spare = (inst.detail == Detail::None).then_some(value);
        let from = old.first().map_or(Type::VOID, |&first| self.ty(first));
        let rebuilt = match (inst.op, inst.op.signature()) {
            (op, _) if op.is_terminator() => {
                self.builder.function.set_args(value, &args);
                self.builder.function.append(self.builder.block, value);
                return value;
            }
            (Op::Fence, _) => None,
            _ if inst.access().is_some() => self.access(value, inst, &args),
            (Op::Intrinsic, _) => self.intrinsic(value, inst, &old, &args),
            (Op::Freeze, _) => Some(args[0]),
            (Op::Select, _) => Some(self.select(args[0], args[1], args[2])),
            (Op::PtrAdd, _) => Some(self.offset(args[0], args[1], inst.flags)),
            (Op::ExtractElement, _) => self.bits(args[1]).map(|index| self.lane(args[0], index as u32, inst.ty)),
            (Op::BuildVector, _) => Some(self.pack(&args, inst.ty)),
            (Op::Ldexp | Op::IsFpClass | Op::FrexpExponent, _) | (_, Signature::Float(_) | Signature::FloatCompare) => {
                self.float(inst, from, &args)
            }
            (op, Signature::Cast) => self.cast(op, args[0], from, inst.ty, inst.flags),
            (op, Signature::IntCompare) => Some(self.compare_as(op, from, args[0], args[1])),
            (op, Signature::Int(_)) => self.integer(op, inst.ty, &args, inst.flags),
            _ => None,
        };
        // What has no other way stays, and is selected or refused.
        rebuilt.unwrap_or_else(|| self.kept(inst, &old, &args))
    }

    /// The instruction with operands and a result of their old types.
    fn kept(&mut self, inst: Inst, old: &[Value], args: &[Value]) -> Value {
        let args: Values = args.iter().zip(old).map(|(&arg, &old)| self.rename(arg, self.ty(old))).collect();
        let new = self.builder.detailed(inst.op, inst.ty, &args, inst.flags, inst.detail);
        // Nothing may come between a call and its members, so theirs are renamed where they are used.
        if inst.op == Op::Member {
            self.builder.function[new].ty = carrier(inst.ty)
        }
        self.rename(new, carrier(inst.ty))
    }
}
