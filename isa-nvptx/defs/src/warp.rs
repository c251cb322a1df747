//! What the lanes of a warp do together. `mask` has a bit for each lane that takes part.

use crate::operands::tools::*;

words! {
    /// Which lane a shuffle reads.
    pub enum Shuffle {
        /// The one that is `b` lower.
        Up = "up",
        /// The one that is `b` higher.
        Down = "down",
        /// The one whose number differs in the bits of `b`.
        Butterfly = "bfly",
        /// Lane `b`.
        Index = "idx",
    }

    /// What a vote finds out.
    pub enum Poll {
        All = "all", Any = "any",
        /// Whether all lanes agree.
        Uniform = "uni",
        /// Each lane's answer, as a bit.
        Ballot = "ballot",
    }
}

/// The bits that `redux` combines are those of integers.
const fn reduced(ty: DataType) -> DataType {
    if matches!(ty, DataType::B32) { DataType::U32 } else { ty }
}

operands! {
    /// The register that takes a reduction.
    pub struct Reduced<T> from T = Slot::register(reduced(T::TYPE)), as T::IR;
    /// What one lane gives to it.
    pub struct Reducible<T> from T = Slot::source(reduced(T::TYPE)), as T::IR;
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }
    shape Synchronised { ..Guarded, pub mask: Option<Src<U32>>, pub sync: Synced }

    group(encoding = PTX) {
        // Since Volta, the lanes of a warp do not run in step.
        group(first(sync), require(sync <=> mask, sync => on(ptx60), !sync => on(any(..sm70, not(ptx64))))) {
            /// Reads `a` of another lane. `c` bounds the lanes and splits them into groups; `p` is whether it was within.
            #[instruction(form(types(b32)),
                semantics = |a: Across<u32>, mask: Members, lane| shuffle(mode, a, lane, b, c, mask),
                select = nvvm::shfl(mask, a, b, c), select = nvvm::shfl(a, b, c),
                select = nvvm::shfl_i32p(mask, a, b, c) as void, select = nvvm::shfl_i32p(a, b, c) as void,
                select = nvvm::shfl_f32p(mask, a, b, c) as void, select = nvvm::shfl_f32p(a, b, c) as void)]
            pub struct Shfl<T: Scalar> {
                #[def] pub d: Reg<T>, pub a: Src<T>, pub b: Src<T>, pub c: Src<T>, pub mode: Shuffle, ..Synchronised,
                #[def] pub p: Option<Also>,
            }

            /// Combines a predicate over the lanes.
            #[instruction(form(types(pred), require(mode => .all | .any | .uni)), form(types(b32), require(mode => .ballot)),
                semantics = |a: Across<bool>, mask: Members| vote(mode, a, mask),
                select = nvvm::vote(mask, a), select = nvvm::vote(a))]
            pub struct Vote<T: Scalar> { #[def] pub d: Reg<T>, pub a: Src<Pred>, pub mode: Poll, ..Synchronised }
        }

        /// The lanes that have the same `a`. With `.all` that is the mask or nothing, and `p` says which.
        #[instruction(predicate = all(sm70.., ptx60), suffix = "sync", form(types(b32, b64)),
            require(mode => .any | .all, p => .all),
            semantics = |a: Across<T>, mask: Members, lane| matching(mode, a, lane, mask),
            select = nvvm::match_sync(mask, a),
            select = nvvm::match_sync_i32p(mask, a) as void, select = nvvm::match_sync_i64p(mask, a) as void)]
        pub struct Match<T: Scalar> {
            #[def] pub d: Dst<U32>, pub a: Src<T>, pub mask: Src<U32>, pub mode: Poll, ..Guarded,
            #[def] pub p: Option<AlsoDst>,
        }

        /// Combines `a` over the lanes.
        #[instruction(prefix = "sync", predicate = all(sm80.., ptx70),
            semantics = |a: Across<T>, mask: Members| fold_members(a, mask, |all, one| all.reduce(op, one, false)),
            form(types(u32), require(op => .add | .min | .max),
                select = nvvm::redux_sync_umin(a, mask).with(op = Reduction::Min),
                select = nvvm::redux_sync_umax(a, mask).with(op = Reduction::Max)),
            form(types(s32), require(op => .add | .min | .max), select = nvvm::redux_sync(a, mask)),
            form(types(b32), require(op => .and | .or | .xor),
                select = nvvm::redux_sync_and(a, mask).with(op = Reduction::And),
                select = nvvm::redux_sync_or(a, mask).with(op = Reduction::Or),
                select = nvvm::redux_sync_xor(a, mask).with(op = Reduction::Xor)),
            form(types(f32), predicate = all(sm100f, ptx86), with(abs, nan), require(op => .min | .max),
                semantics = |a: Across<T>, mask: Members| {
                    let wanted = if op == Reduction::Min { Less } else { Greater };
                    fold_members(a, mask, |all, one| Extreme { wanted, nan, abs, xorsign: false }.of(all, one, None))
                }))]
        pub struct Redux<T: Scalar> {
            #[def] pub d: Reduced<T>, pub a: Reducible<T>, pub mask: Src<U32>, pub op: Reduction, ..Guarded, abs: Absolute, nan: Nan,
        }

        /// The lanes that run this instruction.
        #[instruction(predicate = ptx62, form(types(b32)), semantics = |active| active as u32,
            select = nvvm::activemask())]
        pub struct Activemask<T: Scalar> { #[def] pub d: Reg<T>, ..Guarded }

        /// Chooses one of the lanes: `d` is its number, and `p` is true in it alone.
        #[instruction(prefix = "sync", predicate = all(sm90.., ptx80),
            semantics = |mask: Members, lane| (mask.trailing_zeros(), lane == mask.trailing_zeros()),
            select = nvvm::elect_sync(mask) as void)]
        pub struct Elect { #[def] pub d: Dst<U32>, #[def] pub p: Also, pub mask: Src<U32>, ..Guarded }
    }
}
