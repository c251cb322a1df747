//! Rewrites operations on types that no instruction takes into operations on 32-bit words.
//!
//! Doing so in the IR lets the patterns choose the scalar or the vector unit for each piece. A value of less than 32
//! bits lies at the bottom of a register whose other bits are undefined, and from here on a `bitcast` may change the
//! width: it only renames registers.

mod casts;
mod integers;
mod parts;

use opsmith_codegen::ir::{Builder, Flags, Function, Inst, Op, Ordering, Replacements, Signature, Type, Value};
use smallvec::SmallVec;

use super::target::space;

const WORD: Type = Type::I32;
/// How many operations deep [`Legalizer::bound`] looks.
const BOUND_DEPTH: u32 = 4;

pub(super) fn legalize(function: &mut Function) {
    let mut replacements = Replacements::new();
    let (mut body, mut args) = (Vec::new(), Vec::new());
    for block in function.blocks() {
        function.take_body(block, &mut body);
        for &value in &body {
            args.clear();
            args.extend(function.args(value).iter().map(|&arg| replacements[arg].expand().unwrap_or(arg)));
            let inst = function[value];
            match Legalizer(Builder { function, block, place: inst.place }).rewrite(inst, &args) {
                Some(new) => replacements[value] = new.into(),
                None => {
                    function.set_args(value, &args);
                    function.append(block, value);
                }
            }
        }
    }
    function.replace_uses(&replacements);
}

/// The integer, or the vector of words, that has the size of `ty`.
fn as_bits(ty: Type) -> Type {
    if ty.bits() <= 64 { Type::int(ty.bits() as u8) } else { WORD.with_lanes(ty.bits().div_ceil(32) as u8) }
}

struct Legalizer<'f>(Builder<'f>);

impl Legalizer<'_> {
    fn ty(&self, value: Value) -> Type {
        self.0.function[value].ty
    }

    fn word(&mut self, bits: u32) -> Value {
        self.0.function.constant(WORD, bits.into())
    }

    /// Adds an operation, or what it is rewritten to.
    fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.simplify(op, ty, args).unwrap_or_else(|| self.0.op(op, ty, args))
    }

    fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.op(op, self.ty(left), &[left, right])
    }

    fn with_word(&mut self, op: Op, left: Value, right: u32) -> Value {
        let right = self.word(right);
        self.binary(op, left, right)
    }

    fn rename(&mut self, value: Value, ty: Type) -> Value {
        match self.0.function.constant_bits(value) {
            Some(bits) if !ty.is_vector() => self.0.function.constant(ty, bits),
            _ if [self.ty(value), ty].iter().all(|ty| ty.is_int() && !ty.is_vector()) => {
                self.0.resize(Op::Bitcast, value, ty)
            }
            _ => self.0.bitcast(value, ty),
        }
    }

    /// The value that replaces an instruction, unless it stays.
    fn rewrite(&mut self, inst: Inst, args: &[Value]) -> Option<Value> {
        let Some(access) = inst.access() else { return self.simplify(inst.op, inst.ty, args) };
        let (&address, data) = args.split_first()?;
        let ty = data.first().map_or(inst.ty, |&data| self.ty(data));
        if ty.lane_bits() == 1 || inst.op.signature() == Signature::FloatAtomic {
            return None;
        }
        // The scalar unit loads only whole words.
        let is_constant = self.ty(address).space() == Some(space::CONSTANT) && inst.op == Op::Load;
        let widens = is_constant && access.align >= 4 && !access.volatile && access.ordering == Ordering::Plain;
        let bits = if widens && ty.bits() < 32 { WORD } else { as_bits(ty) };
        if bits == ty {
            return None;
        }
        let args: SmallVec<[_; 3]> =
            [address].into_iter().chain(data.iter().map(|&data| self.rename(data, bits))).collect();
        let result = if inst.ty == Type::VOID { Type::VOID } else { bits };
        let new = self.0.detailed(inst.op, result, &args, Flags::NONE, inst.detail);
        Some(self.rename(new, inst.ty))
    }

    fn simplify(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let from = self.ty(*args.first()?);
        match op.signature() {
            Signature::Cast => self.cast(op, args[0], ty),
            Signature::Int(_) | Signature::IntCompare if from.bits() < 32 => self.narrow(op, ty, args),
            Signature::Int(_) if ty == Type::I64 => self.wide(op, args),
            Signature::Int(_) => self.one_word(op, args),
            Signature::Float(_) if matches!(op, Op::CopySign) && ty.bits() <= 32 => {
                let sign = 1 << (ty.bits() - 1);
                let [magnitude, signed] = [args[0], args[1]].map(|arg| self.rename(arg, WORD));
                let (magnitude, sign) =
                    (self.with_word(Op::And, magnitude, sign - 1), self.with_word(Op::And, signed, sign));
                let bits = self.binary(Op::Or, magnitude, sign);
                Some(self.rename(bits, ty))
            }
            _ if op == Op::Freeze => Some(args[0]),
            _ if op == Op::PtrAdd && ty.bits() == 32 => {
                // A variable's address is a constant, which an access can take as its offset if it comes last.
                let start = self.0.function.constant_bits(args[0])?;
                if let Some(offset) = self.0.function.constant_bits(args[1]) {
                    return Some(self.0.function.constant(ty, start + offset));
                }
                let address = self.rename(args[1], ty);
                Some(self.0.offset(address, start, Flags::NONE))
            }
            _ if op == Op::ExtractElement => self.extract(args[0], self.0.function.constant_bits(args[1])? as u32, ty),
            _ if op == Op::BuildVector && matches!(from.bits(), 8 | 16) => Some(self.pack(args, ty)),
            _ => None,
        }
    }
}
