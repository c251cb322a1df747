//! Products of matrices that the four warps of a warpgroup start together, and that go on while they do.

use opsmith_core::{Kind, Operand};

use crate::matrix::{element_bits, fragment, share};
use crate::operands::one_of;
use crate::operands::tools::*;

/// The shape `.m64nNkK` of a product, whose result has 64 rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GroupShape {
    /// The columns of the result: a multiple of 8, up to 256.
    pub n: u16,
    /// The length of each sum.
    pub k: u16,
}

macro_rules! shapes {
    ($($n:literal)*) => {
        const LENGTHS: [u16; 5] = [8, 16, 32, 64, 256];
        const SHAPES: &[&str] = &[$(
            concat!("m64n", $n, "k8"), concat!("m64n", $n, "k16"), concat!("m64n", $n, "k32"),
            concat!("m64n", $n, "k64"), concat!("m64n", $n, "k256"),
        )*];
    };
}

shapes!(8 16 24 32 40 48 56 64 72 80 88 96 104 112 120 128 136 144 152 160 168 176 184 192 200 208 216 224 232 240 248 256);

written!(GroupShape one_of "m64nNkK");

impl OperandType for GroupShape {
    const KIND: &'static Kind = &one_of(SHAPES);

    fn from_operand(operand: Operand) -> Self {
        let place = operand.number() as usize % SHAPES.len();
        Self { n: 8 * (place / LENGTHS.len() + 1) as u16, k: LENGTHS[place % LENGTHS.len()] }
    }

    fn to_operand(&self) -> Operand {
        let place = (0..SHAPES.len() as i64).map(Operand::integer).find(|&place| Self::from_operand(place) == *self);
        place.unwrap_or_default()
    }
}

operands! {
    /// Where a matrix of `T` is in shared memory, and how it is laid out.
    pub struct Descriptor<T> from U64 = Slot::source(DataType::U64);
}

lists! {
    /// A thread's share of the sum, which is read and written.
    pub struct GroupSum<T> [Operand; 128] = {
        let slot = fragment(T::TYPE, true);
        Slot { takes: Takes::RESULT, ..slot }.refined_by(|slot, words| {
            let [m, n] = words.numbers("shape");
            share(slot, m * n, element_bits(T::TYPE, words), 128);
        })
    };
    /// Its share of the left factor.
    pub struct GroupFactor<T> [Operand; 4] = fragment(T::TYPE, false).braced(4);
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }
    shape Product<D, A, B> {
        #[def] pub d: GroupSum<D>, pub a: Option<GroupFactor<A>>, pub a_descriptor: Option<Src<U64>>,
        pub b_descriptor: Descriptor<B>, pub metadata: Option<Word>, pub selector: Option<Imm>, pub adds: Src<Pred>,
    }
    shape Shaped { pub shape: GroupShape, ..Guarded, pub sparse: Option<Sparse> }

    group(encoding = PTX, predicate = all(sm90a, ptx80)) {
        group(name = "wgmma.mma_async", prefix = "sync.aligned", first(sparse), require(
            a <=> !a_descriptor, adds(0 | 1),
            sparse => .sp, sparse => on(ptx82), sparse <=> metadata, sparse <=> selector,
        )) {
            for (halves, bytes) in [(
                { require(!sparse => shape(k16), sparse => shape(k32), selector(0 | 1), transpose_b, transpose_a <=> a_descriptor) },
                { require(!sparse => shape(k32), sparse => shape(k64), selector(0), !transpose_a, !transpose_b) },
            )] {
                /// Multiplies floats, each factor with its sign, and if `adds` is true adds the product to `d`.
                #[instruction(require(sign_a(1 | -1), sign_b(1 | -1), transpose_a(0 | 1), transpose_b(0 | 1)),
                    form(types(f16, f32), types(f16), types(f16), $halves),
                    form(types(f32), types(bf16), types(bf16), $halves),
                    form(types(f32), types(tf32), types(tf32),
                        require(!sparse => shape(k8), sparse => shape(k16), selector(0 | 1), !transpose_a, !transpose_b)),
                    form(types(f16, f32), types(e4m3, e5m2), types(e4m3, e5m2), $bytes))]
                pub struct Wgmma<D: Scalar, A: Scalar, B: Scalar> {
                    ..Product<D, A, B>, pub sign_a: Imm, pub sign_b: Imm, ..Shaped,
                    pub transpose_a: Option<Imm>, pub transpose_b: Option<Imm>,
                }
            }

            for (bytes) in [({ with(satfinite), require(!sparse => shape(k32), sparse => shape(k64), selector(0)) })] {
                /// Does the same with integers or bits.
                #[instruction(last(logic, count), require(shape(integer_columns)),
                    form(types(s32), types(u8), types(u8), $bytes),
                    form(types(s32), types(s8), types(s8), $bytes),
                    form(types(s32), types(u8), types(s8), predicate = ptx84, $bytes),
                    form(types(s32), types(s8), types(u8), predicate = ptx84, $bytes),
                    form(types(s32), types(b1), types(b1), with(logic, count),
                        require(shape(k256), !sparse, logic(.and), count(.popc))))]
                pub struct WgmmaInteger<D: Scalar, A: Scalar, B: Scalar> {
                    ..Product<D, A, B>, ..Shaped, satfinite: Satfinite, logic: Option<BitStep>, count: Option<BitStep>,
                }
            }
        }

        group(prefix = "sync") {
            /// Orders the warpgroup's own accesses to registers before those of later products.
            #[instruction(name = "wgmma.fence")]
            pub struct WgmmaFence { ..Guarded, pub aligned: Aligned }

            /// Makes a group of the products that have started since the last.
            #[instruction(name = "wgmma.commit_group")]
            pub struct WgmmaCommitGroup { ..Guarded, pub aligned: Aligned }

            /// Waits until at most so many of the latest groups are `pending`.
            #[instruction(name = "wgmma.wait_group")]
            pub struct WgmmaWaitGroup { pub pending: Imm, ..Guarded, pub aligned: Aligned }
        }
    }
}
