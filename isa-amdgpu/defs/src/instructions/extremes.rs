//! Minima, maxima and medians.

use crate::prelude::*;

declare! {
    shape Floats2<T> { #[def] pub vdst: Vgpr<T>, pub src0: FloatSrc<T>, pub src1: FloatSrc<T> }
    shape Floats3<T> { ..Floats2<T>, pub src2: FloatSrc<T> }
    shape Plain { #[modifiers] pub clamp: Clamp, pub omod: Omod }
    shape Double { ..Plain, pub dpp: WideDpp }
    shape Single { ..Plain, pub dpp: Dpp }
    shape Half { #[modifiers] pub op_sel: OpSel, pub clamp: Clamp, pub omod: Omod, pub dpp: Dpp }

    // These pass over a quiet NaN. gfx12 added `_num` to their names, to tell them from those below.
    group(uses(MODE)) {
        for (Op, op, which, number, strict, half8, half10, step, wins) in [
            (Min, min, "lesser", min_num, minimum, 46, 58, 0, {<}), (Max, max, "greater", max_num, maximum, 45, 57, 1, {>=}),
        ] {
            group(encoding = "VOP2", commutes, select = $number(src0, src1), select = $strict(src0, src1).when(nnan),
                semantics = $op(src0, src1)) {
                /// The {which} value, or the one that is not a quiet NaN.
                #[instruction(opcode(gfx8 = $half8, gfx10 = $half10, gfx12 = 48 + $step), renamed("v_{op}_num_f16" = gfx12..))]
                pub struct V $Op F16 { ..Floats2<f16>, ..Half, pub sdwa: Sdwa }
                /// The {which} value, or the one that is not a quiet NaN.
                #[instruction(opcode(gfx6 = 15 + $step, gfx8 = 10 + $step, gfx10 = 15 + $step, gfx12 = 21 + $step),
                    renamed("v_{op}_num_f32" = gfx12..))]
                pub struct V $Op F32 { ..Floats2<f32>, ..Single, pub sdwa: Sdwa }
            }
            /// The {which} value, or the one that is not a quiet NaN.
            #[instruction(encoding = "VOP3", select = $number(src0, src1), renamed("v_{op}_num_f64" = gfx12..),
                opcode(gfx6 = 358 + $step, gfx8 = 642 + $step, gfx10 = 358 + $step, gfx11 = 809 + $step, gfx12 = VOP2(13 + $step)),
                semantics = $op(src0, src1))]
            pub struct V $Op F64 { ..Floats2<f64>, ..Double }
            /// The {which} value, or `src1` if either is a NaN.
            #[instruction(encoding = "VOP2", opcode(gfx6 = 13 + $step, gfx8 = none),
                semantics = if src0 $wins src1 { src0 } else { src1 })]
            pub struct V $Op LegacyF32 { ..Floats2<f32>, ..Plain }
        }

        group(encoding = "VOP3") {
            for (Op, op, which, step, single12, half12, result, pattern) in [
                (Min3, "min3", "least", 0, 553, 555, min(min(src0, src1), src2), min_num(min_num(src0, src1), src2)),
                (Max3, "max3", "greatest", 3, 554, 556, max(max(src0, src1), src2), max_num(max_num(src0, src1), src2)),
                (Med3, "med3", "middle one", 6, 561, 562, float_median(src0, src1, src2), amdgcn::fmed3(src0, src1, src2)),
            ] {
                /// The {which} of three values.
                #[instruction(renamed("v_{op}_num_f32" = gfx12..), select = $pattern, semantics = $result,
                    opcode(gfx6 = 337 + $step, gfx8 = 464 + $step, gfx10 = 337 + $step, gfx11 = 537 + $step, gfx12 = $single12))]
                pub struct V $Op F32 { ..Floats3<f32>, ..Single }
                /// The {which} of three values.
                #[instruction(renamed("v_{op}_num_f16" = gfx12..), select = $pattern, semantics = $result,
                    opcode(gfx9 = 500 + $step, gfx10 = 849 + $step, gfx11 = 585 + $step, gfx12 = $half12))]
                pub struct V $Op F16 { ..Floats3<f16>, ..Half }
            }

            for (Op, op, formula, gfx11, gfx12, pattern) in [
                (Maxmin, "maxmin", min(max(src0, src1), src2), 606, 617, min_num(max_num(src0, src1), src2)),
                (Minmax, "minmax", max(min(src0, src1), src2), 607, 616, max_num(min_num(src0, src1), src2)),
            ] {
                for (F, T, Modifiers, step) in [(F32, f32, Single, 0), (F16, f16, Half, 2)] {
                    /// `{formula}`.
                    #[instruction(opcode(gfx11 = $gfx11 + $step, gfx12 = $gfx12 + $step), renamed("v_{op}_num_{T}" = gfx12..),
                        semantics = $formula, select = $pattern)]
                    pub struct V $Op $F { ..Floats3<$T>, ..$Modifiers }
                }
            }
        }
    }

    // These give a NaN if any source is one.
    group(encoding = "VOP3") {
        for (Op, op, then, two, three, other, step) in [
            (Minimum, minimum, maximum, "lesser", "least", "greater", 0), (Maximum, maximum, minimum, "greater", "greatest", "lesser", 1),
        ] {
            for (F, T, Modifiers, opcode) in [(F32, f32, Single, 869), (F16, f16, Half, 871), (F64, f64, Double, 833)] {
                /// The {two} value, or a NaN if either is one.
                #[instruction(opcode(gfx12 = $opcode + $step), select = $op(src0, src1), semantics = $op(src0, src1))]
                pub struct V $Op $F { ..Floats2<$T>, ..$Modifiers }
            }
            for (F, T, Modifiers, earlier, half) in [(F32, f32, Single, {gfx950_insts = 680 + $step,}, 0), (F16, f16, Half, {}, 2)] {
                /// The {three} of three values, or a NaN if any is one.
                #[instruction(opcode($earlier gfx12 = 557 + $half + $step), semantics = $op($op(src0, src1), src2))]
                pub struct V $Op 3 $F { ..Floats3<$T>, ..$Modifiers }
                /// The {other} of `src2` and the {two} of the others, or a NaN if any is one.
                #[instruction(opcode(gfx12 = 620 + $half + $step), semantics = $then($op(src0, src1), src2))]
                pub struct V $Op $then $F { ..Floats3<$T>, ..$Modifiers }
            }
        }
    }

    shape Integers2<T> { #[def] pub vdst: Vgpr<T>, pub src0: Src<T>, pub src1: Src<T> }
    shape Integers3<T> { ..Integers2<T>, pub src2: Src<T> }
    shape Parts { #[modifiers] pub sdwa_clamp: Clamp, pub dpp: Dpp, pub sdwa: Sdwa }

    for (I, Short, T, Long, unsigned, min, max) in [(I, i16, i32, i64, 0, smin, smax), (U, u16, u32, u64, 1, umin, umax)] {
        for (Op, which, pick, op, step) in [(Min, "lesser", min, $min, 0), (Max, "greater", max, $max, 1)] {
            /// The {which} value.
            #[instruction(encoding = "VOP2", commutes, select = $op(src0, src1), semantics = $pick(src0, src1),
                opcode(gfx6 = 17 + 2 * $unsigned + $step, gfx8 = 12 + 2 * $unsigned + $step, gfx10 = 17 + 2 * $unsigned + $step))]
            pub struct V $Op $I 32 { ..Integers2<$T>, ..Parts }
            /// The {which} value.
            #[instruction(opcode(gfx8 = VOP2(50 - 2 * $step - $unsigned), gfx10 = VOP3(780 - 2 * $step - $unsigned)),
                rules(clamp_needs_sdwa), semantics = $pick(src0, src1))]
            pub struct V $Op $I 16 {
                ..Integers2<$Short>, #[modifiers] pub op_sel: OpSel, #[only(..gfx11)] pub clamp: Clamp, pub dpp: Dpp, pub sdwa: Sdwa,
            }
            /// The {which} value.
            #[instruction(encoding = "VOP3", opcode(gfx1250_insts = 794 - 2 * $unsigned + $step),
                semantics = $pick(src0, src1))]
            pub struct V $Op $I 64 { ..Integers2<$Long>, #[modifiers] pub dpp: WideDpp }
            /// The {which} of `src0 + src1` and `src2`.
            #[instruction(encoding = "VOP3", predicate = add_min_max_insts, opcode = 608 - 2 * $step + $unsigned,
                semantics = $pick(sum(src0, src1, clamp), src2))]
            pub struct VAdd $Op $I 32 { ..Integers3<$T>, #[modifiers] pub clamp: Clamp, pub dpp: Dpp }
        }

        group(encoding = "VOP3") {
            for (Op, which, step, result, keys) in [
                (Min3, "least", $unsigned, min(min(src0, src1), src2), select = $min($min(src0, src1), src2)),
                (Max3, "greatest", 3 + $unsigned, max(max(src0, src1), src2), select = $max($max(src0, src1), src2)),
                (Med3, "middle one", 6 + $unsigned, median(src0, src1, src2), select = "llvm.opsmith.median.{T}"(src0, src1, src2)),
            ] {
                /// The {which} of three values.
                #[instruction(opcode(gfx6 = 338 + $step, gfx8 = 465 + $step, gfx10 = 338 + $step, gfx11 = 538 + $step),
                    semantics = $result, $keys)]
                pub struct V $Op $I 32 { ..Integers3<$T>, #[modifiers] pub dpp: Dpp }
                /// The {which} of three values.
                #[instruction(opcode(gfx9 = 501 + $step, gfx10 = 850 + $step, gfx11 = 586 + $step),
                    semantics = $result)]
                pub struct V $Op $I 16 { ..Integers3<$Short>, #[modifiers] pub op_sel: OpSel, pub clamp: Clamp, pub dpp: Dpp }
            }
            for (Op, formula, opcode, pattern) in [
                (Maxmin, min(max(src0, src1), src2), 612, $min($max(src0, src1), src2)),
                (Minmax, max(min(src0, src1), src2), 613, $max($min(src0, src1), src2)),
            ] {
                /// `{formula}`.
                #[instruction(opcode(gfx11 = $opcode - 2 * $unsigned), semantics = $formula, select = $pattern)]
                pub struct V $Op $I 32 { ..Integers3<$T>, #[modifiers] pub dpp: Dpp }
            }
        }
    }
}
