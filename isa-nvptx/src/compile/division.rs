//! A division of 64 bits is a long routine, and most have operands that fit 32.

use opsmith_codegen::ir::{Builder, Function, Op, Type, Value};
use opsmith_codegen::passes::rewrite;

const DIVISIONS: [Op; 4] = [Op::UDiv, Op::SDiv, Op::URem, Op::SRem];
const DEPTH: u32 = 4;

/// It adds blocks, and so comes before the shared passes.
pub fn run(function: &mut Function) {
    if DIVISIONS.iter().any(|&op| function.may_have(op)) {
        let old_count = function.value_count() as u32;
        rewrite(function, |builder, value| (value.as_u32() < old_count).then(|| shorten(builder, value))?);
    }
}

fn shorten(builder: &mut Builder, value: Value) -> Option<Value> {
    let (op, ty) = (builder.function[value].op, builder.ty(value));
    let &[dividend, divisor] = builder.function.args(value) else { return None };
    if !DIVISIONS.contains(&op) || ty != Type::I64 || builder.function.constant_bits(divisor).is_some() {
        return None;
    }
    let is_quotient = matches!(op, Op::UDiv | Op::SDiv);
    let short = |builder: &mut Builder| {
        let words = [dividend, divisor].map(|arg| builder.op(Op::Trunc, Type::I32, &[arg]));
        let word = builder.op(if is_quotient { Op::UDiv } else { Op::URem }, Type::I32, &words);
        builder.op(Op::ZExt, ty, &[word])
    };
    Some(match [dividend, divisor].map(|arg| fits_word(builder.function, arg, DEPTH)) {
        [true, true] => short(builder),
        [true, false] if matches!(op, Op::UDiv | Op::URem) => {
            let (is_greater, result) = (builder.compare(Op::IUgt, divisor, dividend), short(builder));
            let zero = builder.constant(ty, 0);
            builder.select(is_greater, if is_quotient { zero } else { dividend }, result)
        }
        _ => {
            let [if_short, if_long, after] = [(); 3].map(|()| builder.function.add_block());
            let both = builder.binary(Op::Or, dividend, divisor);
            let fits = builder.compare_with(Op::IUle, both, u32::MAX.into());
            builder.branch(fits, if_short, if_long);
            let results = [if_short, if_long].map(|block| {
                builder.block = block;
                let result = if block == if_short { short(builder) } else { builder.binary(op, dividend, divisor) };
                builder.jump(after);
                (block, result)
            });
            builder.block = after;
            builder.phi(&results)
        }
    })
}

fn fits_word(function: &Function, value: Value, depth: u32) -> bool {
    let fits = |arg: Value| depth > 0 && fits_word(function, arg, depth - 1);
    match (function[value].op, function.args(value)) {
        (Op::ZExt, &[narrow]) => function[narrow].ty.bits() <= 32,
        (Op::And | Op::UMin | Op::URem, &[left, right]) => fits(left) || fits(right),
        (Op::Or | Op::Xor | Op::Select, &[.., left, right]) => fits(left) && fits(right),
        (Op::LShr, &[_, amount]) if function.constant_bits(amount) >= Some(32) => true,
        (Op::LShr | Op::UDiv | Op::Freeze, &[first, ..]) => fits(first),
        _ => function.constant_bits(value).is_some_and(|bits| bits >> 32 == 0),
    }
}
