//! Copies of tiles of a tensor, which a tensor map describes.

use crate::operands::in_list;
use crate::operands::tools::*;

words! {
    /// How many dimensions a tensor has.
    pub enum Rank { One = "1d", Two = "2d", Three = "3d", Four = "4d", Five = "5d" }

    /// Which elements of a tensor are copied.
    pub enum Traversal {
        /// A box.
        Tile = "tile",
        /// Four rows, to shared memory.
        Gather = "tile::gather4" if(sm100.., ptx86),
        /// Four rows, from it.
        Scatter = "tile::scatter4" if(any(sm100f, sm110f), ptx86),
        /// The pixels that one tap of a convolution reads.
        Columns = "im2col",
        /// The same, along the width only.
        Wide = "im2col::w" if(sm100.., ptx86),
        /// 128 of those.
        Wide128 = "im2col::w::128" if(any(sm100f, sm110f), ptx86),
        /// Such pixels, without offsets.
        NoOffsets = "im2col_no_offs",
        /// The same, along the width only.
        WideNoOffsets = "im2col_no_offs::w" if(sm107f, ptx94),
    }

    /// Whether a block works alone, or with its peer in the cluster.
    pub enum CtaGroup { One = "cta_group::1", Two = "cta_group::2" }

    /// The size of the allocation that a new address points into.
    pub enum Allocation { Small = "alloc_small", Large = "alloc_large", Same = "alloc_same" }

    /// A field of a tensor map.
    pub enum MapField {
        GlobalAddress = "global_address", Rank = "rank", BoxDim = "box_dim", GlobalDim = "global_dim",
        GlobalStride = "global_stride", ElementStride = "element_stride", ElementType = "elemtype",
        InterleaveLayout = "interleave_layout", SwizzleMode = "swizzle_mode", FillMode = "fill_mode",
        SwizzleAtomicity = "swizzle_atomicity" if(sm100.., ptx86),
    }
}

operands! {
    /// The new value of a field. The sizes and strides of 32 bits are integers.
    pub struct FieldValue<T> from T = Slot::source(T::TYPE).refined_by(|slot, words| {
        if words.has("box_dim") || words.has("global_dim") || words.has("element_stride") {
            *slot = Slot::source(DataType::U32);
        }
    });
}

