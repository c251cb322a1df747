//! Matrices whose layout in the registers of a warp only the hardware knows.

use opsmith_core::Operand;

use crate::matrix::{element_bits, fragment, share};
use crate::operands::tools::*;

/// A factor of halves has eight registers whatever its shape, because the lanes repeat it.
fn factor<T: Scalar>(slot: &mut Slot, words: &Spelling, side: usize) {
    let shape: [_; 3] = words.numbers("shape");
    let elements = if T::TYPE == DataType::F16 { 512 } else { shape[side] * shape[2] };
    share(slot, elements, element_bits(T::TYPE, words), 32);
    let is_loaded = slot.takes.contains(Takes::RESULT);
    if slot.count.1 == 1 && slot.ty == DataType::B32 && (!is_loaded || T::TYPE.bits() == 8) {
        *slot = if is_loaded || T::TYPE == DataType::B1 {
            Slot::register(DataType::U32)
        } else {
            Slot::source(DataType::U32)
        }
        .braced(1);
    }
}

fn sum<T: Scalar>(slot: &mut Slot, words: &Spelling) {
    let [m, n] = words.numbers("shape");
    share(slot, m * n, element_bits(T::TYPE, words), 32);
}

lists! {
    /// A thread's share of the left factor.
    pub struct TileA<T> [Operand; 8] = fragment(T::TYPE, false).refined_by(|slot, words| factor::<T>(slot, words, 0));
    /// The same as a result.
    pub struct DstTileA<T> [Operand; 8] = fragment(T::TYPE, true).refined_by(|slot, words| factor::<T>(slot, words, 0));
    /// Its share of the right factor.
    pub struct TileB<T> [Operand; 8] = fragment(T::TYPE, false).refined_by(|slot, words| factor::<T>(slot, words, 1));
    /// The same as a result.
    pub struct DstTileB<T> [Operand; 8] = fragment(T::TYPE, true).refined_by(|slot, words| factor::<T>(slot, words, 1));
    /// Its share of a sum.
    pub struct TileC<T> [Operand; 8] = fragment(T::TYPE, false).refined_by(sum::<T>);
    /// The same as a result.
    pub struct DstTileC<T> [Operand; 8] = fragment(T::TYPE, true).refined_by(sum::<T>);
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard, pub aligned: Aligned }
    shape Strided { pub major: Major, pub shape: Shape, ..Guarded, pub stride: Option<Src<U32>>, pub space: Option<Space> }
    shape Multiplied { pub major_a: Major, pub major_b: Major, pub shape: Shape, ..Guarded }

    group(encoding = PTX, prefix = "sync", predicate = all(sm70.., ptx60), require(
        aligned => on(ptx63), !aligned => on(not(ptx63)),
        .m8n32k16 | .m32n8k16 => on(ptx61), .m8n8k32 | .m8n8k128 => on(sm75.., ptx63), .m16n16k8 => on(sm80.., ptx70),
    )) {
        for (usual, integers, narrow, later) in [(
            { .m16n16k16 | .m8n32k16 | .m32n8k16 }, all(sm72.., ptx63), all(sm75.., ptx63), all(sm80.., ptx70),
        )] {
            group(require(space => .global | .shared | .shared::cta, tile(predicate) => .f16 & on(..sm75))) {
                for (Name, word, side, Tile, major, address) in [
                    (A, "a", "left", DstTileA, { .row }, TILE_A), (B, "b", "right", DstTileB, { .col }, TILE_B),
                ] {
                    /// Loads the {side} factor. `stride` counts the elements from one row or column to the next.
                    #[instruction(name = "wmma.load.{word}", address = $address,
                        semantics = |memory: Fragment, warp_lane| {
                            Tile::new(Side::$Name, shape, T::TYPE, major).repeated(memory, warp_lane)
                        },
                        form(types(f16), require(shape => $usual)),
                        form(types(u8, s8), predicate = $integers, require(shape => $usual)),
                        form(types(bf16), predicate = $later, require(shape => $usual)),
                        form(types(tf32), predicate = $later, require(shape => .m16n16k8)),
                        form(types(f64), predicate = $later, require(shape => .m8n8k4)),
                        form(types(u4, s4), predicate = $narrow, require(shape => .m8n8k32, major => $major)),
                        form(types(b1), predicate = $narrow, require(shape => .m8n8k128, major => $major)))]
                    pub struct WmmaLoad $Name<T: Scalar> { #[def] pub tile: $Tile<T>, pub a: Address<pointee::Block>, ..Strided }
                }

                group(
                    form(types(f16), require(shape => $usual)),
                    form(types(f32), require(shape => $usual | .m16n16k8 | .m8n8k32 | .m8n8k128)),
                    form(types(s32), predicate = $integers, require(shape => $usual | .m8n8k32 | .m8n8k128)),
                    form(types(f64), predicate = $later, require(shape => .m8n8k4)),
                ) {
                    /// Loads a sum.
                    #[instruction(name = "wmma.load.c", require(!tile(predicate)),
                        address = TILE_C, semantics = |memory: Fragment, warp_lane| {
                            Tile::new(Side::C, shape, T::TYPE, major).reordered(Major::Row, memory, warp_lane)
                        })]
                    pub struct WmmaLoadC<T: Scalar> { #[def] pub tile: DstTileC<T>, pub a: Address<pointee::Block>, ..Strided }

                    /// Stores one.
                    #[instruction(name = "wmma.store.d", require(tile(predicate) => .row),
                        address = TILE_C, semantics = |tile: Fragment, warp_lane| {
                            Store(Tile::new(Side::C, shape, T::TYPE, Major::Row).reordered(major, tile, warp_lane))
                        })]
                    pub struct WmmaStore<T: Scalar> { pub a: Address<pointee::Block>, pub tile: TileC<T>, ..Strided }
                }
            }

            group(name = "wmma.mma", last(satfinite)) {
                /// Multiplies `a` and `b`, which hold halves, and adds `c`.
                #[instruction(form(types(f16, f32), types(f16, f32)), require(shape => $usual, satfinite => on(not(ptx65))),
                    require(.f32 => !d(predicate), .f32 & c(predicate) => on(..sm75)),
                    require(.m16n16k16 & b(typed_among_4) | .m32n8k16 & b(typed_among_2) | .m8n32k16 & a(typed_among_2)
                        => on(not(sm75))),
                    semantics = |a: Fragment, b: Fragment, c: Fragment, warp_lane, floats| {
                        let (types, majors) = ([D::TYPE, F16::TYPE, F16::TYPE, C::TYPE], [major_a, major_b]);
                        Product { types, shape, majors, satfinite, logic: None, floats }.of_tiles(a, b, c, warp_lane)
                    })]
                pub struct WmmaHalves<D: Scalar, C: Scalar> {
                    #[def] pub d: DstTileC<D>, pub a: TileA<F16>, pub b: TileB<F16>, pub c: TileC<C>, ..Multiplied,
                    pub satfinite: Satfinite,
                }

                for (bytes, nibbles) in [(
                    { predicate = $integers, with(satfinite), require(shape => $usual) },
                    { predicate = $narrow, with(satfinite), require(shape => .m8n8k32, major_a(.row), major_b(.col)) },
                )] {
                    /// Does the same with other types.
                    #[instruction(first(logic, count),
                        semantics = |a: Fragment, b: Fragment, c: Fragment, warp_lane, floats| {
                            let (types, majors) = ([D::TYPE, A::TYPE, B::TYPE, C::TYPE], [major_a, major_b]);
                            Product { types, shape, majors, satfinite, logic, floats }.of_tiles(a, b, c, warp_lane)
                        },
                        // What `ptxas` takes as data depends on whether it imitates the product on the target.
                        require(
                            c(predicate) & (.u4 | .s4 | .b1) => on(..sm90), .tf32 => !b(typed),
                            (a(predicate) | a(float) | b(predicate) | b(float)) & (.u8 | .s8) => on(sm80..),
                            (a(constant) | b(constant)) & .m8n8k32 => on(sm90..),
                            (a(constant) & .m8n32k16 | b(constant) & !b(float) & !.m8n32k16) & (.u8 | .s8) => on(..sm80)),
                        form(types(s32), types(u8), types(u8), types(s32), $bytes),
                        form(types(s32), types(s8), types(s8), types(s32), $bytes),
                        form(types(s32), types(u4), types(u4), types(s32), $nibbles),
                        form(types(s32), types(s4), types(s4), types(s32), $nibbles),
                        form(types(s32), types(b1), types(b1), types(s32), predicate = $narrow, with(logic, count), require(
                            shape => .m8n8k128, major_a(.row), major_b(.col), logic(.xor | .and), count(.popc),
                            .and => on(sm80.., ptx71))),
                        form(types(f32), types(bf16), types(bf16), types(f32), predicate = $later, require(shape => $usual)),
                        form(types(f32), types(tf32), types(tf32), types(f32), predicate = $later, require(shape => .m16n16k8)),
                        form(types(f64), types(f64), types(f64), types(f64), predicate = $later, with(round),
                            require(shape => .m8n8k4)))]
                    pub struct Wmma<D: Scalar, A: Scalar, B: Scalar, C: Scalar> {
                        #[def] pub d: DstTileC<D>, pub a: TileA<A>, pub b: TileB<B>, pub c: TileC<C>, ..Multiplied,
                        round: Option<Round>, satfinite: Satfinite, logic: Option<BitStep>, count: Option<BitStep>,
                    }
                }
            }
        }
    }
}
