//! Copies between registers, and addresses as values.

use crate::operands::tools::*;
use crate::operands::{in_list, results};

const fn parts(slot: Slot) -> Slot {
    Slot { group: Group::Braces, count: (2, 4), ..slot.taking(Takes::PARTS) }
}

lists! {
    /// Two or four values that make up a `T`, the lowest first.
    pub struct Parts<T> [opsmith_core::Operand; 4] = in_list(parts(Slot::source(T::TYPE)));
    /// The registers that take those.
    pub struct DstParts<T> [opsmith_core::Operand; 4] = parts(results(T::TYPE));
    /// A value for each lane, or one for all.
    pub struct Broadcast<T> [Src<T>; 4] = in_list(Slot::source(T::TYPE)).braced(2).taking(Takes::BARE)
        .refined_by(|slot, words| slot.set_count(words.numbers::<1>("vector")[0]));
}

operands! {
    /// A generic address, or a shared one in 32 bits.
    pub struct AnyPointer from U64 = Slot::source(DataType::U64).also_holding(Registers::of(DataType::U32));
    /// An address, or that of a shared variable.
    pub struct SharedPointer<T> from T = Slot::source(T::TYPE).naming(&[Named::Shared]);
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }

    group(encoding = PTX) {
        /// Copies a register, a constant, a special register or the address of a symbol.
        #[instruction(form(types(pred, b16, b32, b64, u16, u32, u64, s16, s32, s64, f32, f64)),
            form(types(b128), predicate = all(sm70.., ptx83)), semantics = a)]
        pub struct Mov<T: Scalar> { #[def] pub d: Reg<T>, pub a: Copied<T>, ..Guarded }

        group(name = "mov", form(types(b16, b32, b64)), form(types(b128), predicate = all(sm70.., ptx83))) {
            /// Joins parts.
            #[instruction(semantics = a)]
            pub struct MovPack<T: Scalar> { #[def] pub d: Reg<T>, pub a: Parts<T>, ..Guarded }

            /// Takes parts apart.
            #[instruction(semantics = a)]
            pub struct MovUnpack<T: Scalar> { #[def] pub d: DstParts<T>, pub a: Copied<T>, ..Guarded }
        }

        /// Copies a vector.
        #[instruction(name = "mov",
            form(types(b16, b32, u16, u32, s16, s32, f32), require(vector => .v2 | .v4)),
            form(types(b64, u64, s64, f64), require(vector => .v2)), semantics = a)]
        pub struct MovVector<T: Scalar> { #[def] pub d: Lanes<T>, pub a: Broadcast<T>, pub vector: Vector, ..Guarded }

        group(require(!.param::func, .param::* => on(sm70.., ptx77))) {
            /// Makes a generic address of one in `space`.
            #[instruction(form(types(u32, u64)), semantics = |a: u64, windows| windows.generic(space, a))]
            pub struct Cvta<T: Scalar> { #[def] pub d: Reg<T>, pub a: Pointer<T>, pub space: Space, ..Guarded }

            /// Makes an address in `space` of a generic one.
            #[instruction(name = "cvta.to", form(types(u32, u64)),
                semantics = |a: u64, windows| windows.within(space, a))]
            pub struct CvtaTo<T: Scalar> { #[def] pub d: Reg<T>, pub a: Src<T>, pub space: Space, ..Guarded }

            /// Whether a generic address points into `space`.
            #[instruction(semantics = |windows| windows.holds(space, a), select = nvvm::isspacep(a as ptr<0>))]
            pub struct Isspacep { #[def] pub p: Reg<Pred>, pub a: AnyPointer, pub space: Space, ..Guarded }
        }

        group(predicate = all(sm90.., ptx78), form(types(u32, u64)), require(space => .shared::cluster)) {
            /// The address that the same shared variable has in the block `b` of the cluster.
            #[instruction]
            pub struct Mapa<T: Scalar> {
                #[def] pub d: Reg<T>, pub a: SharedPointer<T>, pub b: Src<U32>, ..Guarded, pub space: Option<Space>,
            }

            /// The block of the cluster whose memory an address points into.
            #[instruction]
            pub struct Getctarank<T: Scalar> {
                #[def] pub d: Reg<U32>, pub a: SharedPointer<T>, ..Guarded, pub space: Option<Space>,
            }
        }

        group(predicate = all(sm52.., ptx73), form(types(u32, u64))) {
            /// Reads the stack pointer.
            #[instruction(uses(SP), semantics = |stack| u64::from(stack))]
            pub struct Stacksave<T: Scalar> { #[def] pub d: Reg<T>, ..Guarded }

            /// Sets it, which frees what was allocated since it had that value.
            #[instruction(defs(SP), semantics = |a: u32| Stack(a))]
            pub struct Stackrestore<T: Scalar> { pub a: Reg<T>, ..Guarded }

            /// Allocates `size` bytes on the stack, and gives their local address.
            #[instruction(require(align => align(power_of_two) & align(1..=0x80_0000)),
                uses(SP), defs(SP), semantics = |size: u64, stack| allocate(stack, size, align))]
            pub struct Alloca<T: Scalar> { #[def] pub d: Reg<T>, pub size: Src<T>, ..Guarded, pub align: Option<Imm> }
        }
    }
}
