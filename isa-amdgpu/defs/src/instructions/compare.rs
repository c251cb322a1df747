//! Vector comparisons. `v_cmp_*` writes a lane mask, and `v_cmpx_*` switches off the lanes in which it fails.

use crate::codes::EXEC_CODE;
use crate::prelude::*;

declare! {
    shape Floats<T> { pub src0: FloatSrc<T>, pub src1: FloatSrc<T> }
    shape Integers<T> { pub src0: Src<T>, pub src1: Src<T> }

    shape F16Modifiers { #[modifiers] pub op_sel: OpSel, pub clamp: Clamp, pub dpp: Dpp }
    shape F32Modifiers { #[modifiers] pub clamp: Clamp, pub dpp: Dpp }
    shape F64Modifiers { #[modifiers] pub clamp: Clamp }
    shape Bits16Modifiers { #[modifiers] pub op_sel: OpSel, pub dpp: Dpp }
    shape Bits32Modifiers { #[modifiers] pub dpp: Dpp }
    shape Bits64Modifiers {}

    for (Cmp, cmp, verb, result, keys, x, select) in [
        (VCmp, "v_cmp", "Marks", {#[def] pub sdst: MaskOut}, {}, 0, {select = $op(src0, src1)}),
        (VCmpx, "v_cmpx", "Keeps active only", {}, {defs(EXEC), fixed(sdst = EXEC_CODE as u64)}, 128, {}),
    ] {
        group(encoding = "VOPC", $keys) {
            for (F, T, Modifiers, first) in [(F16, f16, F16Modifiers, 0), (F32, f32, F32Modifiers, 16), (F64, f64, F64Modifiers, 32)] {
                for (Cond, lanes, place, op) in [
                    (Lt, "the lanes where `src0 < src1`", 1, folt),
                    (Eq, "the lanes where `src0 == src1`", 2, foeq),
                    (Le, "the lanes where `src0 <= src1`", 3, fole),
                    (Gt, "the lanes where `src0 > src1`", 4, fogt),
                    (Lg, "the lanes where `src0 < src1` or `src0 > src1`", 5, fone),
                    (Ge, "the lanes where `src0 >= src1`", 6, foge),
                    (O, "the lanes where neither source is a NaN", 7, ford),
                    (U, "the lanes where a source is a NaN", 8, funo),
                    (Nge, "the lanes where `src0 < src1` or a source is a NaN", 9, fult),
                    (Nlg, "the lanes where `src0 == src1` or a source is a NaN", 10, fueq),
                    (Ngt, "the lanes where `src0 <= src1` or a source is a NaN", 11, fule),
                    (Nle, "the lanes where `src0 > src1` or a source is a NaN", 12, fugt),
                    (Neq, "the lanes where the sources differ or one is a NaN", 13, fune),
                    (Nlt, "the lanes where `src0 >= src1` or a source is a NaN", 14, fuge),
                ] {
                    /// {verb} {lanes}.
                    #[instruction(opcode = $x + $first + $place, uses(MODE), $select)]
                    pub struct $Cmp $Cond $F { $result, ..Floats<$T>, ..$Modifiers }
                }
                for (Cond, lanes, place, names) in [(F, "no lane", 0, {}), (T, "the active lanes", 15, aliases("{cmp}_tru_{T}"))] {
                    /// {verb} {lanes}.
                    #[instruction(opcode = $x + $first + $place, uses(MODE), $names)]
                    pub struct $Cmp $Cond $F { $result, ..Floats<$T>, ..$Modifiers }
                }
            }

            for (Cond, operator, place, signed, unsigned) in [
                (Lt, "<", 1, islt, iult), (Eq, "==", 2, ieq, ieq), (Le, "<=", 3, isle, iule),
                (Gt, ">", 4, isgt, iugt), (Ne, "!=", 5, ine, ine), (Ge, ">=", 6, isge, iuge),
            ] {
                for (I, T, Modifiers, first, op) in [
                    (I16, i16, Bits16Modifiers, 48, $signed), (U16, u16, Bits16Modifiers, 56, $unsigned),
                    (I32, i32, Bits32Modifiers, 64, $signed), (U32, u32, Bits32Modifiers, 72, $unsigned),
                    (I64, i64, Bits64Modifiers, 80, $signed), (U64, u64, Bits64Modifiers, 88, $unsigned),
                ] {
                    /// {verb} the lanes where `src0 {operator} src1`.
                    #[instruction(opcode = $x + $first + $place, $select)]
                    pub struct $Cmp $Cond $I { $result, ..Integers<$T>, ..$Modifiers }
                }
            }

            for (Cond, lanes, place) in [(F, "no lane", 0), (T, "the active lanes", 7)] {
                for (I, T, Modifiers, first) in [
                    (I32, i32, Bits32Modifiers, 64), (U32, u32, Bits32Modifiers, 72),
                    (I64, i64, Bits64Modifiers, 80), (U64, u64, Bits64Modifiers, 88),
                ] {
                    /// {verb} {lanes}.
                    #[instruction(opcode = $x + $first + $place)]
                    pub struct $Cmp $Cond $I { $result, ..Integers<$T>, ..$Modifiers }
                }
            }

            for (F, T, Classes, Modifiers, opcode) in [
                (F16, f16, FloatSrc<f16>, Bits16Modifiers, 125),
                (F32, f32, Src<u32>, Bits32Modifiers, 126),
                (F64, f64, Src<u32>, Bits64Modifiers, 127),
            ] {
                /// {verb} the lanes where `src0` is in one of the classes that `src1` has a bit for. From bit 0 on they are
                /// signalling and quiet NaN, and then the infinite, normal, denormal and zero values in ascending order.
                #[instruction(opcode = $x + $opcode)]
                pub struct $Cmp Class $F { $result, pub src0: FloatSrc<$T>, pub src1: $Classes, ..$Modifiers }
            }
        }
    }
}
