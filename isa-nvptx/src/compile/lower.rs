//! Brings a function to the operations that the patterns cover.

use opsmith_codegen::ir::{Block, Builder, Flags, Function, Inst, Intrinsic, Op, SecondaryMap, Signature, Type, Value};
use opsmith_codegen::passes::{expand, rewrite, split_misaligned};
use opsmith_core::Target;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::intrinsics::{Spelling, special};
use super::narrow;
use super::target::Nvptx;

/// What selection must know beside the IR.
#[derive(Default)]
pub struct Notes {
    /// The `float` operations that stand for `bfloat` ones, and must keep denormals that the function flushes.
    pub keeps_denormals: SecondaryMap<Value, bool>,
    /// The headers of loops that `ptxas` is not to unroll, beside those of which the source says so.
    pub rolled: Vec<Block>,
    spellings: FxHashMap<Intrinsic, Option<Spelling>>,
    /// The intrinsic that each call of a stem was made from.
    calls: FxHashMap<Value, Intrinsic>,
}

impl Notes {
    pub fn spelling(&self, call: Value) -> Option<&Spelling> {
        self.spellings.get(self.calls.get(&call)?)?.as_ref()
    }
}

struct Lowering<'a> {
    nvptx: Nvptx<'a>,
    notes: Notes,
    /// Whether a pattern takes an operation, by its result and its first and last operands.
    covered: FxHashMap<(Op, [Type; 3]), bool>,
    /// How many values the function came with.
    old_count: usize,
    /// The values whose bits can be seen, and not only the number that they stand for.
    are_seen: SecondaryMap<Value, bool>,
}

/// Afterwards the function is ready for selection, but for dead code, and no longer typed as LLVM would have it.
pub fn run(function: &mut Function, target: &Target) -> Notes {
    let (notes, covered, old_count) = (Notes::default(), FxHashMap::default(), function.value_count());
    let mut lowering = Lowering { nvptx: Nvptx(target), notes, covered, old_count, are_seen: seen_as_bits(function) };
    let is_mixed = function.flushes(Type::F32) && !function.flushes(Type::BF16);
    rewrite(function, |builder, value| {
        let first_new = builder.function.value_count() as u32;
        let new = lowering.lower(builder, value)?;
        let has_bfloat = builder.function.args(value).iter().chain([&value]).any(|&it| builder.ty(it) == Type::BF16);
        if is_mixed && (has_bfloat || lowering.notes.keeps_denormals[value]) {
            let built = first_new..builder.function.value_count() as u32;
            built.for_each(|new| lowering.notes.keeps_denormals[Value::from_u32(new)] = true);
        }
        Some(new)
    });
    lowering.notes
}

impl Lowering<'_> {
    fn lower(&mut self, builder: &mut Builder, value: Value) -> Option<Value> {
        let function = &*builder.function;
        let Inst { op, ty, .. } = function[value];
        let is_old = (value.as_u32() as usize) < self.old_count;
        if matches!(op, Op::Mul | Op::Shl)
            && ty == Type::I64
            && is_old
            && let Some(product) = wide_product(builder, value)
        {
            return Some(product);
        }
        if ty == Type::I8
            && let Some(result) = narrow::in_halves(builder, value)
        {
            return Some(result);
        }
        let (function, args) = (&*builder.function, builder.function.args(value));
        let [first, last] = [args.first(), args.last()].map(|arg| arg.map_or(Type::VOID, |&arg| function[arg].ty));
        match (op, args) {
            (Op::Intrinsic, _) => self.intrinsic(builder, value),
            (
                Op::Phi | Op::Switch | Op::BuildVector | Op::ExtractElement | Op::Bitcast | Op::InlineAsm | Op::Member,
                _,
            ) => None,
            (Op::Shl | Op::LShr | Op::AShr, &[shifted, amount]) if matches!(last, Type::I16 | Type::I64) => {
                let amount = match function.constant_bits(amount) {
                    Some(bits) => builder.constant(Type::I32, bits),
                    None => builder.resize(Op::ZExt, amount, Type::I32),
                };
                Some(builder.binary(op, shifted, amount))
            }
            (Op::FNeg | Op::FAbs, &[float]) if self.are_seen[value] && !function[value].flags.contains(Flags::NNAN) => {
                Some(with_sign_bits(builder, op, float))
            }
            (Op::Ctpop | Op::Ctlz, &[counted]) if ty == Type::I64 => {
                let count = builder.op(op, Type::I32, &[counted]);
                Some(builder.op(Op::ZExt, ty, &[count]))
            }
            (Op::Fshl | Op::Fshr, &[high, low, amount])
                if ty == Type::I64
                    && let Some(bits) = function.constant_bits(amount) =>
            {
                Some(long_funnel(builder, [high, low], if op == Op::Fshr { bits % 64 } else { 64 - bits % 64 }))
            }
            (Op::Load | Op::Store, _) if ty.lanes.max(last.lanes) > narrow::MAX_LANES => {
                Some(narrow::in_words(builder, value))
            }
            (Op::Load | Op::Store, _) if ty != Type::I1 && last != Type::I1 => split_misaligned(builder, value),
            _ => {
                let is_covered = *self.covered.entry((op, [ty, first, last])).or_insert_with(|| {
                    self.nvptx.covers(op, ty, &args.iter().map(|&arg| function[arg].ty).collect::<SmallVec<[_; 4]>>())
                });
                if is_covered { None } else { expand(builder, value) }
            }
        }
    }

    fn intrinsic(&mut self, builder: &mut Builder, call: Value) -> Option<Value> {
        let intrinsic = builder.function[call].intrinsic().filter(|&intrinsic| special(intrinsic).is_none())?;
        let spelling =
            self.notes.spellings.entry(intrinsic).or_insert_with(|| Spelling::of(builder.function.op_name(call)));
        spelling.as_ref()?.apply(builder, call);
        self.notes.calls.insert(call, intrinsic);
        None
    }
}

