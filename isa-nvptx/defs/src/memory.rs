//! Loads, stores, atomic updates and fences. The back end fills in the ordering, the scope and the space.

use crate::*;

declare! {
    shape Access {
        #[modifiers] pub guard: Guard, pub offset: Offset, pub order: Order, pub scope: Scope, pub space: Space,
    }

    group(encoding = PTX) {
        for (Name, what, keys, Loaded, Stored) in [
            ({}, "one value", { form(types(b8, b16, b32, b64)) }, Reg<T>, Src<T>),
            (V2, "two neighbours", { suffix = "v2", form(types(b8, b16, b32, b64)) }, Vector<T, 2>, Vector<T, 2>),
            (V4, "four neighbours", { suffix = "v4", form(types(b8, b16, b32)) }, Vector<T, 4>, Vector<T, 4>),
        ] {
            /// Reads {what}.
            #[instruction(name = "ld", $keys, rules(load), select = load(a), select = load(ptr_add(a, offset)))]
            pub struct Ld $Name<T: Scalar> { #[def] pub d: $Loaded, pub a: Address, ..Access }

            /// Writes {what}.
            #[instruction(name = "st", $keys, rules(store),
                select = store(a, b), select = store(ptr_add(a, offset), b))]
            pub struct St $Name<T: Scalar> { pub a: Address, pub b: $Stored, ..Access }
        }

        group(name = "atom", rules(update)) {
            for (Name, word, what, forms) in [
                (Add, "add", "Adds `b` to memory", {
                    form(types(u32, u64), select = atomic_add(a, b)),
                    form(types(f32), select = atomic_fadd(a, b)),
                    form(types(f64), predicate = all(sm60.., ptx50), select = atomic_fadd(a, b))
                }),
                (And, "and", "Clears the bits in memory that `b` lacks", {
                    form(types(b32, b64)), select = atomic_and(a, b)
                }),
                (Or, "or", "Sets the bits of `b` in memory", { form(types(b32, b64)), select = atomic_or(a, b) }),
                (Xor, "xor", "Flips the bits of `b` in memory", { form(types(b32, b64)), select = atomic_xor(a, b) }),
                (Exch, "exch", "Writes `b` to memory", { form(types(b32, b64)), select = atomic_xchg(a, b) }),
                (Min, "min", "Lowers memory to `b`", {
                    form(types(u32, u64), select = atomic_umin(a, b)), form(types(s32, s64), select = atomic_smin(a, b))
                }),
                (Max, "max", "Raises memory to `b`", {
                    form(types(u32, u64), select = atomic_umax(a, b)), form(types(s32, s64), select = atomic_smax(a, b))
                }),
                (Inc, "inc", "Counts memory up, from `b` back to zero", {
                    form(types(u32)), select = atomic_uinc_wrap(a, b)
                }),
                (Dec, "dec", "Counts memory down, from zero back to `b`", {
                    form(types(u32)), select = atomic_udec_wrap(a, b)
                }),
            ] {
                /// {what}, and gives what was there.
                #[instruction(suffix = $word, $forms)]
                pub struct Atom $Name<T: Scalar> { #[def] pub d: Reg<T>, pub a: Address, pub b: Src<T>, ..Access }
            }

            /// Writes `c` to memory if that holds `b`, and gives what was there.
            #[instruction(suffix = "cas", select = cmp_xchg(a, b, c),
                form(types(b32, b64)), form(types(b16), predicate = all(sm70.., ptx63)))]
            pub struct AtomCas<T: Scalar> {
                #[def] pub d: Reg<T>, pub a: Address, pub b: Src<T>, pub c: Src<T>, ..Access,
            }
        }

        group(predicate = all(sm70.., ptx60), rules(scoped)) {
            /// Keeps the accesses before it and those after it apart.
            #[instruction(name = "fence.acq_rel")]
            pub struct FenceAcqRel { pub scope: Scope, #[modifiers] pub guard: Guard }

            /// Does the same, and all such fences have one order.
            #[instruction(name = "fence.sc")]
            pub struct FenceSc { pub scope: Scope, #[modifiers] pub guard: Guard }
        }

        /// The strongest fence, which targets without a memory model have too.
        #[instruction]
        pub struct Membar { pub level: Level, #[modifiers] pub guard: Guard }
    }
}
