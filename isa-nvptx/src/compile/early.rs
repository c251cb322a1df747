//! The calls that become plain IR before the shared passes, which then fold, split or trace them.

use opsmith_codegen::ir::{Access, Builder, Detail, Flags, Function, Globals, Intrinsic, Op, Ordering, Type, Value};
use opsmith_codegen::passes::rewrite;
use opsmith_core::Target;

#[derive(Clone, Copy)]
enum Meaning {
    /// libdevice asks how it is being compiled.
    Reflect,
    ConstantLoad,
    Update(Op),
    /// A barrier that tallies numbers, and what later versions of LLVM call the one that tallies conditions.
    Tally(&'static str, Type),
    Half(u8),
    Joined,
}

const CALLS: &[(Intrinsic, Meaning)] = &[
    (Intrinsic::named("__nvvm_reflect"), Meaning::Reflect),
    (Intrinsic::named("llvm.nvvm.reflect"), Meaning::Reflect),
    (Intrinsic::named("llvm.nvvm.ldg.global.i"), Meaning::ConstantLoad),
    (Intrinsic::named("llvm.nvvm.ldg.global.f"), Meaning::ConstantLoad),
    (Intrinsic::named("llvm.nvvm.ldg.global.p"), Meaning::ConstantLoad),
    (Intrinsic::named("llvm.nvvm.atomic.load.add"), Meaning::Update(Op::AtomicFAdd)),
    (Intrinsic::named("llvm.nvvm.atomic.load.inc.32"), Meaning::Update(Op::AtomicUIncWrap)),
    (Intrinsic::named("llvm.nvvm.atomic.load.dec.32"), Meaning::Update(Op::AtomicUDecWrap)),
    (
        Intrinsic::named("llvm.nvvm.barrier0.popc"),
        Meaning::Tally("llvm.nvvm.barrier.cta.red.popc.aligned.all", Type::I32),
    ),
    (Intrinsic::named("llvm.nvvm.barrier0.and"), Meaning::Tally("llvm.nvvm.barrier.cta.red.and.aligned.all", Type::I1)),
    (Intrinsic::named("llvm.nvvm.barrier0.or"), Meaning::Tally("llvm.nvvm.barrier.cta.red.or.aligned.all", Type::I1)),
    (Intrinsic::named("llvm.nvvm.d2i.lo"), Meaning::Half(0)),
    (Intrinsic::named("llvm.nvvm.d2i.hi"), Meaning::Half(1)),
    (Intrinsic::named("llvm.nvvm.lohi.i2d"), Meaning::Joined),
];

pub fn knows(intrinsic: Intrinsic) -> bool {
    meaning(intrinsic).is_some()
}

fn meaning(intrinsic: Intrinsic) -> Option<Meaning> {
    CALLS.iter().find(|(own, _)| *own == intrinsic).map(|&(_, meaning)| meaning)
}

/// A call with other types than its intrinsic has stays, and is refused later.
pub fn run(function: &mut Function, globals: &Globals, target: &Target) {
    if !function.values().any(|value| function[value].intrinsic().is_some_and(knows)) {
        return;
    }
    rewrite(function, |builder, call| {
        let (meaning, ty) = (meaning(builder.function[call].intrinsic()?)?, builder.ty(call));
        let args = builder.function.args(call).to_vec();
        let types: Vec<_> = args.iter().map(|&arg| builder.ty(arg)).collect();
        let is_address = types.first().is_some_and(|first| first.is_pointer() && !first.is_vector());
        Some(match (meaning, ty, &types[..]) {
            (Meaning::Reflect, Type::I32, [_]) => reflect(builder, args[0], globals, target)?,
            (Meaning::ConstantLoad, _, [_, _]) if is_address && ty.lane_bits() >= 8 => {
                let align = builder
                    .function
                    .constant_bits(args[1])
                    .and_then(|it| u32::try_from(it).ok())
                    .filter(|it| it.is_power_of_two())?;
                builder.detailed(Op::Load, ty, &args[..1], Flags::INVARIANT, Detail::Access(Access::plain(align)))
            }
            (Meaning::Update(op), Type::I32 | Type::F32 | Type::F64, &[_, data])
                if is_address && data == ty && ty.is_float() == (op == Op::AtomicFAdd) =>
            {
                let access = Access { ordering: Ordering::Relaxed, ..Access::plain(ty.align()) };
                builder.detailed(op, ty, &args, Flags::NONE, Detail::Access(access))
            }
            (Meaning::Tally(name, result), Type::I32, [Type::I32]) => {
                let args = [builder.constant(ty, 0), builder.compare_with(Op::INe, args[0], 0)];
                let intrinsic = Detail::Intrinsic(builder.function.intrinsic(name));
                let tally = builder.detailed(Op::Intrinsic, result, &args, Flags::NONE, intrinsic);
                builder.resize(Op::ZExt, tally, ty)
            }
            (Meaning::Half(at), Type::I32, [Type::F64]) => {
                let pair = builder.bitcast(args[0], ty.with_lanes(2));
                builder.lane(pair, at)
            }
            (Meaning::Joined, Type::F64, [Type::I32, Type::I32]) => {
                let pair = builder.vector(&args);
                builder.bitcast(pair, ty)
            }
            _ => return None,
        })
    });
}

fn reflect(builder: &mut Builder, question: Value, globals: &Globals, target: &Target) -> Option<Value> {
    let function = &*builder.function;
    let uncast = |&value: &Value| (function[value].op == Op::AddrSpaceCast).then(|| function.args(value)[0]);
    let Detail::Global(question) = function[std::iter::successors(Some(question), uncast).take(4).last()?].detail
    else {
        return None;
    };
    let answer = match &globals[question].bytes[..] {
        b"__CUDA_ARCH" => {
            10 * target.processor().name.trim_matches(|it: char| !it.is_ascii_digit()).parse::<u64>().ok()?
        }
        b"__CUDA_FTZ" => function.flushes(Type::F32).into(),
        b"__CUDA_PREC_SQRT" | b"__CUDA_PREC_DIV" => 1,
        _ => 0,
    };
    Some(builder.constant(Type::I32, answer))
}
