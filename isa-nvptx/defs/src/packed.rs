//! Arithmetic and conversions on several floats in one register, whose formats differ.

use crate::operands::tools::*;

switches! {
    /// a result of zero has no sign.
    pub struct PositiveZero = "pzo";
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }
    shape Binary<D, A, B> { #[def] pub d: Reg<D>, pub a: Src<A>, pub b: Src<B> }
    shape Rounded { ..Guarded, pub round: Option<Round> }

    group(encoding = PTX, predicate = all(sm107f, ptx94)) {
        for (narrowing) in [({
            form(types(f16x2), types(f32x2), types(f32x2), with(ftz), require(ftz, round => .rz)),
            form(types(bf16x2), types(f32x2), types(f32x2), require(round => .rz))
        })] {
            for (Name, name, what) in [(Add, "add", "Adds"), (Sub, "sub", "Subtracts")] {
                /// {what} pairs, and converts between formats on the way.
                #[instruction(name = $name, form(types(f32x2), types(f16x2, bf16x2), types(f32x2)), $narrowing)]
                pub struct $Name Pairs<D: Scalar, A: Scalar, B: Scalar> { ..Binary<D, A, B>, ..Rounded, ftz: Ftz<F32> }
            }

            /// Multiplies pairs, and converts between formats on the way.
            #[instruction(name = "mul", $narrowing, require(.f32x2 <=> round),
                form(types(f16x2), types(f16x2), types(bf16x2)), form(types(bf16x2), types(bf16x2), types(f16x2)))]
            pub struct MulPairs<D: Scalar, A: Scalar, B: Scalar> { ..Binary<D, A, B>, ..Rounded, ftz: Ftz<F32> }
        }

        /// Widens the pair `a`, multiplies it with `b`, and adds `c`.
        #[instruction(name = "fma", form(types(f32x2), types(f16x2, bf16x2), types(f32x2), types(f32x2)))]
        pub struct FmaPairs<D: Scalar, A: Scalar, B: Scalar, C: Scalar> {
            ..Binary<D, A, B>, pub c: Src<C>, pub round: Round, ..Guarded,
        }

        group(name = "cvt") {
            for (Name, what, second, sources, halves, flushes) in [
                (Cvt, "one value, or the two of a pair", {}, { f16x2, bf16x2 }, {
                    form(types(f16), types(f32), require(round => .rn | .rz | .rm | .rp)),
                    form(types(bf16), types(f32), with(ftz), require(round => .rn | .rz | .rm | .rp)),
                    form(types(tf32), types(f32), require(round => .rn | .rz)),
                    require(relu | satfinite => (.rn | .rz) & !ftz)
                }, { ftz: Ftz<F32>, }),
                (CvtPair, "`a` into the upper half of a pair, and `b` into the lower", { pub b: Convertible<S>, }, { f32 }, {
                    form(types(f16x2, bf16x2), types(f32), require(round => .rn | .rz))
                }, {}),
            ] {
                shape Narrowed<D, S> { #[def] pub d: Converted<D>, pub a: Convertible<S>, $second }

                /// Converts {what}, and drops the sign of a zero.
                #[instruction(suffix = "pzo", $halves,
                    form(types(e4m3x2, e5m2x2, e2m3x2, e3m2x2, e2m1x2), types($sources), require(satfinite, round => .rn | .rz)))]
                pub struct $Name Pzo<D: Scalar, S: Scalar> {
                    ..Narrowed<D, S>, pub round: Rounding, ..Guarded, $flushes pub relu: Relu, pub satfinite: Satfinite,
                }

                /// Converts {what}, after dividing by one `scale`.
                #[instruction(suffix = "scaled::n1::ue8m0", require(round => .rn | .rz),
                    form(types(e4m3x2, e5m2x2, e2m3x2, e3m2x2, e2m1x2), types($sources), with(relu, pzo), require(satfinite)),
                    form(types(ue5m3x2), types($sources)))]
                pub struct $Name Scaled<D: Scalar, S: Scalar> {
                    ..Narrowed<D, S>, pub scale: Reg<E2m1x2>, pub round: Rounding, ..Guarded, pub satfinite: Satfinite,
                    relu: Relu, pzo: PositiveZero,
                }

                /// Converts {what}, to floats without a sign.
                #[instruction(form(types(ue5m3x2), types($sources)), require(round => .rn | .rz | .rp))]
                pub struct $Name ToUnsigned<D: Scalar, S: Scalar> {
                    ..Narrowed<D, S>, pub round: Rounding, ..Guarded, pub satfinite: Satfinite,
                }
            }

            /// Converts such a pair back.
            #[instruction(prefix = "rn", require(scaled <=> scale),
                form(types(f16x2), types(ue5m3x2)), form(types(bf16x2), types(ue5m3x2), with(satfinite, scaled)))]
            pub struct CvtFromUnsigned<D: Scalar, S: Scalar> {
                #[def] pub d: Converted<D>, pub a: Convertible<S>, ..Guarded, pub scale: Option<Reg<Ue8m0x2>>,
                satfinite: Satfinite, scaled: Option<Scaled>,
            }
        }
    }

    group(encoding = PTX, predicate = all(any(sm100a, sm103a), ptx94), require(round => .rn)) {
        for (results, sources) in [({ types(e4m3x4, e5m2x4) }, { types(e4m3x4, e5m2x4, e3m2x4, e2m3x4, e2m1x4, e2m1p4x4, ue8m0x4) })] {
            for (Name, name, what) in [(Add, "add", "Adds"), (Sub, "sub", "Subtracts")] {
                /// {what} fours of the smallest floats.
                #[instruction(name = $name, form($results, $sources))]
                pub struct $Name Quads<D: Scalar, A: Scalar> { ..Binary<D, A, D>, ..Rounded, pub satfinite: Satfinite }
            }

            for (Name, name, what, addend) in [(Mul, "mul", "", {}), (Fma, "fma", ", and adds `c`", { pub c: Src<D>, })] {
                /// Multiplies fours of the smallest floats{what}.
                #[instruction(name = $name, form($results, $sources, $sources))]
                pub struct $Name Quads<D: Scalar, A: Scalar, B: Scalar> {
                    ..Binary<D, A, B>, $addend ..Rounded, pub satfinite: Satfinite,
                }
            }
        }
    }
}
