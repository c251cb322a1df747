//! Logic, shifts, and counting and moving bits.
//!
//! Amounts and counts are 32 bits wide whatever the type, so that the back end gives them that width in the IR.

use crate::operands::tools::*;

switches! {
    /// the result is the distance from the highest bit.
    pub struct ShiftAmount = "shiftamt";
}

words! {
    /// A fixed way to pick bytes, which the lowest two bits of the selector vary.
    pub enum Permutation {
        Forward = "f4e", Backward = "b4e", ReplicateByte = "rc8", ClampLeft = "ecl", ClampRight = "ecr",
        ReplicateHalf = "rc16",
    }
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }
    shape Unary<T, D = T> { #[def] pub d: Reg<D>, pub a: Src<T> }
    shape Binary<T, B = T> { ..Unary<T>, pub b: Src<B> }
    shape Ternary<T, B = T, C = B> { ..Binary<T, B>, pub c: Src<C> }

    group(encoding = PTX) {
        for (Name, op, which, result) in [
            (And, and, "both", a & b), (Or, or, "either", a | b), (Xor, xor, "just one", a ^ b),
        ] {
            /// The bits that are set in {which} of the operands.
            #[instruction(commutes, form(types(pred, b16, b32, b64)), select = $op(a, b), semantics = $result)]
            pub struct $Name<T: Scalar> { ..Binary<T>, ..Guarded }
        }

        /// Flips every bit.
        #[instruction(form(types(pred), select = xor(a, 1)), form(types(b16, b32, b64), select = xor(a, -1)),
            semantics = !a)]
        pub struct Not<T: Scalar> { ..Unary<T>, ..Guarded }

        /// 1 for zero, and otherwise 0.
        #[instruction(form(types(b16, b32, b64)), semantics = |a: u64| u64::from(a == 0))]
        pub struct Cnot<T: Scalar> { ..Unary<T>, ..Guarded }

        /// Looks each three bits up in `table`. With `logic`, `p` combines whether the result is not zero with `q`.
        #[instruction(predicate = ptx43, form(types(b32)), require(logic <=> p, logic <=> q, logic => .and | .or),
            require(logic => on(sm70.., ptx82)),
            semantics = {
                let result = truth_table(table as u8, a, b, c);
                (result, combined(result != 0, logic, q))
            })]
        pub struct Lop3<T: Scalar> {
            #[def] pub d: Dst<T>, pub a: Src<T>, pub b: Src<T>, pub c: Src<T>, pub table: Imm, ..Guarded,
            #[def] pub p: Option<Also>, pub q: Option<Src<Pred>>, pub logic: Option<Logic>,
        }

        /// Shifts to the left.
        #[instruction(form(types(b16, b32, b64)), select = shl(a, b), semantics = shift_left(a, b))]
        pub struct Shl<T: Scalar> { ..Binary<T, U32>, ..Guarded }

        /// Shifts to the right. A signed type repeats its sign.
        #[instruction(form(types(b16, b32, b64)),
            form(types(u16, u32, u64), select = lshr(a, b)), form(types(s16, s32, s64), select = ashr(a, b)),
            semantics = shift_right(a, b))]
        pub struct Shr<T: Scalar> { ..Binary<T, U32>, ..Guarded }

        for (Name, name, what, op, count) in [
            (Left, "shf.l", "`b` to the left by `c`, and fills it from the top of `a`", fshl, 32 - mode.limit(c)),
            (Right, "shf.r", "`a` to the right by `c`, and fills it from the bottom of `b`", fshr, mode.limit(c)),
        ] {
            /// Shifts {what}.
            #[instruction(name = $name, form(types(b32)), select = $op(b, a, c).with(mode = Overflow::Wrap),
                semantics = shr(join(b, a), $count) as u32, select = "llvm.nvvm.{op}"(b, a, c))]
            pub struct Shf $Name<T: Scalar> { ..Ternary<T, T, U32>, pub mode: Overflow, ..Guarded }
        }

        /// Picks four of the bytes of `a` and `b`; without a mode, each by one nibble of `c`.
        #[instruction(form(types(b32)), last(mode), select = bswap(a).with(b = 0, c = 0x0123),
            select = and(lshr(a, 8), 0xff).with(b = 0, c = 0x7771), select = and(lshr(a, 16), 0xff).with(b = 0, c = 0x7772),
            select = nvvm::prmt(a, b, c), select = nvvm::prmt(a, c).with(b = 0), semantics = permute(a, b, c, mode))]
        pub struct Prmt<T: Scalar> { ..Ternary<T>, ..Guarded, pub mode: Option<Permutation> }

        group(form(types(b32, b64))) {
            /// Counts the bits that are set.
            #[instruction(select = ctpop(a), semantics = a.count_ones())]
            pub struct Popc<T: Scalar> { ..Unary<T, U32>, ..Guarded }

            /// Counts the zeros above the highest bit that is set.
            #[instruction(select = ctlz(a), semantics = a.leading_zeros())]
            pub struct Clz<T: Scalar> { ..Unary<T, U32>, ..Guarded }

            /// Reverses the order of the bits.
            #[instruction(select = bit_reverse(a), semantics = a.reverse_bits())]
            pub struct Brev<T: Scalar> { ..Unary<T>, ..Guarded }

            /// `b`, with its `len` bits from `start` on replaced by the lowest of `a`.
            #[instruction(semantics = with_field(b, extent(a, start), extent(a, len), a))]
            pub struct Bfi<T: Scalar> { ..Binary<T>, pub start: Src<U32>, pub len: Src<U32>, ..Guarded }
        }

        group(form(types(u32, u64, s32, s64))) {
            /// The `len` bits of `a` from `start` on. A signed type repeats the highest of them.
            #[instruction(semantics = field(a, extent(a, start), extent(a, len)))]
            pub struct Bfe<T: Scalar> { ..Unary<T>, pub start: Src<U32>, pub len: Src<U32>, ..Guarded }

            /// The place of the highest bit that is not a sign, or -1.
            #[instruction(semantics = highest_bit(a, shift_amount))]
            pub struct Bfind<T: Scalar> { ..Unary<T, U32>, ..Guarded, pub shift_amount: ShiftAmount }
        }

        /// The place of the `c`th set bit of `a`, counted from the place `b`; downwards if `c` is negative.
        #[instruction(predicate = ptx60, form(types(b32)), semantics = nth_set_bit(a, b, c as i32),
            select = nvvm::fns(a, b, c))]
        pub struct Fns<T: Scalar> { ..Ternary<T>, ..Guarded }

        group(predicate = all(sm70.., ptx76)) {
            /// Extends the lowest `b` bits of `a`.
            #[instruction(form(types(u32), select = nvvm::zext(a, b)), form(types(s32), select = nvvm::sext(a, b)),
                semantics = field(a, 0, mode.limit(b)))]
            pub struct Szext<T: Scalar> { ..Binary<T, U32>, pub mode: Overflow, ..Guarded }

            /// A mask of `b` bits from the place `a` on.
            #[instruction(suffix = "b32", semantics = shift_left(ones::<u32>(mode.limit(b)), mode.limit(a)),
                select = nvvm::bmsk(a, b))]
            pub struct Bmsk { ..Binary<U32>, pub mode: Overflow, ..Guarded }
        }
    }
}
