//! The arithmetic that only floats have.

use crate::operands::tools::*;

switches! {
    /// the result is zero if an input is the NaN that stands for data out of bounds.
    pub struct OutOfBounds = "oob" if(sm90.., ptx81);
}

words! {
    /// A class of floats.
    pub enum FloatClass {
        Finite = "finite", Infinite = "infinite", Number = "number", NotANumber = "notanumber", Normal = "normal",
        Subnormal = "subnormal",
    }
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }
    shape Unary<T> { #[def] pub d: Reg<T>, pub a: Src<T> }
    shape Binary<T> { ..Unary<T>, pub b: Src<T> }
    shape Rounded<T> { pub round: Round, ..Guarded, ftz: Ftz<T> }

    group(encoding = PTX) {
        /// Multiplies `a` and `b`, adds `c`, and rounds once.
        #[instruction(commutes, semantics = fused(a, b, c, ftz),
            select = fma(a, b, c).with(round = Round::Nearest), select = fmuladd(a, b, c).with(round = Round::Nearest),
            form(types(f32), with(ftz, sat)),
            form(types(f64)),
            form(types(f16, f16x2), predicate = all(sm53.., ptx42), with(oob, ftz, sat, relu = all(sm80.., ptx70)),
                require(round => .rn, relu => !sat, oob => !ftz)),
            // Before sm_90 this is all the arithmetic that `.bf16` has. The constants are 1, -1 and -0.
            form(types(bf16), predicate = all(sm80.., ptx70), with(oob, relu),
                semantics = (fused(a, b, c, false), only_nearest(round)),
                select = fadd(a, c).with(b = 0x3f80, round = Round::Nearest),
                select = fsub(c, a).with(b = 0xbf80, round = Round::Nearest),
                select = fmul(a, b).with(c = 0x8000, round = Round::Nearest)),
            form(types(bf16x2), predicate = all(sm80.., ptx70), with(oob, relu),
                semantics = (fused(a, b, c, false), only_nearest(round))),
            select = nvvm::fma(a, b, c))]
        pub struct Fma<T: Scalar> {
            ..Binary<T>, pub c: Src<T>, pub round: Round, ..Guarded, oob: OutOfBounds, ftz: Ftz<T>, sat: Sat, relu: Relu,
        }

        /// Does the same to two pairs of `.f32`.
        #[instruction(name = "fma", predicate = all(sm100.., ptx86), commutes, form(types(f32x2), with(ftz)),
            semantics = fused(a, b, c, ftz))]
        pub struct FmaPair<T: Scalar> { ..Binary<T>, pub c: Src<T>, ..Rounded<T> }

        /// The older name of `fma`.
        #[instruction(commutes, form(types(f32), with(ftz, sat)), form(types(f64)), semantics = fused(a, b, c, ftz))]
        pub struct Mad<T: Scalar> { ..Binary<T>, pub c: Src<T>, ..Rounded<T>, sat: Sat }

        group(predicate = all(sm100.., ptx86), form(types(f32), types(f16, bf16))) {
            for (Name, name, what, function) in [(Add, "add", "adds `c`", add), (Sub, "sub", "subtracts `c`", sub)] {
                /// Widens `a`, and {what}.
                #[instruction(name = $name, semantics = computed($function(a.to(), c)))]
                pub struct $Name Mixed<D: Scalar, T: Scalar> {
                    #[def] pub d: Reg<D>, pub a: Src<T>, pub c: Src<D>, ..Guarded, pub round: Option<Round>, pub sat: Sat,
                }
            }

            /// Widens `a` and `b`, multiplies them, and adds `c`.
            #[instruction(name = "fma", commutes, semantics = computed(fma(a.to(), b.to(), c)))]
            pub struct FmaMixed<D: Scalar, T: Scalar> {
                #[def] pub d: Reg<D>, pub a: Src<T>, pub b: Src<T>, pub c: Src<D>, pub round: Round, ..Guarded,
                pub sat: Sat,
            }
        }

        group(prefix = "approx") {
            for (Name, name, function, what, forms) in [
                (RcpApprox, "rcp", rcp, "the reciprocal, to one unit in the last place", {
                    form(types(f32), with(ftz), select = fdiv(1.0, a).when(afn)),
                    form(types(f64), with(ftz), require(ftz))
                }),
                (SqrtApprox, "sqrt", sqrt, "the square root", {
                    form(types(f32), with(ftz), select = sqrt(a).when(afn))
                }),
                (Rsqrt, "rsqrt", rsq, "the reciprocal of the square root", {
                    form(types(f32), with(ftz), select = fdiv(1.0, sqrt(a).when(afn)).when(afn)), form(types(f64), with(ftz))
                }),
                (Sin, "sin", sin, "the sine", { form(types(f32), with(ftz), select = sin(a).when(afn)) }),
                (Cos, "cos", cos, "the cosine", { form(types(f32), with(ftz), select = cos(a).when(afn)) }),
                (Lg2, "lg2", log2, "the logarithm to the base two", {
                    form(types(f32), with(ftz), select = log2(a).when(afn))
                }),
                (Ex2, "ex2", exp2, "two to the power of `a`", {
                    form(types(f32), with(ftz), select = exp2(a)),
                    form(types(f16, f16x2), predicate = all(sm75.., ptx70)),
                    form(types(bf16, bf16x2), predicate = all(sm90.., ptx78), with(ftz), require(ftz))
                }),
            ] {
                /// Estimates {what}.
                #[instruction(name = $name, $forms, semantics = a.apply(|one| estimate($function, one, ftz)),
                    select = "llvm.nvvm.{name}.approx"(a))]
                pub struct $Name<T: Scalar> { ..Unary<T>, ..Guarded, ftz: Ftz<T> }
            }

            /// Divides by multiplying with an estimate of the reciprocal. A divisor above 2^126 gives zero.
            #[instruction(name = "div", form(types(f32), with(ftz)), select = fdiv(a, b).when(afn),
                semantics = quick_quotient(a, b), select = nvvm::div_approx(a, b))]
            pub struct DivApprox<T: Scalar> { ..Binary<T>, ..Guarded, ftz: Ftz<T> }

            /// Estimates the hyperbolic tangent.
            #[instruction(
                form(types(f32), predicate = all(sm75.., ptx70), select = "llvm.tanh.f32"(a).when(afn)),
                form(types(f16, f16x2), predicate = all(sm75.., ptx70)),
                form(types(bf16, bf16x2), predicate = all(sm90.., ptx78)), semantics = computed(a.apply(tanh)))]
            pub struct Tanh<T: Scalar> { ..Unary<T>, ..Guarded }
        }

        for (Name, name, what) in [(Sin, "sin", "sine"), (Cos, "cos", "cosine")] {
            /// Estimates the {what} of so many whole turns.
            #[instruction(name = $name, prefix = "approx.2pi.ftz", predicate = ptx95, form(types(f32)))]
            pub struct $Name Turns<T: Scalar> { ..Unary<T>, ..Guarded }
        }

        /// Divides to two units in the last place, whatever the size of the operands.
        #[instruction(name = "div.full", form(types(f32), with(ftz)),
            select = fdiv(a, b).when(ulps(2.0)), select = fdiv(a, b).when(arcp), semantics = divided(a, b, ftz),
            select = nvvm::div_full(a, b))]
        pub struct DivFull<T: Scalar> { ..Binary<T>, ..Guarded, ftz: Ftz<T> }

        /// The reciprocal, correctly rounded.
        #[instruction(
            form(types(f32), with(ftz), select = fdiv(1.0, a).with(round = Round::Nearest)),
            form(types(f64), with(ftz), select = fdiv(1.0, a).with(round = Round::Nearest, ftz = 0)),
            semantics = divided(a.with_value(1.0), a, ftz), select = nvvm::rcp(a))]
        pub struct Rcp<T: Scalar> { ..Unary<T>, ..Rounded<T> }

        group(form(types(f32), with(ftz)), form(types(f64))) {
            /// Divides floats, correctly rounded.
            #[instruction(name = "div", select = fdiv(a, b).with(round = Round::Nearest), semantics = divided(a, b, ftz),
                select = nvvm::div(a, b))]
            pub struct DivRounded<T: Scalar> { ..Binary<T>, ..Rounded<T> }

            /// The square root, correctly rounded.
            #[instruction(select = sqrt(a).with(round = Round::Nearest), semantics = computed(sqrt(a)),
                select = nvvm::sqrt(a).with(round = Round::Nearest))]
            pub struct Sqrt<T: Scalar> { ..Unary<T>, ..Rounded<T> }
        }

        /// `b` with the sign of `a`.
        #[instruction(form(types(f32, f64)), select = copy_sign(b, a), semantics = b.with_sign(a.is_negative()))]
        pub struct Copysign<T: Scalar> { ..Binary<T>, ..Guarded }

        /// Whether a float is of a class.
        #[instruction(form(types(f32, f64)), semantics = class.has(a))]
        pub struct Testp<T: Scalar> { #[def] pub p: Reg<Pred>, pub a: Src<T>, pub class: FloatClass, ..Guarded }
    }
}
