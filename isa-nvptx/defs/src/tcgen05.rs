//! The tensor cores that have a memory of their own.

use opsmith_core::Operand;

use crate::operands::tools::*;

words! {
    /// The lanes and the bits of tensor memory that one step moves.
    pub enum Access {
        L16x64 = "16x64b", L16x128 = "16x128b", L16x256 = "16x256b", L32x32 = "32x32b",
        /// Two such steps, the operand `split` apart.
        L16x32Twice = "16x32bx2",
        L4x256 = "4x256b", L32x128 = "32x128b", L64x128 = "64x128b", L128x128 = "128x128b", L128x256 = "128x256b",
    }

    /// The warps that get the same data.
    pub enum Warps { EvenAndOdd = "warpx2::02_13", LowAndHigh = "warpx2::01_23", All = "warpx4" }

    /// What a product does with the buffer that keeps a factor for the next.
    pub enum Collector {
        FillA = "collector::a::fill", UseA = "collector::a::use", LastUseA = "collector::a::lastuse",
        DiscardA = "collector::a::discard",
        FillB0 = "collector::b0::fill", UseB0 = "collector::b0::use", LastUseB0 = "collector::b0::lastuse",
        DiscardB0 = "collector::b0::discard",
        FillB1 = "collector::b1::fill", UseB1 = "collector::b1::use", LastUseB1 = "collector::b1::lastuse",
        DiscardB1 = "collector::b1::discard",
        FillB2 = "collector::b2::fill", UseB2 = "collector::b2::use", LastUseB2 = "collector::b2::lastuse",
        DiscardB2 = "collector::b2::discard",
        FillB3 = "collector::b3::fill", UseB3 = "collector::b3::use", LastUseB3 = "collector::b3::lastuse",
        DiscardB3 = "collector::b3::discard",
    }

    /// The same for `b`, in a product whose `b` does not stay in place.
    pub enum CollectorB {
        Fill = "collector::b::fill", Use = "collector::b::use", LastUse = "collector::b::lastuse",
        Discard = "collector::b::discard",
    }
}

switches! {
    /// two neighbours of 16 bits share a register.
    pub struct Pack = "pack::16b";
    /// the halves of a register go to two neighbours.
    pub struct Unpack = "unpack::16b";
    /// the rows of `a` move down by one.
    pub struct ShiftRows = "ashift";
    /// no other block of the multiprocessor has tensor memory meanwhile.
    pub struct Exclusive = "exclusive" if(ptx94);
    /// the products need only have read their `a` from shared memory.
    pub struct FactorRead = "sync_restrict::shared::read::mma::a" if(sm107f, ptx94);
}

fn repeated(slot: &mut Slot, words: &Spelling) {
    let ([lanes, bits, halves], [repeat]) = (words.numbers("access"), words.numbers("repeat"));
    slot.set_count(repeat * lanes * bits * halves.max(1) / 1024);
}

