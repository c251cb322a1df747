//! Logic, shifts, and counting and moving bits.
//!
//! Amounts and counts are 32 bits wide whatever the type, so that the back end gives them that width in the IR.

use crate::types::{B32, U32};
use crate::*;

declare! {
    shape Unary<T, D = T> { #[def] pub d: Reg<D>, pub a: Src<T>, #[modifiers] pub guard: Guard }
    shape Binary<T, B = T> { #[def] pub d: Reg<T>, pub a: Src<T>, pub b: Src<B>, #[modifiers] pub guard: Guard }
    shape Ternary<C> {
        #[def] pub d: Reg<B32>, pub a: Src<B32>, pub b: Src<B32>, pub c: Src<C>, #[modifiers] pub guard: Guard,
    }

    group(encoding = PTX) {
        for (Name, op, which) in [(And, and, "both"), (Or, or, "either"), (Xor, xor, "just one")] {
            /// The bits that are set in {which} of the operands.
            #[instruction(commutes, form(types(pred, b16, b32, b64)), select = $op(a, b))]
            pub struct $Name<T: Scalar> { ..Binary<T> }
        }

        /// Flips every bit.
        #[instruction(form(types(pred), select = xor(a, 1)), form(types(b16, b32, b64), select = xor(a, -1)))]
        pub struct Not<T: Scalar> { ..Unary<T> }

        /// Shifts to the left.
        #[instruction(form(types(b16, b32, b64)), select = shl(a, b))]
        pub struct Shl<T: Scalar> { ..Binary<T, U32> }

        /// Shifts to the right. A signed type repeats its sign.
        #[instruction(form(types(b16, b32, b64)),
            form(types(u16, u32, u64), select = lshr(a, b)), form(types(s16, s32, s64), select = ashr(a, b)))]
        pub struct Shr<T: Scalar> { ..Binary<T, U32> }

        /// Shifts `b` to the left by `c` modulo 32, and fills it from the top of `a`.
        #[instruction(name = "shf.l.wrap.b32", select = fshl(b, a, c))]
        pub struct ShfLeft { ..Ternary<U32> }

        /// Shifts `a` to the right by `c` modulo 32, and fills it from the bottom of `b`.
        #[instruction(name = "shf.r.wrap.b32", select = fshr(b, a, c))]
        pub struct ShfRight { ..Ternary<U32> }

        /// Picks four of the bytes of `a` and `b`, each by one nibble of `c`.
        #[instruction(name = "prmt.b32", select = bswap(a).with(b = 0, c = 0x0123))]
        pub struct Prmt { ..Ternary<B32> }

        group(form(types(b32, b64))) {
            /// Counts the bits that are set.
            #[instruction(select = ctpop(a))]
            pub struct Popc<T: Scalar> { ..Unary<T, U32> }

            /// Counts the zeros above the highest bit that is set.
            #[instruction(select = ctlz(a))]
            pub struct Clz<T: Scalar> { ..Unary<T, U32> }

            /// Reverses the order of the bits.
            #[instruction(select = bit_reverse(a))]
            pub struct Brev<T: Scalar> { ..Unary<T> }
        }
    }
}
