//! Comparisons, and choosing by their results.

use crate::operands::tools::*;

words! {
    /// How two numbers are compared. Unless it says otherwise, a comparison with a NaN is false.
    pub enum Compare {
        Eq = "eq", Ne = "ne", Lt = "lt", Le = "le", Gt = "gt", Ge = "ge",
        /// Below, for unsigned numbers.
        Lo = "lo",
        /// Below or the same.
        Ls = "ls",
        /// Above.
        Hi = "hi",
        /// Above or the same.
        Hs = "hs",
        /// Equal, or either is a NaN; and likewise the next five.
        Equ = "equ",
        Neu = "neu", Ltu = "ltu", Leu = "leu", Gtu = "gtu", Geu = "geu",
        /// Neither is a NaN.
        Num = "num",
        /// Either is.
        Nan = "nan",
    }
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }
    shape Comparison<T, Result> {
        #[def] pub d: Result, pub a: Src<T>, pub b: Src<T>, pub compare: Compare, ..Guarded,
        pub c: Option<Src<Pred>>, pub logic: Option<Logic>, ftz: Ftz<T>,
    }

    group(encoding = PTX) {
        for (bits, unsigned, signed, floats) in [(
            { require(compare => .eq | .ne) },
            { require(compare => .eq | .ne | .lt | .le | .gt | .ge | .lo | .ls | .hi | .hs) },
            { require(compare => .eq | .ne | .lt | .le | .gt | .ge) },
            { require(compare => .eq | .ne | .lt | .le | .gt | .ge
                | .equ | .neu | .ltu | .leu | .gtu | .geu | .num | .nan) },
        )] {
            for (patterns) in [({
                select = foeq(a, b).with(compare = Compare::Eq), select = fueq(a, b).with(compare = Compare::Equ),
                select = fone(a, b).with(compare = Compare::Ne), select = fune(a, b).with(compare = Compare::Neu),
                select = folt(a, b).with(compare = Compare::Lt), select = fult(a, b).with(compare = Compare::Ltu),
                select = fole(a, b).with(compare = Compare::Le), select = fule(a, b).with(compare = Compare::Leu),
                select = fogt(a, b).with(compare = Compare::Gt), select = fugt(a, b).with(compare = Compare::Gtu),
                select = foge(a, b).with(compare = Compare::Ge), select = fuge(a, b).with(compare = Compare::Geu),
                select = ford(a, b).with(compare = Compare::Num), select = funo(a, b).with(compare = Compare::Nan),
            })] {
                /// Compares, and with `logic` combines the answer with `c`. `q` starts from the opposite answer, or for a
                /// pair from that for the upper halves.
                #[instruction(require(logic <=> c), semantics = answers(compare, a, b, logic, c),
                    form(types(b16, b32, b64), $bits,
                        select = ieq(a, b).with(compare = Compare::Eq), select = ine(a, b).with(compare = Compare::Ne)),
                    form(types(u16, u32, u64), $unsigned,
                        select = iult(a, b).with(compare = Compare::Lt), select = iule(a, b).with(compare = Compare::Le),
                        select = iugt(a, b).with(compare = Compare::Gt), select = iuge(a, b).with(compare = Compare::Ge)),
                    form(types(s16, s32, s64), $signed,
                        select = islt(a, b).with(compare = Compare::Lt), select = isle(a, b).with(compare = Compare::Le),
                        select = isgt(a, b).with(compare = Compare::Gt), select = isge(a, b).with(compare = Compare::Ge)),
                    form(types(f32), with(ftz), $floats, $patterns),
                    form(types(f64), $floats, $patterns),
                    form(types(f16), predicate = all(sm53.., ptx42), with(ftz), $floats, require(!q), $patterns),
                    form(types(f16x2), predicate = all(sm53.., ptx42), with(ftz), $floats),
                    form(types(bf16), predicate = all(sm90.., ptx78), $floats, require(!q), $patterns),
                    form(types(bf16x2), predicate = all(sm90.., ptx78), $floats, require(!c(constant))))]
                pub struct Setp<T: Scalar> { ..Comparison<T, Dst<Pred>>, #[def] pub q: Option<AlsoDst> }
            }

            /// Does the same, and gives 1.0 or all bits set for true, and otherwise zero.
            #[instruction(require(logic <=> c), semantics = answer_as(D::TYPE, compare, a, b, logic, c),
                form(types(u32, s32, f32), types(b16, b32, b64), $bits),
                form(types(u32, s32, f32), types(u16, u32, u64), $unsigned),
                form(types(u32, s32, f32), types(s16, s32, s64), $signed),
                form(types(u32, s32, f32), types(f32), with(ftz), $floats),
                form(types(u32, s32, f32), types(f64), $floats),
                form(types(f16), types(b16, b32, b64), predicate = all(sm53.., ptx42), $bits),
                form(types(f16), types(u16, u32, u64), predicate = all(sm53.., ptx42), $unsigned),
                form(types(f16), types(s16, s32, s64), predicate = all(sm53.., ptx42), $signed),
                form(types(f16), types(f16, f32), predicate = all(sm53.., ptx42), with(ftz), $floats),
                form(types(f16), types(f64), predicate = all(sm53.., ptx42), $floats),
                form(types(f16x2), types(f16x2), predicate = all(sm53.., ptx42), with(ftz), $floats),
                form(types(u16, s16, u32, s32), types(f16), predicate = all(sm53.., ptx65), with(ftz), $floats),
                form(types(u32, s32), types(f16x2), predicate = all(sm53.., ptx65), with(ftz), $floats),
                form(types(bf16), types(b16, b32, b64), predicate = all(sm90.., ptx78), $bits),
                form(types(bf16), types(u16, u32, u64), predicate = all(sm90.., ptx78), $unsigned),
                form(types(bf16), types(s16, s32, s64), predicate = all(sm90.., ptx78), $signed),
                form(types(bf16), types(f16, f32, f64), predicate = all(sm90.., ptx78), $floats),
                form(types(u16, s16, u32, s32, bf16), types(bf16), predicate = all(sm90.., ptx78), $floats),
                form(types(u32, s32, bf16x2), types(bf16x2), predicate = all(sm90.., ptx78), $floats),
                require(.bf16 | .bf16x2 => !c(constant)))]
            pub struct Set<D: Scalar, T: Scalar> { ..Comparison<T, Reg<D>> }

            /// Compares each part of a word, and sets all its bits for true.
            #[instruction(name = "set", predicate = all(sm107f, ptx94),
                form(types(u8x4, u16x2), $unsigned), form(types(s8x4, s16x2), $signed),
                semantics = answer_each(compare, a, b))]
            pub struct SetPacked<T: Scalar> {
                #[def] pub d: Reg<T>, pub a: Src<T>, pub b: Src<T>, pub compare: Compare, ..Guarded,
            }
        }

        /// `a` if `c` is true, and otherwise `b`.
        #[instruction(semantics = if c { a } else { b },
            form(types(f32, f64), select = select(c, a, b)),
            form(types(b16, b32, b64), select = select(c, a, b)),
            form(types(u16, u32, u64), select = zext(c).with(a = 1, b = 0)),
            form(types(s16, s32, s64), select = sext(c).with(a = -1, b = 0)))]
        pub struct Selp<T: Scalar> { #[def] pub d: Reg<T>, pub a: Src<T>, pub b: Src<T>, pub c: Src<Pred>, ..Guarded }

        /// `a` if `c` is at least zero, and otherwise `b`.
        #[instruction(
            form(types(b16, b32, b64, u16, u32, u64, s16, s32, s64, f32, f64), types(s32),
                semantics = |a: u64, b: u64| if c >= 0 { a } else { b }),
            form(types(b16, b32, b64, u16, u32, u64, s16, s32, s64, f32, f64), types(f32), with(ftz),
                semantics = |a: u64, b: u64| if is_at_least_zero(c, ftz) { a } else { b }))]
        pub struct Slct<T: Scalar, C: Scalar> {
            #[def] pub d: Reg<T>, pub a: Src<T>, pub b: Src<T>, pub c: Src<C>, ..Guarded, ftz: Ftz<C>,
        }
    }
}
