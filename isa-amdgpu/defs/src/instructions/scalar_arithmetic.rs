//! Scalar moves, integer arithmetic and comparisons.

use crate::prelude::*;

declare! {
    shape Unary<D, S = D> { #[def] pub sdst: Sgpr<D>, pub src0: ScalarSrc<S> }
    shape Binary<T> { ..Unary<T>, pub src1: ScalarSrc<T> }
    shape Update<T> { #[def] pub sdst: Sgpr<T>, #[tied(sdst)] pub old: Sgpr<T> }

    group(encoding = "SOP1") {
        for (B, T, Register, wide) in [(B32, u32, ReadSgpr, 0), (B64, u64, Sgpr<u64>, 1)] {
            /// Copies a value.
            #[instruction(opcode(gfx6 = 3 + $wide, gfx8 = $wide, gfx10 = 3 + $wide, gfx11 = $wide), semantics = src0)]
            pub struct SMov $B { ..Unary<$T> }
            /// Copies a value if SCC is set.
            #[instruction(opcode(gfx6 = 5 + $wide, gfx8 = 2 + $wide, gfx10 = 5 + $wide, gfx11 = 2 + $wide), uses(SCC),
                semantics = |scc| if scc { src0 } else { old })]
            pub struct SCmov $B { ..Update<$T>, pub src0: ScalarSrc<$T> }
            /// Copies the SGPR that is M0 places after `src0`.
            #[instruction(
                opcode(gfx6 = 46 + $wide, gfx8 = 42 + $wide, gfx10 = 46 + $wide, gfx11 = 64 + $wide), uses(M0),
                classes(INDEXED, READS_M0_EARLY), semantics = |src0: Indexed<$T>| src0,
            )]
            pub struct SMovrels $B { ..Unary<$T>, pub src0: $Register }
            /// Copies a value to the SGPR that is M0 places after `sdst`.
            #[instruction(
                opcode(gfx6 = 48 + $wide, gfx8 = 44 + $wide, gfx10 = 48 + $wide, gfx11 = 66 + $wide), uses(M0),
                classes(INDEXED, READS_M0_EARLY), semantics = Indexed(src0),
            )]
            pub struct SMovreld $B { ..Unary<$T> }
        }
        /// Copies between SGPRs that are offset by M0: by its lower half for the source, by its upper for the result.
        #[instruction(opcode(gfx10 = 73, gfx11 = 68), name = "s_movrelsd_2_b32", uses(M0), classes(INDEXED),
            semantics = |src0: HalfIndexed<u32>| HalfIndexed(src0))]
        pub struct SMovrelsd2B32 { ..Unary<u32> }

        /// Sign-extends the lowest byte.
        #[instruction(opcode(gfx6 = 25, gfx8 = 22, gfx10 = 25, gfx11 = 14), semantics = |src0: i8| i32::from(src0),
            select = amdgcn::sbfe(src0, 0, 8))]
        pub struct SSextI32I8 { ..Unary<i32> }
        /// Sign-extends the lower half.
        #[instruction(opcode(gfx6 = 26, gfx8 = 23, gfx10 = 26, gfx11 = 15), semantics = |src0: i16| i32::from(src0),
            select = amdgcn::sbfe(src0, 0, 16))]
        pub struct SSextI32I16 { ..Unary<i32> }
        /// The absolute value. SCC tells whether it is nonzero.
        #[instruction(opcode(gfx6 = 52, gfx8 = 48, gfx10 = 52, gfx11 = 21), defs(SCC), semantics = nonzero(abs(src0)),
            select = abs(src0))]
        pub struct SAbsI32 { ..Unary<i32> }
    }

    group(encoding = "SOP2") {
        group(defs(SCC)) {
            /// Adds, with the carry in SCC.
            #[instruction(opcode = 0, name = "s_add_co_u32", formerly("s_add_u32" = ..gfx12),
                classes(ADDS), semantics = flagged(src0.overflowing_add(src1)))]
            pub struct SAddU32 { ..Binary<u32> }
            /// Subtracts, with the borrow in SCC.
            #[instruction(opcode = 1, name = "s_sub_co_u32", formerly("s_sub_u32" = ..gfx12),
                classes(SUBTRACTS), semantics = flagged(src0.overflowing_sub(src1)))]
            pub struct SSubU32 { ..Binary<u32> }
            /// Adds. SCC tells whether the signed sum overflowed.
            #[instruction(
                opcode = 2, name = "s_add_co_i32", formerly("s_add_i32" = ..gfx12), classes(ADDS),
                select = add(src0, src1), select = ptr_add(src0, src1),
                semantics = flagged(src0.overflowing_add(src1)),
            )]
            pub struct SAddI32 { ..Binary<i32> }
            /// Subtracts. SCC tells whether the signed difference overflowed.
            #[instruction(opcode = 3, name = "s_sub_co_i32", formerly("s_sub_i32" = ..gfx12), select = sub(src0, src1),
                semantics = flagged(src0.overflowing_sub(src1)))]
            pub struct SSubI32 { ..Binary<i32> }
            /// Adds two values and the carry in SCC, which it renews.
            #[instruction(opcode = 4, name = "s_add_co_ci_u32", formerly("s_addc_u32" = ..gfx12), uses(SCC),
                classes(ADDS), semantics = |scc| flagged(add_carrying(src0, src1, scc)))]
            pub struct SAddcU32 { ..Binary<u32> }
            /// Subtracts a value and the borrow in SCC, which it renews.
            #[instruction(opcode = 5, name = "s_sub_co_ci_u32", formerly("s_subb_u32" = ..gfx12), uses(SCC),
                classes(SUBTRACTS), semantics = |scc| flagged(sub_borrowing(src0, src1, scc)))]
            pub struct SSubbU32 { ..Binary<u32> }
            /// The absolute difference. SCC tells whether it is nonzero.
            #[instruction(opcode(gfx6 = 44, gfx8 = 42, gfx10 = 44, gfx11 = 6),
                semantics = nonzero(abs(sub(src0, src1))))]
            pub struct SAbsdiffI32 { ..Binary<i32> }

            for (N) in [(1), (2), (3), (4)] {
                /// Shifts `src0` left by {N} and adds `src1`, with the carry in SCC.
                #[instruction(opcode(gfx9 = 45 + $N, gfx11 = 13 + $N),
                    semantics = (fma(src0, 1 << $N, src1), Scc(fma(src0.exact(), 1 << $N, src1.exact()) >> 32 != 0)),
                    select = add(shl(src0, $N), src1))]
                pub struct SLshl $N AddU32 { ..Binary<u32> }
            }

            for (I, T, unsigned, min, max) in [(I32, i32, 0, smin, smax), (U32, u32, 1, umin, umax)] {
                /// The lesser value. SCC tells whether that is `src0`.
                #[instruction(opcode(gfx6 = 6 + $unsigned, gfx11 = 18 + $unsigned), select = $min(src0, src1),
                    semantics = (min(src0, src1), Scc(src0 < src1)))]
                pub struct SMin $I { ..Binary<$T> }
                /// The greater value. SCC tells whether that is `src0`.
                #[instruction(opcode(gfx6 = 8 + $unsigned, gfx11 = 20 + $unsigned), select = $max(src0, src1),
                    semantics = (max(src0, src1), Scc(src0 >= src1)))]
                pub struct SMax $I { ..Binary<$T> }
            }
        }

        /// The lower word of the product.
        #[instruction(opcode(gfx6 = 38, gfx8 = 36, gfx10 = 38, gfx11 = 44), select = mul(src0, src1),
            semantics = mul(src0, src1))]
        pub struct SMulI32 { ..Binary<i32> }
        /// The upper word of the unsigned product.
        #[instruction(opcode(gfx9 = 44, gfx10 = 53, gfx11 = 45), semantics = mul_high(src0, src1),
            select = umul_high(src0, src1))]
        pub struct SMulHiU32 { ..Binary<u32> }
        /// The upper word of the signed product.
        #[instruction(opcode(gfx9 = 45, gfx10 = 54, gfx11 = 46), semantics = mul_high(src0, src1),
            select = smul_high(src0, src1))]
        pub struct SMulHiI32 { ..Binary<i32> }

        /// Adds 64-bit values, and leaves SCC alone.
        #[instruction(opcode(gfx12 = 83), aliases("s_add_u64"), classes(ADDS), semantics = add(src0, src1),
            select = add(src0, src1), select = ptr_add(src0, src1))]
        pub struct SAddNcU64 { ..Binary<u64> }
        /// Subtracts 64-bit values, and leaves SCC alone.
        #[instruction(opcode(gfx12 = 84), aliases("s_sub_u64"), semantics = sub(src0, src1),
            select = sub(src0, src1))]
        pub struct SSubNcU64 { ..Binary<u64> }
        /// The lower 64 bits of the product.
        #[instruction(opcode(gfx12 = 85), semantics = mul(src0, src1))]
        pub struct SMulU64 { ..Binary<u64> }

        for (B, T, wide) in [(B32, u32, 0), (B64, u64, 1)] {
            /// `src0` if SCC is set, and otherwise `src1`.
            #[instruction(opcode(gfx6 = 10 + $wide, gfx11 = 48 + $wide), uses(SCC),
                semantics = |scc| if scc { src0 } else { src1 })]
            pub struct SCselect $B { ..Binary<$T> }
        }
    }

    group(encoding = "SOPK") {
        /// Copies the sign-extended immediate.
        #[instruction(opcode = 0, semantics = i32::from(imm as i16))]
        pub struct SMovkI32 { #[def] pub sdst: Sgpr<i32>, pub imm: Bits16 }
        /// Copies the sign-extended immediate if SCC is set.
        #[instruction(opcode(gfx6 = 2, gfx8 = 1, gfx10 = 2), uses(SCC),
            semantics = |scc| if scc { (imm as i16).into() } else { old })]
        pub struct SCmovkI32 { ..Update<i32>, pub imm: Bits16 }
        /// Adds the sign-extended immediate. SCC tells whether the sum overflowed.
        #[instruction(
            opcode(gfx6 = 15, gfx8 = 14, gfx10 = 15), defs(SCC),
            name = "s_addk_co_i32", formerly("s_addk_i32" = ..gfx12),
            semantics = flagged(old.overflowing_add((imm as i16).into())),
        )]
        pub struct SAddkI32 { ..Update<i32>, pub imm: Bits16 }
        /// Multiplies by the sign-extended immediate.
        #[instruction(opcode(gfx6 = 16, gfx8 = 15, gfx10 = 16), semantics = mul(old, (imm as i16).into()))]
        pub struct SMulkI32 { ..Update<i32>, pub imm: Bits16 }
    }

    for (Cond, is, place, signed, unsigned) in [
        (Eq, {==}, 0, ieq, ieq), (Lg, {!=}, 1, ine, ine), (Gt, {>}, 2, isgt, iugt),
        (Ge, {>=}, 3, isge, iuge), (Lt, {<}, 4, islt, iult), (Le, {<=}, 5, isle, iule),
    ] {
        for (I, T, Imm, Short, first, op) in [
            (I32, i32, Bits16, i16, 0, $signed), (U32, u32, Unsigned16, u16, 6, $unsigned),
        ] {
            /// Sets SCC to whether `src0 {is} src1`.
            #[instruction(encoding = "SOPC", opcode = $first + $place, select = $op(src0, src1) as i1,
                semantics = Scc(src0 $is src1))]
            pub struct SCmp $Cond $I { pub src0: ScalarSrc<$T>, pub src1: ScalarSrc<$T> }
            /// Sets SCC to whether `src0 {is} imm`.
            #[instruction(
                encoding = "SOPK", predicate = ..gfx12,
                opcode(gfx6 = 3 + $first + $place, gfx8 = 2 + $first + $place, gfx10 = 3 + $first + $place),
                defs(SCC), semantics = |imm: $Short| Scc(src0 $is $T::from(imm)),
            )]
            pub struct SCmpk $Cond $I { pub src0: Sgpr<$T>, pub imm: $Imm }
        }
    }

    for (Cond, is, place, op) in [(Eq, {==}, 0, ieq), (Lg, {!=}, 1, ine)] {
        /// Sets SCC to whether `src0 {is} src1`.
        #[instruction(
            encoding = "SOPC", opcode(gfx8 = 18 + $place, gfx11 = 16 + $place), select = $op(src0, src1) as i1,
            semantics = Scc(src0 $is src1),
        )]
        pub struct SCmp $Cond U64 { pub src0: ScalarSrc<u64>, pub src1: ScalarSrc<u64> }
    }
}
