//! Copies of tiles that replace the address in their tensor map, and perhaps the sizes and the strides too.

use crate::operands::in_list;
use crate::operands::tools::*;

fn per_dimension(slot: &mut Slot, words: &Spelling, fewer: usize) {
    slot.set_count(words.numbers::<1>("rank")[0].saturating_sub(fewer));
}

const fn listed(ty: DataType) -> Slot {
    in_list(Slot::source(ty)).braced(1)
}

lists! {
    /// The size of each dimension.
    pub struct Sizes<T> at Inside [Src<T>; 5] = listed(T::TYPE).refined_by(|slot, words| per_dimension(slot, words, 0));
    /// The lower bits of the stride of each dimension but the first.
    pub struct Strides<T> at Inside [Src<T>; 4] = listed(T::TYPE).refined_by(|slot, words| per_dimension(slot, words, 1));
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }
    shape Hinted { pub policy: Option<Policy>, pub hint: CacheHint }
    shape Remote { pub map: Address<pointee::TensorMap>, pub endpoint: Inner<U32>, pub offset: Inner<U64> }

    for (Kind, words, what, replaced, taps, clauses, reading) in [
        (Moved, "override::global_address", "another address", {}, { pub taps: Option<Taps<U16>>, },
            { .im2col::* | .im2col_no_offs::* => .3d | .4d | .5d, .tile::gather4 | .tile::scatter4 => .2d },
            { traversal => .tile | .tile::gather4 | .im2col::*, .im2col::* <=> taps }),
        (Resized, "override::global_address.override::global_dim", "another address and size", {
            pub sizes: Sizes<U16>,
        }, {}, { rank => .1d, traversal => .tile }, {}),
        (Reshaped, "override::global_address.override::global_dim_stride", "another address, sizes and strides", {
            pub sizes: Sizes<U16>, pub strides: Strides<U32>, pub upper_strides: Inner<U16>,
        }, {}, { !.1d, traversal => .tile }, {}),
    ] {
        group(encoding = PTX, predicate = all(sm107f, ptx94), require($clauses)) {
            shape Tile { pub map: Address<pointee::TensorMap>, pub address: Inner<U64>, $replaced pub corner: Corner<S32> }
            shape Walked { pub rank: Rank, ..Guarded, pub traversal: Option<Traversal> }

            // A struct has no room for all that a load can say, so that these words pick among several.
            for (To, to, targets, spread) in [
                (Block, "shared::cta", {}, {}),
                (Cluster, "shared::cluster", { pub blocks: Option<Blocks>, pub multicast: Option<Multicast>, }, { multicast <=> blocks }),
            ] {
                for (Hint, hint, policy) in [(Plain, "", {}), (Hinted, ".L2::cache_hint", { pub policy: Policy, })] {
                    /// Starts to copy a tile to `.{to}`, from a tensor with {what}.
                    #[instruction(name = "cp.async.bulk.tensor", first(rank),
                        prefix = "{to}.global", suffix = "mbarrier::complete_tx::bytes{hint}.{words}",
                        require($reading), require($spread))]
                    pub struct TensorLoad $Kind $To $Hint {
                        pub dst: Address<pointee::Shared>, ..Tile, pub barrier: Address<pointee::Shared>, ..Walked,
                        $taps $targets pub group: Option<CtaGroup>, pub report: Option<Report>, $policy
                    }
                }
            }

            /// Starts to give a tile of a tensor with {what} the normal priority in the second cache.
            #[instruction(name = "applypriority.async.bulk.tensor", suffix = "bulk_group.L2::evict_normal.{words}",
                require($reading), require(space => .global))]
            pub struct TensorApplypriority $Kind { ..Tile, ..Walked, $taps pub space: Option<Space> }

            group(require(hint <=> policy)) {
                /// Starts to bring a tile of a tensor with {what} into the second cache.
                #[instruction(name = "cp.async.bulk.prefetch.tensor", prefix = "L2.global", suffix = $words, first(rank),
                    require($reading), require(keep => !hint))]
                pub struct TensorPrefetch $Kind { ..Tile, ..Walked, $taps ..Hinted, pub keep: EvictLast }

                group(prefix = "global.shared::cta", suffix = "bulk_group.{words}", first(rank)) {
                    /// Starts to copy a tile to a tensor with {what}.
                    #[instruction(name = "cp.async.bulk.tensor", require(traversal => .tile | .tile::scatter4 | .im2col_no_offs::*))]
                    pub struct TensorStore $Kind { ..Tile, pub src: Address<pointee::Shared>, ..Walked, ..Hinted }

                    /// Starts to combine shared memory into a tile of a tensor with {what}.
                    #[instruction(name = "cp.reduce.async.bulk.tensor", require(traversal => .tile | .im2col_no_offs::*, !.exch, !.cas))]
                    pub struct TensorReduce $Kind {
                        ..Tile, pub src: Address<pointee::Shared>, pub op: Reduction, ..Walked, ..Hinted,
                    }
                }
            }
        }

        group(encoding = PTX, predicate = all(sm107f, ptx94), first(rank), require($clauses)) {
            /// Starts to copy a tile of a tensor with {what}, which is behind the fabric.
            #[instruction(name = "fabric.try_get.async.tensor", prefix = "shared::cta",
                suffix = "mbarrier::complete_tx::bytes.mbarrier::report::fabric.{words}.relaxed.sys.b128",
                require(traversal => .tile, hint <=> policy))]
            pub struct FabricTensorGet $Kind {
                pub dst: Address<pointee::Shared>, ..Remote, $replaced pub corner: Corner<S32>,
                pub barrier: Address<pointee::Shared>, ..Walked, ..Hinted,
            }

            for (Count, count, counter) in [(Plain, "", {}), (Counted, "counted::bytes.", { pub counter: Inner<U64>, })] {
                for (Hint, hint, policy, multimem) in [
                    (Plain, "", {}, { pub multimem: Multimem }),
                    (Hinted, "L2::cache_hint.", { pub policy: Policy, }, {}),
                    (HintedMultimem, "L2::cache_hint.multimem.", { pub policy: Policy, }, {}),
                ] {
                    for (Name, name, does, op, end, ops) in [
                        (Put, "put", "copy shared memory to", {}, ".b128", {}),
                        (Reduce, "red", "combine shared memory into", { pub op: Reduction, }, "",
                            { op => .add | .min | .max | .and | .or | .xor }),
                    ] {
                        /// Starts to {does} a tile of a tensor with {what}, which is behind the fabric.
                        #[instruction(name = "fabric.try_{name}.async.tensor", prefix = "shared::cta",
                            suffix = "mbarrier::complete_tx::16B.mbarrier::report::fabric.{count}{hint}{words}.relaxed.sys{end}",
                            require(traversal => .tile), require($ops))]
                        pub struct FabricTensor $Name $Kind $Count $Hint {
                            ..Remote, $counter $replaced pub corner: Corner<S32>, pub src: Address<pointee::Shared>,
                            pub size: Src<U32>, pub barrier: Address<pointee::Shared>, $policy $op ..Walked, $multimem
                        }
                    }
                }
            }
        }
    }
}
