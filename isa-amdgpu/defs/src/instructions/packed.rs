//! Arithmetic on pairs of values, and dot products.

use crate::prelude::*;

declare! {
    shape Sources2<D, S = D> { #[def] pub vdst: Vgpr<D>, pub src0: Src<S>, pub src1: Src<S> }
    shape Sources3<T> { ..Sources2<T>, pub src2: Src<T> }
    shape Dot<D, S = D> { ..Sources2<D, S>, #[purpose(SUM)] pub src2: Src<D> }
    shape Accumulating<D, S> {
        #[def] pub vdst: Vgpr<D>, pub src0: S, pub src1: S, #[tied(vdst)] #[purpose(SUM)] pub src2: Vgpr<D>,
    }

    shape Signs { #[modifiers] pub neg_lo: NegLow, pub neg_hi: NegHigh }
    shape Halves { #[modifiers] pub op_sel: SelectLow, pub op_sel_hi: SelectHigh, ..Signs, pub clamp: Clamp }
    shape Pairs { ..Halves, #[modifiers] #[only(not(gfx940_insts))] pub op_sel: SelectLow, #[only(not(gfx940_insts))] pub op_sel_hi: SelectHigh }
    shape Bytes {
        ..Halves,
        #[modifiers] #[only(all(..gfx11, not(gfx940_insts)))] pub op_sel: SelectLow,
        #[only(all(..gfx11, not(gfx940_insts)))] pub op_sel_hi: SelectHigh,
    }

    group(encoding = "VOP3P") {
        for (Op, what, T, opcode, order, half, keys) in [
            (MulLoU16, "The lower half of the product", u16, 1, {}, mul, select = mul(src0, src1)),
            (AddI16, "Adds", i16, 2, {}, {|a, b| sum(a, b, clamp)},
                select = sadd_sat(src0, src1).with(clamp = 1)),
            (SubI16, "Subtracts", i16, 3, {}, {|a, b| difference(a, b, clamp)},
                select = ssub_sat(src0, src1).with(clamp = 1)),
            (AddU16, "Adds", u16, 10, {}, {|a, b| sum(a, b, clamp)},
                {select = add(src0, src1), select = uadd_sat(src0, src1).with(clamp = 1)}),
            (SubU16, "Subtracts", u16, 11, {}, {|a, b| difference(a, b, clamp)},
                {select = sub(src0, src1), select = usub_sat(src0, src1).with(clamp = 1)}),
            (LshlrevB16, "Shifts `src1` left by `src0`", u16, 4, no_lds_direct, {|a, b| shl(b, a)},
                select = shl(src1, src0)),
            (LshrrevB16, "Shifts `src1` right by `src0`, filling with zeros", u16, 5, no_lds_direct, {|a, b| shr(b, a)},
                select = lshr(src1, src0)),
            (AshrrevI16, "Shifts `src1` right by `src0`, filling with the sign", i16, 6, no_lds_direct, {|a, b| shr(b, a)},
                select = ashr(src1, src0)),
            (MaxI16, "The greater value", i16, 7, {}, max, select = smax(src0, src1)),
            (MinI16, "The lesser value", i16, 8, {}, min, select = smin(src0, src1)),
            (MaxU16, "The greater value", u16, 12, {}, max, select = umax(src0, src1)),
            (MinU16, "The lesser value", u16, 13, {}, min, select = umin(src0, src1)),
        ] {
            /// {what}, in each half.
            #[instruction(opcode = $opcode, rules($order), semantics = each($half, src0, src1), $keys)]
            pub struct VPk $Op { ..Sources2<[$T; 2]>, ..Halves }
        }
        for (I, T, mad, unsigned) in [(I16, i16, 0, 0), (U16, u16, 9, 1)] {
            /// `src0 * src1 + src2`, in each half.
            #[instruction(opcode = $mad, semantics = each3(|a, b, c| product_sum(a, b, c, clamp), src0, src1, src2))]
            pub struct VPkMad $I { ..Sources3<[$T; 2]>, ..Halves }

            for (Op, what, feature, opcode, result) in [
                (AddMax, "The greater of `src0 + src1` and `src2`", pk_add_min_max_insts, 20,
                    max(each(|a, b| sum(a, b, clamp), src0, src1), src2)),
                (AddMin, "The lesser of `src0 + src1` and `src2`", pk_add_min_max_insts, 45,
                    min(each(|a, b| sum(a, b, clamp), src0, src1), src2)),
                (Max3, "The greatest of three values", gfx1250_insts, 47, max(max(src0, src1), src2)),
                (Min3, "The least of three values", gfx1250_insts, 49, min(min(src0, src1), src2)),
            ] {
                /// {what}, in each half.
                #[instruction(predicate = $feature, opcode = $opcode + $unsigned, semantics = $result)]
                pub struct VPk $Op $I { ..Sources3<[$T; 2]>, ..Halves }
            }
        }

        group(uses(MODE)) {
            for (Op, what, Sources, half, brain, single, single1250, result, keys) in [
                (Add, "Adds", Sources2, 15, 35, 50, 41, add(src0, src1), select = fadd(src0, src1)),
                (Mul, "Multiplies", Sources2, 16, 42, 49, 40, mul(src0, src1), select = fmul(src0, src1)),
                (Fma, "`src0 * src1 + src2`, rounded once", Sources3, 14, 17, 48, 31, fma(src0, src1, src2),
                    {select = fma(src0, src1, src2), select = fmul_add(src0, src1, src2),
                        select = fadd(fmul(src0, src1).when(contract), src2).when(contract)}),
            ] {
                /// {what}, in each half.
                #[instruction(opcode = $half, semantics = $result, $keys)]
                pub struct VPk $Op F16 { ..$Sources<[f16; 2]>, ..Halves }
                /// {what}, in each half.
                #[instruction(predicate = bf16_pk_insts, opcode = $brain, semantics = $result)]
                pub struct VPk $Op Bf16 { ..$Sources<[bf16; 2]>, ..Halves }
                /// {what}, in each of two registers.
                #[instruction(opcode(gfx90a_insts = $single, gfx1250_insts = $single1250), rules(scalar_pairs),
                    semantics = $result, $keys)]
                pub struct VPk $Op F32 { ..$Sources<[f32; 2]>, ..Halves }
            }

            for (Op, op, number, strict, two, three, step) in [
                (Min, min, min_num, minimum, "lesser", "least", 0), (Max, max, max_num, maximum, "greater", "greatest", 1),
            ] {
                /// In each half, the {two} value, or the one that is not a quiet NaN.
                #[instruction(opcode(gfx9 = 17 + $step, gfx12 = 27 + $step), renamed("v_pk_{op}_num_f16" = gfx12..),
                    select = $number(src0, src1),
                    semantics = $op(src0, src1))]
                pub struct VPk $Op F16 { ..Sources2<[f16; 2]>, ..Halves }
                /// In each half, the {two} value, or the one that is not a quiet NaN.
                #[instruction(predicate = bf16_pk_insts, opcode = 43 + $step, semantics = $op(src0, src1))]
                pub struct VPk $Op NumBf16 { ..Sources2<[bf16; 2]>, ..Halves }
                /// In each half, the {three} of the values that are not quiet NaNs.
                #[instruction(opcode(gfx1250_insts = 56 + $step), semantics = $op($op(src0, src1), src2))]
                pub struct VPk $Op 3 NumF16 { ..Sources3<[f16; 2]>, ..Halves }
                /// In each half, the {three} of three values, or a NaN if any is one.
                #[instruction(opcode(gfx950_insts = 27 + $step, gfx1250_insts = 54 + $step),
                    semantics = each($strict, each($strict, src0, src1), src2))]
                pub struct VPk $Op imum3F16 { ..Sources3<[f16; 2]>, ..Halves }
            }
        }
        for (Op, op, which, opcode) in [(Minimum, minimum, "lesser", 29), (Maximum, maximum, "greater", 30)] {
            /// In each half, the {which} value, or a NaN if either is one.
            #[instruction(opcode(gfx12 = $opcode), semantics = each($op, src0, src1))]
            pub struct VPk $Op F16 { ..Sources2<[f16; 2]>, ..Halves }
        }

        /// Copies one register of each source, as `op_sel` selects.
        #[instruction(predicate = gfx90a_insts, opcode = 51,
            semantics = [src0[usize::from(bit(op_sel, 0))], src1[usize::from(bit(op_sel, 1))]])]
        pub struct VPkMovB32 { ..Sources2<[u32; 2]>, ..Halves }
    }

    /// Adds `src0 * src1` to the result's register, rounding once, in each half.
    #[instruction(opcode(mai_insts = VOP2(60), gfx10 = VOP2_SHORT(60)), uses(MODE), semantics = fma(src0, src1, src2))]
    pub struct VPkFmacF16 {
        #[def] pub vdst: Vgpr<[f16; 2]>,
        #[formerly(FloatSrc<[f16; 2]> = ..gfx11)] pub src0: Src<Splat>,
        #[formerly(FloatSrc<[f16; 2]> = ..gfx11)] pub src1: Vgpr<[f16; 2]>,
        #[tied(vdst)] pub src2: Vgpr<[f16; 2]>,
        #[modifiers] pub clamp: Clamp, pub omod: Omod, #[only(..gfx11)] pub dpp: Dpp, pub sdwa: Sdwa,
    }

    // Dot products.
    group(uses(MODE), classes(DOT)) {
        for (F, T, feature, into_single, into_half, name) in [
            (F16, f16, dot10_insts, {gfx9 = 35, gfx10 = 19}, 614, fdot2),
            (Bf16, bf16, dot12_insts, {gfx9 = 26}, 615, fdot2_f32_bf16),
        ] {
            /// Adds the dot product of two pairs of `{T}` to an f32.
            #[instruction(encoding = "VOP3P", predicate = $feature, opcode($into_single),
                semantics = dot2(src0, src1, src2), select = amdgcn::$name(src0 as _, src1 as _, src2, clamp))]
            pub struct VDot2F32 $F { ..Dot<f32, [$T; 2]>, ..Pairs, pub dpp: Dpp }
            /// Adds the dot product of two pairs of `{T}` to a third `{T}`.
            #[instruction(encoding = "VOP3", predicate = dot9_insts, opcode(gfx11 = $into_half),
                semantics = dot2(src0, src1, src2))]
            pub struct VDot2 $F $F {
                #[def] pub vdst: Vgpr<$T>, pub src0: FloatSrc<[$T; 2]>, pub src1: FloatSrc<[$T; 2]>,
                #[purpose(SUM)] pub src2: FloatSrc<$T>, #[modifiers] pub op_sel: HalvesOpSel, pub dpp: Dpp,
            }
        }

        for (Name, T, keys) in [
            (Dot2accF32F16, f16,
                {predicate = dot5_insts, opcode(gfx9 = VOP2(55), gfx10 = VOP2_SHORT(2)), formerly("v_dot2c_f32_f16" = ..gfx11)}),
            (Dot2cF32Bf16, bf16, {predicate = dot13_insts, opcode(gfx9 = VOP2(22))}),
        ] {
            /// Adds the dot product of two pairs of `{T}` to the result's register.
            #[instruction($keys, semantics = dot2(src0, src1, src2))]
            pub struct V $Name { ..Accumulating<f32, FloatSrc<[$T; 2]>>, #[modifiers] pub clamp: Clamp, pub omod: Omod, pub dpp: Dpp }
        }

        for (Types, first, second, opcode) in [
            (Fp8Bf8, fp8, bf8, 36), (Bf8Fp8, bf8, fp8, 37), (Fp8Fp8, fp8, fp8, 38), (Bf8Bf8, bf8, bf8, 39),
        ] {
            /// Adds the dot product of four `{first}` and four `{second}` to an f32.
            #[instruction(encoding = "VOP3P", predicate = dot11_insts, opcode = $opcode, rules(dpp_sources_in_vgprs),
                semantics = |processor| {
                    let sum = if bit(neg_hi, 2) { abs(src2) } else { src2 };
                    let sum = if bit(neg_lo, 2) { -sum } else { sum };
                    dot4(($first(processor), src0), ($second(processor), src1), sum)
                })]
            pub struct VDot4F32 $Types { ..Dot<f32, u32>, ..Signs, pub dpp: Dpp }
        }
    }

    for (Name, elements, S, bits, feature, opcodes) in [
        (Dot2cI32I16, "two signed halves", [i16; 2], 16, dot4_insts, {gfx9 = VOP2(56)}),
        (Dot4cI32I8, "four signed bytes", u32, 8, dot6_insts, {gfx9 = VOP2(57), gfx10 = VOP2_SHORT(13)}),
        (Dot8cI32I4, "eight signed nibbles", u32, 4, dot3_insts, {gfx9 = VOP2(58)}),
    ] {
        /// Adds the dot product of {elements} to the result's register.
        #[instruction(predicate = $feature, opcode($opcodes), classes(DOT),
            semantics = |src0: u32, src1: u32| dot_sum($bits, (src0, true), (src1, true), src2, clamp))]
        pub struct V $Name { ..Accumulating<i32, Src<$S>>, #[modifiers] pub clamp: Clamp, pub dpp: Dpp }
    }

    group(encoding = "VOP3P", classes(DOT)) {
        for (I, kind, D, S, unsigned, name) in [(I, "signed", i32, i16, 0, sdot2), (U, "unsigned", u32, u16, 1, udot2)] {
            /// Adds the dot product of two {kind} halves to `src2`.
            #[instruction(predicate = dot2_insts, opcode(gfx9 = 38 + $unsigned, gfx10 = 20 + $unsigned),
                semantics = fit::<$D>(each(|a, b| a.exact() * b.exact(), src0, src1).iter().sum::<i64>() + src2.exact(), clamp),
                select = amdgcn::$name(src0, src1, src2, clamp))]
            pub struct VDot2 $I 32 $I 16 { ..Dot<$D, [$S; 2]>, ..Pairs }
        }

        for (N, bits, elements, step) in [(4, 8, "four bytes", 0), (8, 4, "eight nibbles", 2)] {
            /// Adds the dot product of {elements} to `src2`. From gfx11 on, `neg_lo` says which factors are signed; before,
            /// both are.
            #[instruction(predicate = any(dot1_insts, dot8_insts), opcode(gfx9 = 40 + $step, gfx10 = 22 + $step),
                formerly("v_dot{N}_i32_i{bits}" = ..gfx11),
                semantics = |processor| {
                    let signed = |source: u8| bit(neg_lo, source) || !processor.has::<features::dot8_insts>();
                    dot_sum($bits, (src0, signed(0)), (src1, signed(1)), src2, clamp)
                },
                select = "llvm.amdgcn.sdot{N}"(src0, src1, src2, clamp).on(dot1_insts),
                select = "llvm.amdgcn.sdot{N}"(src0, src1, src2, clamp).on(dot8_insts).with(neg_lo = 3),
                select = "llvm.amdgcn.sudot{N}"(neg_lo, src0, src1, src2, clamp).on(dot8_insts))]
            pub struct VDot $N I32Iu $bits { ..Dot<i32, u32>, ..Bytes }
            /// Adds the dot product of {elements} without a sign to `src2`.
            #[instruction(predicate = dot7_insts, opcode(gfx9 = 41 + $step, gfx10 = 23 + $step),
                semantics = dot_sum($bits, (src0, false), (src1, false), src2, clamp),
                select = "llvm.amdgcn.udot{N}"(src0, src1, src2, clamp))]
            pub struct VDot $N U32U $bits { ..Dot<u32>, ..Bytes }
        }
    }
}
