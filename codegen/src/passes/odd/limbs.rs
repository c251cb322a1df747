//! The basic operations on odd integers. Each becomes one word of 32 bits, or else words of 64, the lowest first. The
//! bits above its width are always zero.

use opsmith_core::Diagnostic;
use smallvec::{SmallVec, smallvec};

use crate::ir::{
    Block, Builder, Detail, Function, Inst, Op, Replacements, SecondaryMap, Signature, Type, Value, WITHIN_OBJECT,
};

type Limbs = SmallVec<[Value; 2]>;

/// Works on blocks in reverse postorder.
pub(super) fn split(function: &mut Function) -> Result<(), Diagnostic> {
    let builder = Builder { place: function.place, function, block: Block::ENTRY };
    let mut splitter = Splitter { b: builder, limbs: SecondaryMap::new() };
    let (mut replacements, mut body, mut phis) = (Replacements::new(), Vec::new(), Vec::new());
    for block in splitter.b.function.blocks() {
        splitter.b.function.take_body(block, &mut body);
        for &value in &body {
            let (inst, args) = (splitter.b.function[value], splitter.b.function.args(value).to_vec());
            (splitter.b.block, splitter.b.place) = (block, inst.place);
            if !inst.ty.is_odd_int() && !args.iter().any(|&arg| splitter.b.ty(arg).is_odd_int()) {
                splitter.b.function.body_mut(block).push(value);
                continue;
            }
            let limbs = splitter.instruction(inst, &args).ok_or_else(|| {
                let name = splitter.b.function.op_name(value);
                Diagnostic::new(
                    inst.place,
                    format!("`{name}` takes and gives only integers of 1, 8, 16, 32 or 64 bits"),
                )
            })?;
            phis.extend((inst.op == Op::Phi).then_some(value));
            if inst.ty.is_odd_int() {
                splitter.limbs[value] = limbs;
            } else if inst.ty != Type::VOID {
                replacements[value] = splitter.b.resize(Op::ZExt, limbs[0], inst.ty).into();
            }
        }
    }
    for phi in phis {
        for (from, arg) in splitter.b.function.incoming(phi).collect::<Vec<_>>() {
            for (new, limb) in splitter.of(phi).into_iter().zip(splitter.of(arg)) {
                splitter.b.function.add_incoming(new, from, limb);
            }
        }
    }
    function.replace_chains(replacements);
    Ok(())
}

/// The type and the number of the words of an integer.
fn shape(ty: Type) -> (Type, usize) {
    (if ty.bits() <= 32 { Type::I32 } else { Type::I64 }, ty.bits().div_ceil(64) as usize)
}

struct Splitter<'f> {
    b: Builder<'f>,
    limbs: SecondaryMap<Value, Limbs>,
}