lists! {
    /// The words that a thread takes from tensor memory.
    pub struct Taken<T> [Operand; 128] = Slot::register(DataType::B32).taking(Takes::RESULT.union(Takes::EACH)).braced(1).refined_by(repeated);
    /// Those that it puts there.
    pub struct Put<T> [Operand; 128] =
        Slot::register(DataType::B32).taking(Takes::SINGLE.union(Takes::EACH)).braced(1).refined_by(repeated);
    /// A bit for each lane of tensor memory that keeps its value.
    pub struct Spared<T> [Src<T>; 8] = Slot::register(T::TYPE).taking(Takes::SINGLE.union(Takes::EACH)).braced(4).refined_by(|slot, words| {
        slot.set_count(4 * words.numbers::<1>("cta_group")[0]);
    });
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }
    shape Grouped { #[purpose(KERNEL_GROUP)] pub cta_group: CtaGroup, ..Guarded }
    shape Moved { pub access: Access, pub repeat: Repeat }
    shape Product {
        pub d: Address<pointee::Matrix>, pub a: Option<Address<pointee::Matrix>>, pub a_descriptor: Option<Src<U64>>,
        pub b_descriptor: Src<U64>, pub metadata: Option<Address<pointee::Matrix>>, pub descriptor: Src<U32>,
    }
    shape Typed {
        pub adds: Src<Pred>, #[purpose(KERNEL_GROUP)] pub cta_group: CtaGroup, pub elements: Elements, ..Guarded,
        pub sparse: Option<Sparse>,
    }

    group(encoding = PTX, predicate = all(any(sm100f, sm110f), ptx86)) {
        group(prefix = "sync.aligned") {
            group(first(cta_group)) {
                group(suffix = "b32", require(
                    !exclusive => columns(32 | 64 | 128 | 256 | 512), columns(multiple_of_32), !columns(zero),
                )) {
                    /// Allocates columns of tensor memory, and writes their address to shared memory.
                    #[instruction(name = "tcgen05.alloc", require(space => .shared::cta))]
                    pub struct TcAlloc {
                        pub dst: Address<pointee::Block>, pub columns: Src<U32>, ..Grouped, pub space: Option<Space>,
                        pub exclusive: Exclusive,
                    }

                    /// Frees them.
                    #[instruction(name = "tcgen05.dealloc")]
                    pub struct TcDealloc { pub address: Src<U32>, pub columns: Src<U32>, ..Grouped, pub exclusive: Exclusive }
                }

                /// Promises to allocate no more.
                #[instruction(name = "tcgen05.relinquish_alloc_permit")]
                pub struct TcRelinquish { ..Grouped }
            }

            group(require(.16x32bx2 <=> split)) {
                group(form(types(b32)), require(
                    access => .16x64b | .16x128b | .16x256b | .32x32b | .16x32bx2,
                    .16x128b | .16x256b => !.x128, .16x256b => !.x64,
                )) {
                    /// Starts to read tensor memory.
                    #[instruction(name = "tcgen05.ld")]
                    pub struct TcLd<T: Scalar> {
                        #[def] pub d: Taken<T>, pub a: Address<pointee::Tensor>, ..Moved, ..Guarded,
                        pub split: Option<Imm>, pub pack: Pack,
                    }

                    /// Starts to write it.
                    #[instruction(name = "tcgen05.st")]
                    pub struct TcSt<T: Scalar> {
                        pub a: Address<pointee::Tensor>, pub split: Option<Imm>, pub b: Put<T>, ..Moved, ..Guarded,
                        pub unpack: Unpack,
                    }
                }

                /// Starts to read it, and to find the `extreme` of what is read.
                #[instruction(name = "tcgen05.ld.red", predicate = all(any(sm103f, sm107f, sm110f), ptx88),
                    form(types(u32, s32)), form(types(f32), with(abs, nan)),
                    require(access => .32x32b | .16x32bx2, !.x1, op => .min | .max))]
                pub struct TcLdRed<T: Scalar> {
                    #[def] pub d: Taken<T>, #[def] pub extreme: Reg<B32>, pub a: Address<pointee::Tensor>, ..Moved,
                    pub op: Reduction, ..Guarded, pub split: Option<Imm>, abs: Absolute, nan: Nan,
                }
            }

            for (Name, word, what) in [(Ld, "ld", "reads"), (St, "st", "writes")] {
                /// Waits for the thread's {what} of tensor memory.
                #[instruction(name = "tcgen05.wait::{word}")]
                pub struct TcWait $Name { ..Guarded }
            }
        }

        for (Name, word, what) in [(Before, "before", "earlier"), (After, "after", "later")] {
            /// Keeps the thread's {what} work on tensor memory {word} a barrier.
            #[instruction(name = "tcgen05.fence::{word}_thread_sync")]
            pub struct TcFence $Name { ..Guarded }
        }

        /// Arrives at a barrier once the thread's earlier products and copies are done.
        #[instruction(name = "tcgen05.commit", prefix = "mbarrier::arrive::one", suffix = "b64", first(cta_group),
            require(space => .shared::cluster, multicast <=> blocks))]
        pub struct TcCommit {
            pub barrier: Address<pointee::Block>, ..Grouped, pub blocks: Option<Blocks>, pub space: Option<Space>,
            pub multicast: Option<Multicast>, pub read: FactorRead,
        }

        /// Starts to move the rows of a matrix down by one.
        #[instruction(name = "tcgen05.shift", suffix = "down", predicate = arch_specific)]
        pub struct TcShift { pub a: Address<pointee::Tensor>, ..Grouped }

        group(name = "tcgen05.cp", first(cta_group), require(
            access => .4x256b | .32x128b | .64x128b | .128x128b | .128x256b,
            .32x128b <=> .warpx4, .64x128b <=> .warpx2::*,
        )) {
            /// Starts to copy a matrix from shared memory.
            #[instruction]
            pub struct TcCp {
                pub dst: Address<pointee::Tensor>, pub src: Src<U64>, pub access: Access, ..Grouped, pub warps: Option<Warps>,
            }

            /// Does the same, and gives each narrow element a byte.
            #[instruction(form(types(b8x16), types(b6x16_p32, b4x16_p64)))]
            pub struct TcCpUnpacked<D: Scalar, S: Scalar> {
                pub dst: Address<pointee::Of<D, pointee::Tensor>>, pub src: Descriptor<S>, pub access: Access, ..Grouped,
                pub warps: Option<Warps>,
            }
        }

        group(name = "tcgen05.mma", suffix = "decompress::lut::b", predicate = all(sm107f, ptx94), first(cta_group),
            last(collector, collector_b), require(a <=> !a_descriptor, collector => .collector::a::*),
        ) {
            shape LookedUp { ..Product, pub metadata: Address<pointee::Matrix> }
            shape Collected { pub adds: Src<Pred>, ..Grouped, pub collector: Option<Collector>, pub collector_b: Option<CollectorB> }

            /// Starts to multiply with a `b` whose elements are places in a table, which is at `metadata`.
            #[instruction(prefix = "kind::f8f6f4")]
            pub struct TcMmaCompressed { ..LookedUp, pub spared: Option<Spared<B32>>, ..Collected }

            /// Does the same, after it has scaled blocks of `a` and `b`.
            #[instruction(prefix = "kind::mxf8f6f4.block_scale",
                require(scale_vector => .block32 | .scale_vec::1X, .scale_vec::1X => on(sm107a)))]
            pub struct TcMmaCompressedScaled {
                ..LookedUp, pub scale_a: Address<pointee::Matrix>, pub scale_b: Address<pointee::Matrix>, ..Collected,
                pub scale_vector: Option<ScaleVector>,
            }
        }

        group(first(sparse, cta_group, elements), require(
            a <=> !a_descriptor, sparse => .sp, sparse <=> metadata,
            .kind::i8 => on(any(sm100a, all(sm110, arch_specific))),
        )) {
            /// Starts to multiply, and if `adds` is true to add the product to `d`, which `scale` halves so often first.
            #[instruction(name = "tcgen05.mma", require(
                elements => .kind::f16 | .kind::tf32 | .kind::f8f6f4 | .kind::i8 | .kind::ti16,
                collector => .collector::a::*, collector_b => on(sm107f, ptx94),
                shift => a & !.collector::a::fill & !.collector::a::use,
                scale => !.kind::f8f6f4, scale => on(sm100f), !.kind::i8 => scale(0..=15),
                scale & .kind::i8 & sparse => !spared))]
            pub struct TcMma {
                ..Product, pub spared: Option<Spared<B32>>, ..Typed, pub scale: Option<Imm>, pub shift: ShiftRows,
                pub collector: Option<Collector>, pub collector_b: Option<CollectorB>,
            }

            /// Does the same, after it has scaled blocks of `a` and `b`.
            #[instruction(name = "tcgen05.mma", prefix = "block_scale", require(
                elements => .kind::mxf8f6f4 | .kind::mxf4 | .kind::mxf4nvf4, collector => .collector::a::*,
                .kind::mxf8f6f4 => !scale_vector | .scale_vec::1X | .block32,
                .kind::mxf4 => !scale_vector | .scale_vec::2X | .block32,
                .kind::mxf4nvf4 => .scale_vec::2X | .scale_vec::4X | .block16 | .block32,
                collector_b => on(sm107f, ptx94), .kind::mxf4nvf4 => on(ptx87), .scale_vec::* => on(arch_specific),
                (.kind::mxf4 | .kind::mxf4nvf4) & sparse => on(arch_specific)))]
            pub struct TcMmaScaled {
                ..Product, pub scale_a: Address<pointee::Matrix>, pub scale_b: Address<pointee::Matrix>, ..Typed,
                pub scale_vector: Option<ScaleVector>, pub collector: Option<Collector>, pub collector_b: Option<CollectorB>,
            }

            /// Does the same while `b` stays in place. `zeros` describes columns of it that count as zero.
            #[instruction(name = "tcgen05.mma.ws", require(
                cta_group => .cta_group::1, elements => .kind::f16 | .kind::tf32 | .kind::f8f6f4 | .kind::i8 | .kind::ti16,
                !.collector::a::*))]
            pub struct TcMmaStationary { ..Product, ..Typed, pub zeros: Option<Src<U64>>, pub collector: Option<Collector> }
        }
    }
}
