//! Comparisons, and choosing by their results.

use crate::types::Pred;
use crate::*;

declare! {
    group(encoding = PTX) {
        for (Name, word, holds, float, integers) in [
            (Eq, "eq", "equals `b`", foeq, {
                form(types(u16, u32, u64, s16, s32, s64)), form(types(b16, b32, b64), select = ieq(a, b)),
            }),
            (Ne, "ne", "differs from `b`, and neither is a NaN", fone, {
                form(types(u16, u32, u64, s16, s32, s64)), form(types(b16, b32, b64), select = ine(a, b)),
            }),
            (Lt, "lt", "is below `b`", folt, {
                form(types(u16, u32, u64), select = iult(a, b)), form(types(s16, s32, s64), select = islt(a, b)),
            }),
            (Le, "le", "is at most `b`", fole, {
                form(types(u16, u32, u64), select = iule(a, b)), form(types(s16, s32, s64), select = isle(a, b)),
            }),
            (Gt, "gt", "is above `b`", fogt, {
                form(types(u16, u32, u64), select = iugt(a, b)), form(types(s16, s32, s64), select = isgt(a, b)),
            }),
            (Ge, "ge", "is at least `b`", foge, {
                form(types(u16, u32, u64), select = iuge(a, b)), form(types(s16, s32, s64), select = isge(a, b)),
            }),
            (Equ, "equ", "equals `b`, or either is a NaN", fueq, {}),
            (Neu, "neu", "differs from `b`, or either is a NaN", fune, {}),
            (Ltu, "ltu", "is below `b`, or either is a NaN", fult, {}),
            (Leu, "leu", "is at most `b`, or either is a NaN", fule, {}),
            (Gtu, "gtu", "is above `b`, or either is a NaN", fugt, {}),
            (Geu, "geu", "is at least `b`, or either is a NaN", fuge, {}),
            (Num, "num", "and `b` are both numbers", ford, {}),
            (Nan, "nan", "or `b` is a NaN", funo, {}),
        ] {
            /// Whether `a` {holds}.
            #[instruction(name = "setp.{word}", $integers
                form(types(f32), with(ftz), select = $float(a, b)),
                form(types(f64), select = $float(a, b)),
                form(types(f16), predicate = all(sm53.., ptx42), with(ftz), select = $float(a, b)),
                form(types(bf16), predicate = all(sm90.., ptx78), select = $float(a, b)))]
            pub struct Setp $Name<T: Scalar> {
                #[def] pub p: Reg<Pred>, pub a: Src<T>, pub b: Src<T>, #[modifiers] pub guard: Guard, ftz: Ftz<T>,
            }
        }

        /// `a` if `c` is true, and otherwise `b`.
        #[instruction(
            form(types(f32, f64), select = select(c, a, b)),
            form(types(b16, b32, b64), select = select(c, a, b)),
            form(types(u16, u32, u64), select = zext(c).with(a = 1, b = 0)),
            form(types(s16, s32, s64), select = sext(c).with(a = -1, b = 0)))]
        pub struct Selp<T: Scalar> {
            #[def] pub d: Reg<T>, pub a: Src<T>, pub b: Src<T>, pub c: Reg<Pred>, #[modifiers] pub guard: Guard,
        }
    }
}
