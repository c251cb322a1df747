//! The arithmetic that integers have, alone or together with floats.

use crate::operands::tools::*;

switches! {
    /// the carry out is kept for the next instruction that takes one.
    pub struct Carry: PASSIVE = "cc";
    /// the result has the sign that the product of the inputs would have.
    pub struct Xorsign = "xorsign" if(sm86.., ptx72);
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }
    shape Unary<T> { #[def] pub d: Reg<T>, pub a: Src<T>, ..Guarded }
    shape Binary<T, D = T> { #[def] pub d: Reg<D>, pub a: Src<T>, pub b: Src<T>, ..Guarded }
    shape Ternary<T, D = T> { #[def] pub d: Reg<D>, pub a: Src<T>, pub b: Src<T>, pub c: Src<D>, ..Guarded }

    group(encoding = PTX) {
        for (Name, what, op, function, floats, integers, fields) in [
            (Add, "Adds", fadd, add, computed(add(a, b)), {
                commutes, defs(CC = operand(carry)), semantics = plus_or_minus(false, a, b, sat, carry),
                form(types(u16)), form(types(u64), with(carry = ptx43)),
                form(types(u32), with(carry, sat = all(any(sm107f, sm120f), ptx92))),
                form(types(s16), select = add(a, b)),
                form(types(s32), with(carry, sat), select = add(a, b)),
                form(types(s64), with(carry = ptx43), select = add(a, b), select = ptr_add(a, b)),
                form(types(u16x2, s16x2), predicate = all(sm90.., ptx80), with(sat = all(any(sm107f, sm120f), ptx92))),
                form(types(u8x4, s8x4), predicate = all(any(sm107f, sm120f), ptx92), with(sat)),
                require(carry => !sat),
            }, { carry: Carry }),
            (Sub, "Subtracts `b` from `a`", fsub, sub, computed(sub(a, b)), {
                defs(CC = operand(carry)), semantics = plus_or_minus(true, a, b, sat, carry),
                form(types(u16)), form(types(u32), with(carry)), form(types(u64), with(carry = ptx43)),
                form(types(s16), select = sub(a, b)),
                form(types(s32), with(carry, sat), select = sub(a, b)),
                form(types(s64), with(carry = ptx43), select = sub(a, b)),
                form(types(u8x4, s8x4), predicate = all(any(sm107f, sm120f), ptx92), with(sat)),
                require(carry => !sat),
            }, { carry: Carry }),
            (Mul, "Multiplies floats", fmul, mul, multiplied(a, b, ftz), { commutes, }, {}),
        ] {
            for (patterns) in [({
                select = $op(a, b).when(contract), select = $op(a, b).with(round = Round::Nearest),
                select = "llvm.nvvm.{function}"(a, b), semantics = $floats
            })] {
                /// {what}. Without a rounding mode, floats may be fused into one step with another operation.
                #[instruction($integers
                    form(types(f32), with(round, ftz, sat), $patterns),
                    form(types(f64), with(round), $patterns),
                    form(types(f32x2), predicate = all(sm100.., ptx86), with(round, ftz), semantics = $floats),
                    form(types(f16, f16x2), predicate = all(sm53.., ptx42), with(round, ftz, sat),
                        require(round => .rn), $patterns),
                    form(types(bf16, bf16x2), predicate = all(sm90.., ptx78), with(round),
                        require(round => .rn), $patterns))]
                pub struct $Name<T: Scalar> { ..Binary<T>, round: Option<Round>, ftz: Ftz<T>, sat: Sat, $fields }
            }
        }

        for (Name, what, addend) in [
            (Addc, "Adds `a`, `b` and the carry", b), (Subc, "Subtracts `b` from `a`, and one more if there is no carry", !b),
        ] {
            /// {what}.
            #[instruction(
                form(types(u16, s16)), form(types(u32, s32), with(carry)), form(types(u64, s64), with(carry = ptx43)),
                uses(CC), defs(CC = operand(carry)), semantics = |carry_in| with_carry(a, $addend, carry_in))]
            pub struct $Name<T: Scalar> { ..Binary<T>, carry: Carry }
        }

        /// Multiplies integers, and keeps the lower half of the product.
        #[instruction(name = "mul.lo", commutes,
            form(types(u16, u32, u64)), form(types(s16, s32, s64), select = mul(a, b)), semantics = mul(a, b))]
        pub struct MulLo<T: Scalar> { ..Binary<T> }

        /// Keeps the upper half instead.
        #[instruction(name = "mul.hi", commutes, semantics = mul_high(a, b),
            form(types(u16), select = umul_high(a, b), select = nvvm::mulhi_us(a, b)),
            form(types(u32), select = umul_high(a, b), select = nvvm::mulhi_ui(a, b)),
            form(types(u64), select = umul_high(a, b), select = nvvm::mulhi_ull(a, b)),
            form(types(s16), select = smul_high(a, b), select = nvvm::mulhi_s(a, b)),
            form(types(s32), select = smul_high(a, b), select = nvvm::mulhi_i(a, b)),
            form(types(s64), select = smul_high(a, b), select = nvvm::mulhi_ll(a, b)))]
        pub struct MulHi<T: Scalar> { ..Binary<T> }

        /// Keeps the whole product.
        #[instruction(name = "mul.wide", commutes, form(types(u16, s16)),
            form(types(u32), select = mul(zext(a), zext(b))), form(types(s32), select = mul(sext(a), sext(b))),
            semantics = wide_product::<Twice<T>>(a, b))]
        pub struct MulWide<T: Widens> { ..Binary<T, <T as Widens>::Wide> }

        for (Name, name, what, patterns, meaning) in [
            (MadLo, "mad.lo", "`c`", { select = add(mul(a, b), c) }, {
                semantics = plus_or_minus(false, mul(a, b), c, false, carry)
            }),
            (MadcLo, "madc.lo", "`c` and the carry", {}, {
                uses(CC), semantics = |carry_in| with_carry(mul(a, b), c, carry_in)
            }),
        ] {
            /// Adds {what} to the lower half of a product.
            #[instruction(name = $name, commutes, defs(CC = operand(carry)), $meaning,
                form(types(u16)), form(types(u32), with(carry)), form(types(u64), with(carry = ptx43)),
                form(types(s16), $patterns),
                form(types(s32), with(carry), $patterns),
                form(types(s64), with(carry = ptx43), $patterns))]
            pub struct $Name<T: Scalar> { ..Ternary<T>, carry: Carry }
        }

        for (Name, name, what, meaning, halves) in [
            (MadHi, "mad.hi", "`c`", { semantics = accumulate(mul_high(a, b), c, sat) }, {}),
            (MadcHi, "madc.hi", "`c` and the carry", {
                uses(CC), semantics = |carry_in| with_carry(mul_high(a, b), c, carry_in)
            }, { semantics = none }),
        ] {
            /// Adds {what} to the upper half of a product.
            #[instruction(name = $name, commutes, require(carry => !sat), defs(CC = operand(carry)), $meaning,
                form(types(u16, s16), $halves), form(types(u32), with(carry)), form(types(s32), with(carry, sat)),
                form(types(u64, s64), with(carry = ptx43)))]
            pub struct $Name<T: Scalar> { ..Ternary<T>, sat: Sat, carry: Carry }
        }

        /// Adds `c` to a whole product.
        #[instruction(name = "mad.wide", commutes, form(types(u16, s16)),
            form(types(u32), select = add(mul(zext(a), zext(b)), c), select = ptr_add(c as ptr<3>, mul(zext(a), zext(b)))),
            form(types(s32), select = add(mul(sext(a), sext(b)), c), select = ptr_add(c as ptr<3>, mul(sext(a), sext(b)))),
            semantics = add(wide_product(a, b), c))]
        pub struct MadWide<T: Widens> { ..Ternary<T, <T as Widens>::Wide> }

        for (Half, half, bits, index, saturates, products, forms, fields) in [
            (Lo, "lo", "lowest", 0, false, {
                form(types(u32), select = nvvm::mul24_ui(a, b)), form(types(s32), select = nvvm::mul24_i(a, b))
            }, { form(types(u32, s32)) }, {}),
            (Hi, "hi", "highest", 1, sat, { form(types(u32, s32)) },
                { form(types(u32)), form(types(s32), with(sat)) }, { sat: Sat }),
        ] {
            /// Multiplies numbers of 24 bits, and keeps the {bits} 32 of the 48.
            #[instruction(name = "mul24.{half}", commutes, $products,
                semantics = product24(a, b, 16 * $index))]
            pub struct Mul24 $Half<T: Scalar> { ..Binary<T> }

            /// Does the same, and adds `c`.
            #[instruction(name = "mad24.{half}", commutes, $forms,
                semantics = accumulate(product24(a, b, 16 * $index), c, $saturates).0)]
            pub struct Mad24 $Half<T: Scalar> { ..Ternary<T>, $fields }

            /// Multiplies without carries, and flips by `c` the {bits} 64 bits of the product.
            #[instruction(name = "clmad.{half}", predicate = all(sm80.., ptx93), commutes, form(types(u64)),
                semantics = carryless_product(a, b, 64 * $index) ^ c)]
            pub struct Clmad $Half<T: Scalar> { ..Ternary<T> }
        }

        for (Name, name, stem, arguments, what, products) in [
            (Dp4a, "dp4a", idp4a, { a, b, c }, "the bytes of `a` and those of `b`", dot_bytes(a, b)),
            (Dp2aLo, "dp2a.lo", idp2a, { a, b, 0, c },
                "the halves of `a` and the lower two bytes of `b`", dot_halves(a, b, 0)),
            (Dp2aHi, "dp2a.hi", idp2a, { a, b, 1, c },
                "the halves of `a` and the upper two bytes of `b`", dot_halves(a, b, 2)),
        ] {
            /// Adds to `c` the products of {what}.
            #[instruction(name = $name, predicate = all(sm61.., ptx50),
                form(types(u32), types(u32), select = "llvm.nvvm.{stem}.u.u"($arguments)),
                form(types(u32), types(s32), select = "llvm.nvvm.{stem}.u.s"($arguments)),
                form(types(s32), types(u32), select = "llvm.nvvm.{stem}.s.u"($arguments)),
                form(types(s32), types(s32), select = "llvm.nvvm.{stem}.s.s"($arguments)),
                semantics = add($products, c))]
            pub struct $Name<A: Scalar, B: Scalar> {
                #[def] pub d: Reg<S32>, pub a: Src<A>, pub b: Src<B>, pub c: Src<S32>, ..Guarded,
            }
        }

        /// Adds to `c` the distance between `a` and `b`.
        #[instruction(commutes,
            form(types(u16), select = nvvm::sad_us(a, b, c)), form(types(s16), select = nvvm::sad_s(a, b, c)),
            form(types(u32), select = nvvm::sad_ui(a, b, c)), form(types(s32), select = nvvm::sad_i(a, b, c)),
            form(types(u64), select = nvvm::sad_ull(a, b, c)), form(types(s64), select = nvvm::sad_ll(a, b, c)),
            semantics = add(sub(max(a, b), min(a, b)), c))]
        pub struct Sad<T: Scalar> { ..Ternary<T> }

        /// Divides integers, and rounds towards zero.
        #[instruction(form(types(u16, u32, u64), select = udiv(a, b)), form(types(s16, s32, s64), select = sdiv(a, b)),
            semantics = quotient(a, b))]
        pub struct Div<T: Scalar> { ..Binary<T> }

        /// What is left after dividing integers.
        #[instruction(form(types(u16, u32, u64), select = urem(a, b)), form(types(s16, s32, s64), select = srem(a, b)),
            semantics = remainder(a, b))]
        pub struct Rem<T: Scalar> { ..Binary<T> }

        // Only the sign may change, so that the patterns never flush.
        for (Name, what, function, halves_since, integer, float, bytes) in [
            (Neg, "The number with the other sign", neg, ptx60, sub(0, a), { fneg(a).with(ftz = 0), select = nvvm::neg(a) }, {
                form(types(s8x4), predicate = all(any(sm107f, sm120f), ptx92), semantics = neg(a))
            }),
            (Abs, "The number without its sign", abs, ptx65, abs(a),
                { fabs(a).with(ftz = 0), select = nvvm::fabs(a) }, {}),
        ] {
            /// {what}.
            #[instruction(semantics = signed_by($function, a),
                form(types(s16, s32, s64), select = $integer, semantics = $function(a)),
                form(types(f32), with(ftz), select = $float),
                form(types(f64), select = $float),
                form(types(f16, f16x2), predicate = all(sm53.., $halves_since), with(ftz), select = $float),
                form(types(bf16, bf16x2), predicate = all(sm80.., ptx70), select = $float),
                $bytes)]
            pub struct $Name<T: Scalar> { ..Unary<T>, ftz: Ftz<T> }
        }

        for (Name, which, function, unsigned, signed, floats) in [
            (Min, "smaller", min, umin, smin, {
                select = minnum(a, b), select = minimum_num(a, b), select = minimum(a, b).with(nan = true),
                select = nvvm::fmin(a, b), semantics = Extreme { wanted: Less, nan, abs, xorsign }.of(a, b, c)
            }),
            (Max, "larger", max, umax, smax, {
                select = maxnum(a, b), select = maximum_num(a, b), select = maximum(a, b).with(nan = true),
                select = nvvm::fmax(a, b), semantics = Extreme { wanted: Greater, nan, abs, xorsign }.of(a, b, c)
            }),
        ] {
            /// The {which} of two numbers, or of three. A NaN loses to a number, unless `nan` is set.
            #[instruction(commutes, semantics = not_negative($function(a, b), relu),
                form(types(u16, u32, u64), select = $unsigned(a, b)),
                form(types(s16, s64), select = $signed(a, b)),
                form(types(s32), with(relu = all(sm90.., ptx80)), select = $signed(a, b)),
                form(types(u16x2), predicate = all(sm90.., ptx80)),
                form(types(s16x2), predicate = all(sm90.., ptx80), with(relu)),
                form(types(u8x4), predicate = all(any(sm107f, sm120f), ptx92)),
                form(types(s8x4), predicate = all(any(sm107f, sm120f), ptx92), with(relu)),
                form(types(f16, f16x2), predicate = all(sm80.., ptx70), with(ftz, nan, xorsign, abs), $floats),
                form(types(bf16, bf16x2), predicate = all(sm80.., ptx70), with(nan, xorsign, abs), $floats),
                form(types(f32), with(ftz, nan = all(sm80.., ptx70), xorsign, abs), $floats),
                form(types(f64), $floats),
                require(c => .f32 & !xorsign, c => on(sm100.., ptx88), xorsign => abs, abs & !c => xorsign))]
            pub struct $Name<T: Scalar> {
                ..Binary<T>, pub c: Option<Src<T>>, ftz: Ftz<T>, nan: Nan, xorsign: Xorsign, abs: Absolute, relu: Relu,
            }
        }
    }
}
