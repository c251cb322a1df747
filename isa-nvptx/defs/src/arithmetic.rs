//! The arithmetic that integers have, alone or together with floats.

use crate::*;

declare! {
    shape Unary<T> { #[def] pub d: Reg<T>, pub a: Src<T>, #[modifiers] pub guard: Guard }
    shape Binary<T, D = T> { #[def] pub d: Reg<D>, pub a: Src<T>, pub b: Src<T>, #[modifiers] pub guard: Guard }

    group(encoding = PTX) {
        for (Name, what, op, integers) in [
            (Add, "Adds", fadd, {
                commutes, form(types(u16, u32, u64)),
                form(types(s16, s32, s64), select = add(a, b), select = ptr_add(a, b)),
            }),
            (Sub, "Subtracts `b` from `a`", fsub, {
                form(types(u16, u32, u64)), form(types(s16, s32, s64), select = sub(a, b)),
            }),
            (Mul, "Multiplies floats", fmul, { commutes, }),
        ] {
            for (patterns) in [({
                select = $op(a, b).when(contract), select = $op(a, b).with(round = OptionalRound::Nearest)
            })] {
                /// {what}. Without a rounding mode, floats may be fused into one step with another operation.
                #[instruction($integers
                    form(types(f32), with(round, ftz), $patterns),
                    form(types(f64), with(round), $patterns),
                    form(types(f16, f16x2), predicate = all(sm53.., ptx42), with(round, ftz), rules(nearest),
                        $patterns),
                    form(types(bf16, bf16x2), predicate = all(sm90.., ptx78), with(round), rules(nearest), $patterns))]
                pub struct $Name<T: Scalar> { ..Binary<T>, round: OptionalRound, ftz: Ftz<T> }
            }
        }

        /// Multiplies integers, and keeps the lower half of the product.
        #[instruction(name = "mul.lo", commutes,
            form(types(u16, u32, u64)), form(types(s16, s32, s64), select = mul(a, b)))]
        pub struct MulLo<T: Scalar> { ..Binary<T> }

        for (Name, ty, T, Wide, extend) in [(Signed, s32, S32, S64, sext), (Unsigned, u32, U32, U64, zext)] {
            /// Multiplies two `.{ty}` into their whole product.
            #[instruction(name = "mul.wide.{ty}", commutes, select = mul($extend(a), $extend(b)))]
            pub struct MulWide $Name { ..Binary<types::$T, types::$Wide> }
        }

        /// Adds `c` to the lower half of a product.
        #[instruction(name = "mad.lo", commutes,
            form(types(u16, u32, u64)), form(types(s16, s32, s64), select = add(mul(a, b), c)))]
        pub struct MadLo<T: Scalar> {
            #[def] pub d: Reg<T>, pub a: Src<T>, pub b: Src<T>, pub c: Src<T>, #[modifiers] pub guard: Guard,
        }

        /// Divides integers, and rounds towards zero.
        #[instruction(form(types(u16, u32, u64), select = udiv(a, b)), form(types(s16, s32, s64), select = sdiv(a, b)))]
        pub struct Div<T: Scalar> { ..Binary<T> }

        /// What is left after dividing integers.
        #[instruction(form(types(u16, u32, u64), select = urem(a, b)), form(types(s16, s32, s64), select = srem(a, b)))]
        pub struct Rem<T: Scalar> { ..Binary<T> }

        // Only the sign may change, so that the patterns never flush.
        for (Name, what, halves_since, integer, float) in [
            (Neg, "The number with the other sign", ptx60, sub(0, a), fneg(a).with(ftz = 0)),
            (Abs, "The number without its sign", ptx65, abs(a), fabs(a).with(ftz = 0)),
        ] {
            /// {what}.
            #[instruction(
                form(types(s16, s32, s64), select = $integer),
                form(types(f32), with(ftz), select = $float),
                form(types(f64), select = $float),
                form(types(f16, f16x2), predicate = all(sm53.., $halves_since), with(ftz), select = $float),
                form(types(bf16, bf16x2), predicate = all(sm80.., ptx70), select = $float))]
            pub struct $Name<T: Scalar> { ..Unary<T>, ftz: Ftz<T> }
        }

        for (Name, which, unsigned, signed, floats) in [
            (Min, "smaller", umin, smin, {
                select = minnum(a, b), select = minimum_num(a, b), select = minimum(a, b).with(nan = true)
            }),
            (Max, "larger", umax, smax, {
                select = maxnum(a, b), select = maximum_num(a, b), select = maximum(a, b).with(nan = true)
            }),
        ] {
            /// The {which} of two numbers. A NaN loses to a number, unless `nan` is set.
            #[instruction(commutes,
                form(types(u16, u32, u64), select = $unsigned(a, b)),
                form(types(s16, s32, s64), select = $signed(a, b)),
                form(types(f16, f16x2), predicate = all(sm80.., ptx70), with(ftz, nan), $floats),
                form(types(bf16, bf16x2), predicate = all(sm80.., ptx70), with(nan), $floats),
                form(types(f32), with(ftz, nan = all(sm80.., ptx70)), $floats),
                form(types(f64), $floats))]
            pub struct $Name<T: Scalar> { ..Binary<T>, ftz: Ftz<T>, nan: Nan }
        }
    }
}
