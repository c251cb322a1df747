//! Arithmetic on the bytes and halves of words, which selectors such as `%r1.b0` pick.

use crate::operands::tools::*;
use crate::text::slot::Selectors;

words! {
    /// How far a product is shifted to the right.
    pub enum Scale { By7 = "shr7", By15 = "shr15" }
}

switches! {
    /// one is added, for the sake of an average.
    pub struct PlusOne = "po";
}

/// Whether a selector is `letter` and `count` digits below `limit`.
fn picks(selector: &[u8], letter: u8, count: usize, limit: u8) -> bool {
    let is_digit = |digit: &u8| (b'0'..b'0' + limit).contains(digit);
    selector
        .split_first()
        .is_some_and(|(first, digits)| *first == letter && digits.len() == count && digits.iter().all(is_digit))
}

/// Whether it names some of `limit` parts, the highest first.
fn masks(selector: &[u8], letter: u8, limit: u8) -> bool {
    let falls = |count| picks(selector, letter, count, limit) && selector[1..].is_sorted_by(|left, right| left > right);
    (1..=limit.into()).any(falls)
}

const ONE: Selectors = (|it| picks(it, b'b', 1, 4) || picks(it, b'h', 1, 2), "one from `.b0` to `.b3`, `.h0` or `.h1`");
const HALVES: Selectors = (|it| picks(it, b'h', 2, 4), "`.h` and two digits from 0 to 3");
const BYTES: Selectors = (|it| picks(it, b'b', 4, 8), "`.b` and four digits from 0 to 7");
const HALF_MASK: Selectors = (|it| masks(it, b'h', 2), "`.h0`, `.h1` or `.h10`");
const BYTE_MASK: Selectors = (|it| masks(it, b'b', 4), "`.b` and falling digits from 3 to 0");

const fn selected(slot: Slot, selectors: Selectors) -> Slot {
    Slot { group: Group::Selected, selectors: Some(selectors), ..slot }
}

