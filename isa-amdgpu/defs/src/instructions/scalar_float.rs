//! Floats in the scalar unit. An f16 lies in the lower half of its register.

use crate::prelude::*;

declare! {
    shape Binary<D, S = D> { #[def] pub sdst: Sgpr<D>, pub src0: ScalarSrc<S>, pub src1: ScalarSrc<S> }

    group(predicate = salu_float, uses(MODE), timing = scalar_float) {
        group(encoding = "SOP1") {
            for (Op, whither, Way, place, op) in [
                (Ceil, "up", Up, 0, ceil), (Floor, "down", Down, 1, floor), (Trunc, "towards zero", Zero, 2, ftrunc),
                (Rndne, "to nearest, ties to even,", Nearest, 3, rint),
            ] {
                /// Rounds {whither} to a whole number.
                #[instruction(opcode = 96 + $place, semantics = src0.whole(Rounding::$Way), select = $op(src0))]
                pub struct S $Op F32 { #[def] pub sdst: Sgpr<f32>, pub src0: ScalarSrc<f32> }
                /// Rounds {whither} to a whole number.
                #[instruction(opcode = 107 + $place, semantics = |src0: f16| src0.whole(Rounding::$Way))]
                pub struct S $Op F16 { #[def] pub sdst: Sgpr<f16>, pub src0: LowerHalf<u32> }
            }

            for (Types, what, D, Source, opcode, result, keys) in [
                (F32I32, "a signed integer to an f32", f32, ScalarSrc<i32>, 100,
                    {|floats| floats.convert::<f32, _>(src0)}, select = si_to_fp(src0)),
                (F32U32, "an unsigned integer to an f32", f32, ScalarSrc<u32>, 101,
                    {|floats| floats.convert::<f32, _>(src0)}, select = ui_to_fp(src0)),
                (I32F32, "an f32 to a signed integer, towards zero", i32, ScalarSrc<f32>, 102,
                    {src0.integer::<i32>()}, select = fp_to_si(src0)),
                (U32F32, "an f32 to an unsigned integer, towards zero", u32, ScalarSrc<f32>, 103,
                    {src0.integer::<u32>()}, select = fp_to_ui(src0)),
                (F16F32, "an f32 to an f16", f16, ScalarSrc<f32>, 104, {src0.to::<f16>()}, select = fp_trunc(src0)),
                (F32F16, "an f16 to an f32", f32, LowerHalf<u32>, 105,
                    {|src0: f16| src0.to::<f32>()}, select = fp_ext(src0 as f16)),
                (HiF32F16, "the f16 in the upper half to an f32", f32, ScalarSrc<u32>, 106,
                    {|src0: Upper<f16>| src0.to::<f32>()}, {}),
            ] {
                /// Converts {what}.
                #[instruction(opcode = $opcode, semantics = $result, $keys)]
                pub struct SCvt $Types { #[def] pub sdst: Sgpr<$D>, pub src0: $Source }
            }
        }

        group(encoding = "SOP2") {
            for (F, T, first, fmac) in [(F32, f32, 64, 71), (F16, f16, 73, 78)] {
                /// Adds.
                #[instruction(opcode = $first, semantics = src0 + src1, select = fadd(src0, src1))]
                pub struct SAdd $F { ..Binary<$T> }
                /// Subtracts.
                #[instruction(opcode = $first + 1, semantics = src0 - src1, select = fsub(src0, src1))]
                pub struct SSub $F { ..Binary<$T> }
                /// The lesser value. A number wins over a NaN.
                #[instruction(opcode = $first + 2, formerly("s_min_{T}" = ..gfx12), semantics = min(src0, src1),
                    select = min_num(src0, src1))]
                pub struct SMinNum $F { ..Binary<$T> }
                /// The greater value. A number wins over a NaN.
                #[instruction(opcode = $first + 3, formerly("s_max_{T}" = ..gfx12), semantics = max(src0, src1),
                    select = max_num(src0, src1))]
                pub struct SMaxNum $F { ..Binary<$T> }
                /// Multiplies.
                #[instruction(opcode = $first + 4, semantics = src0 * src1, select = fmul(src0, src1))]
                pub struct SMul $F { ..Binary<$T> }
                /// Adds `src0 * src1` to the result's register, rounded once.
                #[instruction(opcode = $fmac, semantics = fma(src0, src1, old),
                    select = fma(src0, src1, old), select = fmul_add(src0, src1, old),
                    select = fadd(fmul(src0, src1).when(contract), old).when(contract))]
                pub struct SFmac $F { ..Binary<$T>, #[tied(sdst)] pub old: Sgpr<$T> }
            }

            /// `src0 * src1 + literal`, rounded once.
            #[instruction(opcode = 69, semantics = fma(src0, src1, literal))]
            pub struct SFmaakF32 { ..Binary<f32>, pub literal: Literal<f32> }
            /// `src0 * literal + src1`, rounded once.
            #[instruction(opcode = 70, semantics = fma(src0, literal, src1))]
            pub struct SFmamkF32 {
                #[def] pub sdst: Sgpr<f32>, pub src0: ScalarSrc<f32>, pub literal: Literal<f32>, pub src1: ScalarSrc<f32>,
            }
            /// Converts two f32 to a pair of f16, rounding towards zero.
            #[instruction(opcode = 72, semantics = [src0, src1].map(|one| one.rounding(Rounding::Zero).to::<f16>()))]
            pub struct SCvtPkRtzF16F32 { ..Binary<[f16; 2], f32> }
        }

        for (Cond, relation, place, op) in [
            (Lt, "is less than", 1, folt), (Eq, "equals", 2, foeq), (Le, "is at most", 3, fole), (Gt, "is greater than", 4, fogt),
            (Lg, "is less or greater than", 5, fone), (Ge, "is at least", 6, foge), (O, "is ordered with", 7, ford),
            (U, "is unordered with", 8, funo), (Nge, "is unordered with or less than", 9, fult),
            (Nlg, "is unordered with or equals", 10, fueq), (Ngt, "is unordered with or at most", 11, fule),
            (Nle, "is unordered with or greater than", 12, fugt), (Neq, "is unordered with or differs from", 13, fune),
            (Nlt, "is unordered with or at least", 14, fuge),
        ] {
            for (F, T, Source, first) in [(F32, f32, ScalarSrc<f32>, 64), (F16, f16, LowerHalf<u16>, 80)] {
                /// Sets SCC to whether `src0` {relation} `src1`.
                #[instruction(encoding = "SOPC", opcode = $first + $place,
                    semantics = |src0: $T, src1: $T| Scc(relates(src0, src1, $place)),
                    select = $op(src0 as $T, src1 as $T) as i1)]
                pub struct SCmp $Cond $F { pub src0: $Source, pub src1: $Source }
            }
        }
    }

    for (F, T, first) in [(F32, f32, 79), (F16, f16, 81)] {
        /// The lesser value, or NaN if either is one.
        #[instruction(encoding = "SOP2", opcode(gfx12 = $first), semantics = minimum(src0, src1))]
        pub struct SMinimum $F { ..Binary<$T> }
        /// The greater value, or NaN if either is one.
        #[instruction(encoding = "SOP2", opcode(gfx12 = $first + 1), semantics = maximum(src0, src1))]
        pub struct SMaximum $F { ..Binary<$T> }
    }
}