lists! {
    /// Where the tile starts in each dimension; for four rows, a column and those rows.
    pub struct Corner<T> at Inside [Src<T>; 5] = in_list(Slot::source(T::TYPE)).braced(1).refined_by(|slot, words| {
        let [rank] = words.numbers("rank");
        slot.set_count(if words.has("tile::gather4") || words.has("tile::scatter4") { 5 } else { rank });
    });
    /// The offsets of a tap in each dimension of the image; along the width, a halo and an offset.
    pub struct Taps<T> [Src<T>; 3] = Slot::source(T::TYPE).braced(1).refined_by(|slot, words| {
        let [rank] = words.numbers("rank");
        slot.set_count(if words.has("im2col") { rank.saturating_sub(2) } else { 2 });
    });
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }
    shape Tile { pub map: Address<pointee::TensorMap>, pub corner: Corner<S32> }
    shape Hinted { pub policy: Option<Policy>, pub hint: CacheHint }

    group(encoding = PTX) {
        group(predicate = all(sm90.., ptx80), require(
            hint <=> policy,
            .im2col::* | .im2col_no_offs::* => .3d | .4d | .5d, .tile::gather4 | .tile::scatter4 => .2d,
        )) {
            group(require(traversal => .tile | .tile::gather4 | .im2col::*, .im2col::* <=> taps)) {
                /// Starts to copy a tile to shared memory.
                #[instruction(name = "cp.async.bulk.tensor", suffix = "mbarrier::complete_tx::bytes",
                    last(multicast, group, hint, report), require(
                        to(.shared::cta | .shared::cluster), from(.global), .shared::cta => on(ptx86),
                        multicast <=> blocks, multicast => .shared::cluster,
                        corner(predicate) & .shared::cluster => on(..sm120), group => on(any(sm100f, sm110f), ptx86),
                        (.tile::gather4 | .im2col::w) & .shared::cluster => on(any(sm100f, sm110f))))]
                pub struct TensorLoad {
                    pub dst: Address<pointee::To>, ..Tile, pub barrier: Address<pointee::Shared>,
                    pub rank: Rank, pub to: Space, pub from: Space, ..Guarded,
                    pub taps: Option<Taps<U16>>, pub traversal: Option<Traversal>,
                    pub blocks: Option<Blocks>, pub multicast: Option<Multicast>, pub group: Option<CtaGroup>, ..Hinted,
                    pub report: Option<Report>,
                }

                /// Starts to bring a tile into the second cache.
                #[instruction(name = "cp.async.bulk.prefetch.tensor", prefix = "L2.global", first(rank),
                    require(.tile::gather4 | .im2col::w => on(any(sm100f, sm110f)), keep => !hint))]
                pub struct TensorPrefetch {
                    ..Tile, pub rank: Rank, ..Guarded, pub taps: Option<Taps<U16>>, pub traversal: Option<Traversal>,
                    ..Hinted, pub keep: EvictLast,
                }
            }

            group(suffix = "bulk_group", last(hint), require(to(.global), from(.shared::cta))) {
                /// Starts to copy a tile from shared memory.
                #[instruction(name = "cp.async.bulk.tensor",
                    require(traversal => .tile | .tile::scatter4 | .im2col_no_offs::*))]
                pub struct TensorStore {
                    ..Tile, pub src: Address<pointee::From>, pub rank: Rank, pub to: Space, pub from: Space, ..Guarded,
                    pub traversal: Option<Traversal>, ..Hinted,
                }

                /// Starts to combine shared memory into a tile.
                #[instruction(name = "cp.reduce.async.bulk.tensor",
                    require(traversal => .tile | .im2col_no_offs::*, !.exch, !.cas))]
                pub struct TensorReduce {
                    ..Tile, pub src: Address<pointee::From>, pub rank: Rank, pub to: Space, pub from: Space,
                    pub op: Reduction, ..Guarded, pub traversal: Option<Traversal>, ..Hinted,
                }
            }
        }

        /// Starts to give a tile the normal priority in the second cache.
        #[instruction(name = "applypriority.async.bulk.tensor", suffix = "bulk_group.L2::evict_normal",
            predicate = all(sm107f, ptx94), require(
                space => .global, traversal => .tile | .tile::gather4 | .im2col::*, .im2col::* <=> taps,
                .im2col::* => .3d | .4d | .5d, .tile::gather4 => .2d))]
        pub struct TensorApplypriority {
            ..Tile, pub rank: Rank, ..Guarded, pub taps: Option<Taps<U16>>, pub space: Option<Space>,
            pub traversal: Option<Traversal>,
        }

        /// Whether a tensor map is for a large allocation.
        #[instruction(name = "tensormap.query.alloc_class_large", suffix = "b1024",
            predicate = all(sm90.., family_specific, ptx95), require(space => .global | .shared::cta | .const | .param))]
        pub struct TensormapQuery { #[def] pub p: Reg<Pred>, pub map: Address<pointee::Block>, ..Guarded, pub space: Option<Space> }

        /// Changes one field of a tensor map; of those that each dimension has, that of `dimension`.
        #[instruction(name = "tensormap.replace", prefix = "tile", suffix = "b1024",
            predicate = all(sm90.., family_specific, ptx83),
            form(types(b32), require(!.global_address, !.global_stride)),
            form(types(b64), require(field => .global_address | .global_stride)),
            require(
                space => .global | .shared::cta, allocation => .global_address, allocation => on(ptx95),
                .box_dim | .global_dim | .global_stride | .element_stride <=> dimension, dimension(0..=4),
                .elemtype | .interleave_layout | .swizzle_mode | .swizzle_atomicity | .fill_mode => value(constant),
                .elemtype => value(0..=15), .elemtype & !value(0..=12) => on(sm100.., ptx87),
                .swizzle_mode => value(0..=4), .swizzle_mode & !value(0..=3) => on(sm103a, ptx88),
                .interleave_layout => value(0..=2), .swizzle_atomicity => value(0..=3), .fill_mode => value(0 | 1)))]
        pub struct TensormapReplace<T: Scalar> {
            pub map: Address<pointee::Block>, pub dimension: Option<Imm>, pub value: FieldValue<T>, pub field: MapField, ..Guarded,
            pub space: Option<Space>, pub allocation: Option<Allocation>,
        }

        /// Copies a tensor map to global memory, and releases it to the copies that will read it.
        #[instruction(name = "tensormap.cp_fenceproxy", prefix = "tensormap::generic.release", suffix = "sync.aligned",
            predicate = all(sm90.., ptx83), first(to, from), require(to(.global), from(.shared::cta), size(128)))]
        pub struct TensormapCpFenceproxy {
            pub dst: Address<pointee::To>, pub src: Address<pointee::From>, pub size: Imm,
            pub to: Space, pub from: Space, pub scope: Scope, ..Guarded,
        }
    }
}