operands! {
    /// A word, or one byte or half of it.
    pub struct Part<T> from T = selected(Slot::source(T::TYPE), ONE);
    /// The same, which may be negated.
    pub struct Factor<T> from T = selected(Slot::source(T::TYPE).taking(Takes::NEGATION), ONE);
    /// A word that may be negated.
    pub struct Addend<T> from T = Slot::source(T::TYPE).taking(Takes::NEGATION);
    /// A register, of which one byte or half may take the result while `c` gives the rest.
    pub struct DstPart<T> from T = selected(Slot::register(T::TYPE), ONE);
    /// Two of the four halves of `a` and `b`.
    pub struct Halves<T> from T = selected(Slot::register(T::TYPE), HALVES);
    /// A register, and which of its halves take results.
    pub struct DstHalves<T> from T = selected(Slot::register(T::TYPE), HALF_MASK);
    /// Four of the eight bytes of `a` and `b`.
    pub struct Bytes<T> from T = selected(Slot::register(T::TYPE), BYTES);
    /// A register, and which of its bytes take results.
    pub struct DstBytes<T> from T = selected(Slot::register(T::TYPE), BYTE_MASK);
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }
    shape Single<D, A, B> { #[def] pub d: DstPart<D>, pub a: Part<A>, pub b: Part<B> }
    shape Merged<D> { ..Guarded, pub c: Option<Src<D>> }

    group(encoding = PTX) {
        group(require(then => .add | .min | .max, then | d(selected) => c, then => !d(selected))) {
            for (Name, what, Step) in [
                (Vadd, "The sum", Sum), (Vsub, "The difference", Difference), (Vabsdiff, "The distance", Distance),
                (Vmin, "The smaller", Lesser), (Vmax, "The larger", Greater),
            ] {
                /// {what} of two parts, which may `then` be combined with `c`.
                #[instruction(form(types(u32, s32), types(u32, s32), types(u32, s32)), last(sat, then),
                    semantics = |c: Option<u32>| {
                        Video { types: [D::TYPE, A::TYPE, B::TYPE], sat, then }.single(Operation::$Step, [d, a, b], c)
                    })]
                pub struct $Name<D: Scalar, A: Scalar, B: Scalar> {
                    ..Single<D, A, B>, ..Merged<D>, pub sat: Sat, pub then: Option<Reduction>,
                }
            }

            for (Name, side, Step) in [(Vshl, "left", Left), (Vshr, "right", Right)] {
                /// Shifts a part to the {side}, and may `then` combine it with `c`.
                #[instruction(form(types(u32, s32), types(u32, s32), types(u32)), last(mode, sat, then),
                    semantics = |c: Option<u32>| {
                        Video { types: [D::TYPE, A::TYPE, B::TYPE], sat, then }.single(Operation::$Step(mode), [d, a, b], c)
                    })]
                pub struct $Name<D: Scalar, A: Scalar, B: Scalar> {
                    ..Single<D, A, B>, pub mode: Overflow, ..Merged<D>, pub sat: Sat, pub then: Option<Reduction>,
                }
            }

            /// 1 if a comparison of two parts holds, which may `then` be combined with `c`.
            #[instruction(form(types(u32, s32), types(u32, s32)), last(compare, then),
                require(compare => .eq | .ne | .lt | .le | .gt | .ge),
                semantics = Video { types: [U32::TYPE, A::TYPE, B::TYPE], sat: false, then }
                    .single(Operation::Test(compare), [d, a, b], c))]
            pub struct Vset<A: Scalar, B: Scalar> {
                ..Single<U32, A, B>, pub compare: Compare, ..Merged<U32>, pub then: Option<Reduction>,
            }
        }

        /// Multiplies two parts, and adds `c`. Either the product or `c` may be negated.
        #[instruction(form(types(u32, s32), types(u32, s32), types(u32, s32)), last(plus_one, sat, scale), require(
            plus_one => !c(negated),
            plus_one | c(negated) => a(negated) & b(negated) | !a(negated) & !b(negated)),
            semantics = Video { types: [D::TYPE, A::TYPE, B::TYPE], sat, then: None }
                .multiply_add([a, b, c], plus_one, scale))]
        pub struct Vmad<D: Scalar, A: Scalar, B: Scalar> {
            #[def] pub d: Reg<D>, pub a: Factor<A>, pub b: Factor<B>, pub c: Addend<D>, ..Guarded,
            pub plus_one: PlusOne, pub sat: Sat, pub scale: Option<Scale>,
        }

        for (count, parts, Dst, Source) in [(2, "halves", DstHalves, Halves), (4, "bytes", DstBytes, Bytes)] {
            group(require(then => .add)) {
                for (Name, what, Step) in [
                    (Vadd, "sums", Sum), (Vsub, "differences", Difference), (Vavrg, "averages", Average),
                    (Vabsdiff, "distances", Distance), (Vmin, "smaller", Lesser), (Vmax, "larger", Greater),
                ] {
                    /// The {what} of {count} pairs of {parts}, which are merged with `c` or `then` added to it.
                    #[instruction(form(types(u32, s32), types(u32, s32), types(u32, s32)), last(sat, then),
                        require(then => !sat),
                        semantics = Video { types: [D::TYPE, A::TYPE, B::TYPE], sat, then }
                            .several(Operation::$Step, $count, [d, a, b], c as u32))]
                    pub struct $Name $count<D: Scalar, A: Scalar, B: Scalar> {
                        #[def] pub d: $Dst<D>, pub a: $Source<A>, pub b: $Source<B>, pub c: Reg<D>, ..Guarded,
                        pub sat: Sat, pub then: Option<Reduction>,
                    }
                }

                /// Compares {count} pairs of {parts}. The answers are merged with `c`, or `then` added to it.
                #[instruction(form(types(u32, s32), types(u32, s32)), last(compare, then),
                    require(compare => .eq | .ne | .lt | .le | .gt | .ge),
                    semantics = Video { types: [U32::TYPE, A::TYPE, B::TYPE], sat: false, then }
                        .several(Operation::Test(compare), $count, [d, a, b], c))]
                pub struct Vset $count<A: Scalar, B: Scalar> {
                    #[def] pub d: $Dst<U32>, pub a: $Source<A>, pub b: $Source<B>, pub c: Reg<U32>, pub compare: Compare,
                    ..Guarded, pub then: Option<Reduction>,
                }
            }
        }
    }
}
