//! The arithmetic that only floats have.

use crate::types::F32;
use crate::*;

declare! {
    shape Unary<T> { #[def] pub d: Reg<T>, pub a: Src<T> }
    shape Binary<T> { ..Unary<T>, pub b: Src<T> }
    shape Rounded<T> { pub round: Round, #[modifiers] pub guard: Guard, ftz: Ftz<T> }
    shape Approximate { #[modifiers] pub guard: Guard, pub ftz: Ftz<F32> }

    group(encoding = PTX) {
        /// Multiplies `a` and `b`, adds `c`, and rounds once.
        #[instruction(commutes,
            select = fma(a, b, c).with(round = Round::Nearest), select = fmuladd(a, b, c).with(round = Round::Nearest),
            form(types(f32), with(ftz)),
            form(types(f64)),
            form(types(f16, f16x2), predicate = all(sm53.., ptx42), with(ftz), rules(nearest)),
            // Before sm_90 this is all the arithmetic that `.bf16` has. The constants are 1, -1 and -0.
            form(types(bf16), predicate = all(sm80.., ptx70), rules(nearest),
                select = fadd(a, c).with(b = 0x3f80, round = Round::Nearest),
                select = fsub(c, a).with(b = 0xbf80, round = Round::Nearest),
                select = fmul(a, b).with(c = 0x8000, round = Round::Nearest)),
            form(types(bf16x2), predicate = all(sm80.., ptx70), rules(nearest)))]
        pub struct Fma<T: Scalar> { ..Binary<T>, pub c: Src<T>, ..Rounded<T> }

        /// Estimates the reciprocal, to one unit in the last place.
        #[instruction(name = "rcp.approx", suffix = "f32", select = fdiv(1.0, a).when(afn))]
        pub struct RcpApprox { ..Unary<F32>, ..Approximate }

        /// Divides by multiplying with an estimate of the reciprocal. A divisor above 2^126 gives zero.
        #[instruction(name = "div.approx", suffix = "f32", select = fdiv(a, b).when(afn))]
        pub struct DivApprox { ..Binary<F32>, ..Approximate }

        /// Divides to two units in the last place, whatever the size of the operands.
        #[instruction(name = "div.full", suffix = "f32",
            select = fdiv(a, b).when(ulps(2.0)), select = fdiv(a, b).when(arcp))]
        pub struct DivFull { ..Binary<F32>, ..Approximate }

        for (Name, name, what, op) in [
            (Sqrt, "sqrt", "the square root", sqrt),
            (Ex2, "ex2", "two to the power of `a`", exp2),
            (Lg2, "lg2", "the logarithm to the base two", log2),
        ] {
            /// Estimates {what}.
            #[instruction(name = "{name}.approx", suffix = "f32", select = $op(a).when(afn))]
            pub struct $Name Approx { ..Unary<F32>, ..Approximate }
        }

        group(form(types(f32), with(ftz)), form(types(f64))) {
            /// The reciprocal, correctly rounded.
            #[instruction(select = fdiv(1.0, a).with(round = Round::Nearest))]
            pub struct Rcp<T: Scalar> { ..Unary<T>, ..Rounded<T> }

            /// Divides floats, correctly rounded.
            #[instruction(name = "div", select = fdiv(a, b).with(round = Round::Nearest))]
            pub struct DivRounded<T: Scalar> { ..Binary<T>, ..Rounded<T> }

            /// The square root, correctly rounded.
            #[instruction(select = sqrt(a).with(round = Round::Nearest))]
            pub struct Sqrt<T: Scalar> { ..Unary<T>, ..Rounded<T> }
        }

        /// `b` with the sign of `a`.
        #[instruction(form(types(f32, f64)), select = copy_sign(b, a))]
        pub struct Copysign<T: Scalar> { ..Binary<T>, #[modifiers] pub guard: Guard }
    }
}