impl Splitter<'_> {
    /// The words of an integer of any width.
    fn of(&mut self, value: Value) -> Limbs {
        let (word, _) = shape(self.b.ty(value));
        match self.b.function.constant_bits(value) {
            Some(bits) => smallvec![self.b.constant(word, bits)],
            None if self.b.ty(value).is_odd_int() => self.limbs[value].clone(),
            None => smallvec![self.b.resize(Op::ZExt, value, word)],
        }
    }

    /// The same, with copies of the sign above its width.
    fn signed(&mut self, value: Value) -> Limbs {
        let (mut limbs, ty) = (self.of(value), self.b.ty(value));
        let (top, spare) = (limbs.len() - 1, u64::from(ty.bits().wrapping_neg() % shape(ty).0.bits()));
        let raised = self.b.with_constant(Op::Shl, limbs[top], spare);
        limbs[top] = self.b.with_constant(Op::AShr, raised, spare);
        limbs
    }

    /// What goes on above these words.
    fn filler(&mut self, limbs: &[Value], is_signed: bool) -> Value {
        let (top, word) = (limbs[limbs.len() - 1], self.b.ty(limbs[0]));
        if is_signed { self.b.with_constant(Op::AShr, top, (word.bits() - 1).into()) } else { self.b.constant(word, 0) }
    }

    /// The words of `ty` that these words, cut or extended, make.
    fn fit(&mut self, mut limbs: Limbs, ty: Type, is_signed: bool) -> Limbs {
        let (word, count) = shape(ty);
        limbs.truncate(count);
        limbs[0] = self.b.resize(if is_signed { Op::SExt } else { Op::ZExt }, limbs[0], word);
        let filler = self.filler(&limbs, is_signed);
        limbs.resize(count, filler);
        if ty.is_odd_int() {
            limbs[count - 1] =
                self.b.with_constant(Op::And, limbs[count - 1], u64::MAX >> (ty.bits().wrapping_neg() % 64));
        }
        limbs
    }

    fn instruction(&mut self, inst: Inst, args: &[Value]) -> Option<Limbs> {
        let (op, ty, (word, count)) = (inst.op, inst.ty, shape(inst.ty));
        let is_unknown = |&arg: &Value| {
            self.b.ty(arg).is_vector() || self.b.function[arg].op == Op::Param && self.b.ty(arg).is_odd_int()
        };
        let (limbs, is_signed) = match (op, args) {
            _ if ty.is_vector() || args.iter().any(is_unknown) => return None,
            (Op::Phi, _) => return Some((0..count).map(|_| self.b.op(Op::Phi, word, &[])).collect()),
            (Op::Freeze, &[same]) => return Some(self.of(same)),
            (Op::Select, &[condition, if_true, if_false]) => {
                let pairs = self.of(if_true).into_iter().zip(self.of(if_false));
                return Some(pairs.map(|(if_true, if_false)| self.b.select(condition, if_true, if_false)).collect());
            }
            (Op::And | Op::Or | Op::Xor, &[a, b]) => {
                return Some(self.of(a).into_iter().zip(self.of(b)).map(|(a, b)| self.b.binary(op, a, b)).collect());
            }
            (_, &[a, b]) if op.signature() == Signature::IntCompare => return Some(smallvec![self.compare(op, a, b)]),
            (Op::Load | Op::Store, _) => (self.access(inst, args)?, false),
            (Op::Trunc | Op::ZExt, &[from]) => (self.of(from), false),
            (Op::SExt, &[from]) => (self.signed(from), true),
            (Op::Add | Op::Sub, &[a, b]) => {
                let (a, b) = (self.of(a), self.of(b));
                (self.add(op, &a, &b), false)
            }
            (Op::Mul, &[a, b]) => (self.multiply(a, b), false),
            (Op::Shl | Op::LShr | Op::AShr, &[value, amount]) => (self.shift(op, value, amount), false),
            (Op::Ctpop | Op::Ctlz | Op::Cttz, &[value]) => (smallvec![self.count(op, value)], false),
            _ => return None,
        };
        Some(if ty == Type::VOID { limbs } else { self.fit(limbs, ty, is_signed) })
    }

    fn add(&mut self, op: Op, a: &[Value], b: &[Value]) -> Limbs {
        let mut carry = self.b.constant(Type::I1, 0);
        let each = a.iter().zip(b).map(|(&a, &b)| {
            let (partial, carried) = (self.b.binary(op, a, b), self.b.op(Op::ZExt, self.b.ty(a), &[carry]));
            let result = self.b.binary(op, partial, carried);
            let pairs = if op == Op::Add { [(partial, a), (result, carried)] } else { [(a, b), (partial, carried)] };
            let [first, second] = pairs.map(|(low, high)| self.b.compare(Op::IUlt, low, high));
            carry = self.b.binary(Op::Or, first, second);
            result
        });
        each.collect()
    }

    fn multiply(&mut self, a: Value, b: Value) -> Limbs {
        let (a, b) = (self.of(a), self.of(b));
        let mut sum: Limbs = smallvec![self.filler(&a, false); a.len()];
        for (at, &factor) in b.iter().enumerate() {
            for (op, start) in [(Op::Mul, at), (Op::UMulHigh, at + 1)] {
                let row: Limbs = a[..a.len() - start].iter().map(|&limb| self.b.binary(op, limb, factor)).collect();
                let upper = self.add(Op::Add, &sum[start..], &row);
                sum[start..].copy_from_slice(&upper);
            }
        }
        sum
    }

    fn compare(&mut self, op: Op, a: Value, b: Value) -> Value {
        let unsigned = match op {
            Op::ISgt => Op::IUgt,
            Op::ISge => Op::IUge,
            Op::ISlt => Op::IUlt,
            Op::ISle => Op::IUle,
            _ => op,
        };
        let [a, b] = [a, b].map(|value| if unsigned == op { self.of(value) } else { self.signed(value) });
        let mut below = None;
        // The highest word that differs decides.
        for (at, (&one, &other)) in a.iter().zip(&b).enumerate() {
            let here = self.b.compare(if at + 1 == a.len() { op } else { unsigned }, one, other);
            below = Some(below.map_or(here, |below| {
                let is_equal = self.b.compare(Op::IEq, one, other);
                self.b.select(is_equal, below, here)
            }));
        }
        below.expect("an integer has a word")
    }

    /// Moves whole words by each bit of the amount in turn, and then the bits.
    fn shift(&mut self, op: Op, value: Value, amount: Value) -> Limbs {
        let (mut limbs, amount) =
            (if op == Op::AShr { self.signed(value) } else { self.of(value) }, self.of(amount)[0]);
        if let [only] = limbs[..] {
            return smallvec![self.b.binary(op, only, amount)];
        }
        let (filler, count) = (self.filler(&limbs, op == Op::AShr), limbs.len());
        if op == Op::Shl {
            limbs.reverse();
        }
        let at = |limbs: &Limbs, index: usize| limbs.get(index).copied().unwrap_or(filler);
        for step in (0..).map(|log| 1 << log).take_while(|&step| step < count) {
            let bit = self.b.with_constant(Op::And, amount, 64 * step as u64);
            let moves = self.b.compare_with(Op::INe, bit, 0);
            limbs = (0..count).map(|index| self.b.select(moves, at(&limbs, index + step), limbs[index])).collect();
        }
        let pairs = (0..count).map(|index| (limbs[index], at(&limbs, index + 1)));
        match op {
            Op::Shl => pairs.rev().map(|(own, lower)| self.b.op(Op::Fshl, Type::I64, &[own, lower, amount])).collect(),
            _ => pairs.map(|(own, upper)| self.b.op(Op::Fshr, Type::I64, &[upper, own, amount])).collect(),
        }
    }

    fn count(&mut self, op: Op, value: Value) -> Value {
        let (mut limbs, ty) = (self.of(value), self.b.ty(value));
        let width = shape(ty).0.bits();
        if op == Op::Cttz {
            limbs.reverse();
        }
        // The word at which counting starts comes last.
        let mut total = self.filler(&limbs, false);
        for limb in limbs {
            let own = self.b.unary(op, limb);
            let (sum, is_zero) = (self.b.binary(Op::Add, total, own), self.b.compare_with(Op::IEq, limb, 0));
            total = if op == Op::Ctpop { sum } else { self.b.select(is_zero, sum, own) };
        }
        match op {
            Op::Ctlz => self.b.with_constant(Op::Sub, total, (ty.bits().wrapping_neg() % width).into()),
            _ => self.b.with_constant(Op::UMin, total, ty.bits().into()),
        }
    }

    /// Each piece has a power of two of bytes.
    fn access(&mut self, inst: Inst, args: &[Value]) -> Option<Limbs> {
        let ty = args.get(1).map_or(inst.ty, |&data| self.b.ty(data));
        let (word, count) = shape(ty);
        let mut limbs =
            if let Some(&data) = args.get(1) { self.of(data) } else { smallvec![self.b.constant(word, 0); count] };
        let mut offset = 0;
        while offset < u64::from(ty.bytes()) {
            let piece = Type::int_of(8 << (u64::from(ty.bytes()) - offset).min(8).ilog2());
            let (limb, shift) = (&mut limbs[offset as usize / 8], 8 * (offset % 8));
            let address = self.b.offset(args[0], offset, WITHIN_OBJECT);
            let detail = Detail::Access(inst.access()?.at(offset));
            if inst.op == Op::Store {
                let low = self.b.with_constant(Op::LShr, *limb, shift);
                let data = self.b.resize(Op::ZExt, low, piece);
                self.b.detailed(Op::Store, Type::VOID, &[address, data], inst.flags, detail);
            } else {
                let data = self.b.detailed(Op::Load, piece, &[address], inst.flags, detail);
                let low = self.b.resize(Op::ZExt, data, word);
                let placed = self.b.with_constant(Op::Shl, low, shift);
                *limb = self.b.binary(Op::Or, *limb, placed);
            }
            offset += u64::from(piece.bytes());
        }
        Some(limbs)
    }
}