/// A product of two extended words, each with an extension of its own, which `mul.wide` absorbs.
fn wide_product(builder: &mut Builder, value: Value) -> Option<Value> {
    let function = &*builder.function;
    let (left, right) = (function.args(value)[0], function.args(value)[1]);
    let extend = Some(function[left].op).filter(|op| matches!(op, Op::ZExt | Op::SExt))?;
    let word = |wide: Value| {
        (function[wide].op == extend).then(|| function.args(wide)[0]).filter(|&it| function[it].ty == Type::I32)
    };
    let words = match (function[value].op, function.constant_bits(right)) {
        (Op::Mul, None) => [word(left)?, word(right)?],
        (op, constant) => {
            let factor = if op == Op::Shl { 1 << constant.filter(|&amount| amount < 31)? } else { constant? };
            [word(left)?, builder.constant(Type::I32, Some(factor).filter(|&factor| factor < 1 << 31)?)]
        }
    };
    let [left, right] = words.map(|word| builder.op(extend, Type::I64, &[word]));
    Some(builder.binary(Op::Mul, left, right))
}

fn seen_as_bits(function: &Function) -> SecondaryMap<Value, bool> {
    let mut are_seen = SecondaryMap::new();
    if !function.may_have(Op::FNeg) && !function.may_have(Op::FAbs) {
        return are_seen;
    }
    // A phi can come before what it reads.
    let phis = function.blocks().flat_map(|block| function.phis(block));
    phis.flat_map(|&phi| function.args(phi)).for_each(|&arg| are_seen[arg] = true);
    for block in function.blocks().rev() {
        for &user in function.body(block).iter().rev() {
            let sees = match (function[user].op, function[user].op.signature()) {
                (Op::FNeg | Op::FAbs | Op::Select | Op::BuildVector | Op::ExtractElement, _) => are_seen[user],
                (Op::CopySign, _) => true,
                (Op::FpExt | Op::FpTrunc | Op::FpToSi | Op::FpToUi, _) => false,
                (_, signature) => !matches!(signature, Signature::Float(_) | Signature::FloatCompare),
            };
            function.args(user).iter().filter(|_| sees).for_each(|&arg| are_seen[arg] = true);
        }
    }
    are_seen
}

/// In the IR, `fneg` and `fabs` change nothing but the sign. `neg` and `abs` make another NaN of a NaN.
fn with_sign_bits(builder: &mut Builder, op: Op, float: Value) -> Value {
    let ty = builder.ty(float);
    let signs = (1..=u32::from(ty.lanes)).map(|lane| 1 << (lane * ty.lane_bits() - 1)).sum::<u64>();
    let bits = builder.bitcast(float, Type::int_of(ty.bits()));
    let (op, mask) = if op == Op::FNeg { (Op::Xor, signs) } else { (Op::And, !signs) };
    let changed = builder.with_constant(op, bits, mask);
    builder.bitcast(changed, ty)
}

fn halves(builder: &mut Builder, value: Value) -> [Value; 2] {
    let pair = builder.bitcast(value, Type::I32.with_lanes(2));
    [0, 1].map(|at| builder.lane(pair, at))
}

/// The 64 bits from `start` on of two numbers in a row, by two shifts of words.
fn long_funnel(builder: &mut Builder, [high, low]: [Value; 2], start: u64) -> Value {
    let words = [halves(builder, low), halves(builder, high)].concat();
    let amount = builder.constant(Type::I32, start % 32);
    let [low, high] = [0, 1].map(|at| match &words[start as usize / 32 + at..] {
        &[lower, upper, ..] if !start.is_multiple_of(32) => builder.op(Op::Fshr, Type::I32, &[upper, lower, amount]),
        rest => rest[0],
    });
    let pair = builder.vector(&[low, high]);
    builder.bitcast(pair, Type::I64)
}
