//! Vector comparisons. `v_cmp_*` writes a lane mask, and `v_cmpx_*` switches off the lanes in which it fails.

use crate::prelude::*;

declare! {
    shape Floats<T> { pub src0: FloatSrc<T>, pub src1: FloatSrc<T> }
    shape Integers<T> { pub src0: Src<T>, pub src1: Src<T> }

    shape F32Modifiers { #[modifiers] #[only(gfx8..)] pub clamp: Clamp, pub dpp: Dpp, pub sdwa: Sdwa }
    shape F16Modifiers { #[modifiers] pub op_sel: OpSel, ..F32Modifiers }
    shape F64Modifiers { #[modifiers] #[only(gfx8..)] pub clamp: Clamp }
    shape Bits32Modifiers { #[modifiers] pub sdwa_clamp: Clamp, pub dpp: Dpp, pub sdwa: Sdwa }
    shape Bits16Modifiers { #[modifiers] pub op_sel: OpSel, ..Bits32Modifiers }
    shape Bits64Modifiers {}

    // `x` and `x11` are how far the opcode of `v_cmpx_*` lies from that of `v_cmp_*`, before gfx11 and from it on.
    for (X, cmp, verb, Mask, keys, x, x11, verdict, select, classify) in [
        ({}, "v_cmp", "Marks", Verdict, {}, 0, 0, {}, {select = $op(src0, src1)},
            {select = is_fp_class(src0, src1 as i32)}),
        (x, "v_cmpx", "Keeps active only", ExecCopy, defs(EXEC), 16, 128, keep_if, {}, {}),
    ] {
        group(encoding = "VOPC", $keys) {
            // On gfx10 the upper eight conditions of f16 lie apart from the lower eight.
            for (F, T, Modifiers, opcodes) in [
                (F16, f16, F16Modifiers,
                    {gfx8 = 32 + $x + $place, gfx10 = 200 + $x + $place + $place / 8 * 24, gfx11 = $x11 + $place}),
                (F32, f32, F32Modifiers, {gfx6 = $x + $place, gfx8 = 64 + $x + $place, gfx10 = $x + $place, gfx11 = 16 + $x11 + $place}),
                (F64, f64, F64Modifiers,
                    {gfx6 = 32 + $x + $place, gfx8 = 96 + $x + $place, gfx10 = 32 + $x + $place, gfx11 = 32 + $x11 + $place}),
            ] {
                for (Cond, lanes, place, op) in [
                    (Lt, "`src0 < src1`", 1, folt),
                    (Eq, "`src0 == src1`", 2, foeq),
                    (Le, "`src0 <= src1`", 3, fole),
                    (Gt, "`src0 > src1`", 4, fogt),
                    (Lg, "`src0 < src1` or `src0 > src1`", 5, fone),
                    (Ge, "`src0 >= src1`", 6, foge),
                    (O, "neither source is a NaN", 7, ford),
                    (U, "a source is a NaN", 8, funo),
                    (Nge, "`src0 < src1` or a source is a NaN", 9, fult),
                    (Nlg, "`src0 == src1` or a source is a NaN", 10, fueq),
                    (Ngt, "`src0 <= src1` or a source is a NaN", 11, fule),
                    (Nle, "`src0 > src1` or a source is a NaN", 12, fugt),
                    (Neq, "the sources differ or one is a NaN", 13, fune),
                    (Nlt, "`src0 >= src1` or a source is a NaN", 14, fuge),
                ] {
                    /// {verb} the lanes where {lanes}.
                    #[instruction(opcode($opcodes), uses(MODE), $select,
                        semantics = $verdict(relates(src0, src1, $place)))]
                    pub struct VCmp $X $Cond $F { #[def] pub sdst: $Mask, ..Floats<$T>, ..$Modifiers }
                }
                for (Cond, lanes, place, names) in [
                    (F, "no lane", 0, {}), (T, "the active lanes", 15, formerly("{cmp}_tru_{T}" = ..gfx11)),
                ] {
                    /// {verb} {lanes}.
                    #[instruction(predicate = ..gfx12, opcode($opcodes), uses(MODE), $names,
                        semantics = $verdict(relates(src0, src1, $place)))]
                    pub struct VCmp $X $Cond $F { #[def] pub sdst: $Mask, ..Floats<$T>, ..$Modifiers }
                }
            }

            for (F, T, first) in [(F32, f32, 64), (F64, f64, 96)] {
                for (Cond, Plain, place) in [
                    (F, F, 0), (Lt, Lt, 1), (Eq, Eq, 2), (Le, Le, 3), (Gt, Gt, 4), (Lg, Lg, 5), (Ge, Ge, 6), (O, O, 7),
                    (U, U, 8), (Nge, Nge, 9), (Nlg, Nlg, 10), (Ngt, Ngt, 11), (Nle, Nle, 12), (Neq, Neq, 13), (Nlt, Nlt, 14),
                    (Tru, T, 15),
                ] {
                    /// As [`VCmp{X}{Plain}{F}`], but even a quiet NaN raises the exception for an invalid operation.
                    #[instruction(predicate = ..gfx8, opcode = $first + $x + $place, uses(MODE),
                        semantics = $verdict(relates(src0, src1, $place)))]
                    pub struct VCmps $X $Cond $F { #[def] pub sdst: $Mask, ..Floats<$T>, ..F64Modifiers }
                }
            }

            for (I, T, Modifiers, op, opcodes, constant) in [
                (I16, i16, Bits16Modifiers, $signed,
                    {gfx8 = 160 + $x + $place, gfx10 = 136 + $x + $place, gfx11 = 48 + $x11 + $place},
                    {predicate = ..gfx10, opcode(gfx8 = 160 + $x + $place)}),
                (U16, u16, Bits16Modifiers, $unsigned,
                    {gfx8 = 168 + $x + $place, gfx10 = 168 + $x + $place, gfx11 = 56 + $x11 + $place},
                    {predicate = ..gfx10, opcode(gfx8 = 168 + $x + $place)}),
                (I32, i32, Bits32Modifiers, $signed,
                    {gfx6 = 128 + $x + $place, gfx8 = 192 + $x + $place, gfx10 = 128 + $x + $place, gfx11 = 64 + $x11 + $place},
                    {predicate = ..gfx12, opcode($opcodes)}),
                (U32, u32, Bits32Modifiers, $unsigned,
                    {gfx6 = 192 + $x + $place, gfx8 = 200 + $x + $place, gfx10 = 192 + $x + $place, gfx11 = 72 + $x11 + $place},
                    {predicate = ..gfx12, opcode($opcodes)}),
                (I64, i64, Bits64Modifiers, $signed,
                    {gfx6 = 160 + $x + $place, gfx8 = 224 + $x + $place, gfx10 = 160 + $x + $place, gfx11 = 80 + $x11 + $place},
                    {predicate = ..gfx12, opcode($opcodes)}),
                (U64, u64, Bits64Modifiers, $unsigned,
                    {gfx6 = 224 + $x + $place, gfx8 = 232 + $x + $place, gfx10 = 224 + $x + $place, gfx11 = 88 + $x11 + $place},
                    {predicate = ..gfx12, opcode($opcodes)}),
            ] {
                for (Cond, operator, place, signed, unsigned) in [
                    (Lt, {<}, 1, islt, iult), (Eq, {==}, 2, ieq, ieq), (Le, {<=}, 3, isle, iule),
                    (Gt, {>}, 4, isgt, iugt), (Ne, {!=}, 5, ine, ine), (Ge, {>=}, 6, isge, iuge),
                ] {
                    /// {verb} the lanes where `src0 {operator} src1`.
                    #[instruction(opcode($opcodes), semantics = $verdict(src0 $operator src1), $select)]
                    pub struct VCmp $X $Cond $I { #[def] pub sdst: $Mask, ..Integers<$T>, ..$Modifiers }
                }
                for (Cond, lanes, place, holds) in [(F, "no lane", 0, false), (T, "the active lanes", 7, true)] {
                    /// {verb} {lanes}.
                    #[instruction($constant, semantics = $verdict($holds))]
                    pub struct VCmp $X $Cond $I { #[def] pub sdst: $Mask, ..Integers<$T>, ..$Modifiers }
                }
            }

            for (F, T, classes, Modifiers, opcodes) in [
                (F16, f16, {#[formerly(Src<u32> = ..gfx11)] pub src1: FloatSrc<f16>}, Bits16Modifiers,
                    {gfx8 = 20 + $x / 16, gfx10 = 143 + $x, gfx11 = 125 + $x11}),
                (F32, f32, {pub src1: Src<u32>}, Bits32Modifiers,
                    {gfx6 = 136 + $x, gfx8 = 16 + $x / 16, gfx10 = 136 + $x, gfx11 = 126 + $x11}),
                (F64, f64, {pub src1: Src<u32>}, Bits64Modifiers,
                    {gfx6 = 168 + $x, gfx8 = 18 + $x / 16, gfx10 = 168 + $x, gfx11 = 127 + $x11}),
            ] {
                /// {verb} the lanes where `src0` is in one of the classes that `src1` has a bit for. From bit 0 on they are
                /// signalling and quiet NaN, and then the infinite, normal, denormal and zero values in ascending order.
                #[instruction(opcode($opcodes), $classify, semantics = |src1: u16| $verdict(in_class(src0, src1)))]
                pub struct VCmp $X Class $F { #[def] pub sdst: $Mask, pub src0: FloatSrc<$T>, $classes, ..$Modifiers }
            }
        }
    }
}
