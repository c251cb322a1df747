//! Matrices that are spread over the lanes of a warp: `mma`, and the instructions that move its operands.

use crate::operands::tools::*;
use crate::operands::{WORD, in_list};

words! {
    /// The rows and columns of a matrix, and for a product the length `k` of its sums.
    pub enum Shape: PASSIVE {
        M8n8 = "m8n8", M8n16 = "m8n16", M16n8 = "m16n8", M16n16 = "m16n16",
        M8n8k4 = "m8n8k4", M8n8k16 = "m8n8k16", M8n8k32 = "m8n8k32", M8n8k128 = "m8n8k128",
        M16n8k4 = "m16n8k4", M16n8k8 = "m16n8k8", M16n8k16 = "m16n8k16", M16n8k32 = "m16n8k32",
        M16n8k64 = "m16n8k64", M16n8k128 = "m16n8k128", M16n8k256 = "m16n8k256",
        M16n16k8 = "m16n16k8", M16n16k16 = "m16n16k16", M8n32k16 = "m8n32k16", M32n8k16 = "m32n8k16",
    }

    /// Which elements of a matrix are neighbours.
    pub enum Major { Row = "row", Column = "col" }

    /// How many times an access is repeated.
    pub enum Repeat { X1 = "x1", X2 = "x2", X4 = "x4", X8 = "x8", X16 = "x16", X32 = "x32", X64 = "x64", X128 = "x128" }

    /// Half of the elements of `a` are zero and left out, and the operand `metadata` says which.
    pub enum Sparse: PASSIVE { Any = "sp" if(sm80.., ptx71), Ordered = "sp::ordered_metadata" if(sm80.., ptx85) }

    /// What takes the place of multiplying single bits, and then of adding.
    pub enum BitStep: PASSIVE { And = "and", Xor = "xor", Count = "popc" }

    /// A family of element types.
    pub enum Elements: PASSIVE {
        F16 = "kind::f16", Tf32 = "kind::tf32", I8 = "kind::i8", Ti16 = "kind::ti16" if(sm107f, ptx94), F8f6f4 = "kind::f8f6f4",
        Mxf8f6f4 = "kind::mxf8f6f4", Mxf4 = "kind::mxf4", Mxf4nvf4 = "kind::mxf4nvf4",
    }

    /// How many factors scale one row, or how many elements one factor scales.
    pub enum ScaleVector {
        X1 = "scale_vec::1X", X2 = "scale_vec::2X", X4 = "scale_vec::4X",
        Block16 = "block16" if(ptx88), Block32 = "block32" if(ptx88),
    }
}

switches! {
    /// rows and columns change places.
    pub struct Transpose = "trans";
}

/// The bits of one element of a matrix.
pub(crate) fn element_bits(ty: DataType, words: &Spelling) -> usize {
    match ty {
        DataType::B1 => 1,
        DataType::U4 | DataType::S4 => 4,
        DataType::E2m1 if words.has("kind::mxf4") || words.has("kind::mxf4nvf4") => 4,
        DataType::E4m3 | DataType::E5m2 | DataType::E2m3 | DataType::E3m2 | DataType::E2m1 => 8,
        _ => ty.bits() as usize,
    }
}

/// One thread's registers for a matrix of this type.
pub(crate) const fn fragment(ty: DataType, is_result: bool) -> Slot {
    let held = match ty {
        DataType::F16 => DataType::F16x2,
        DataType::Bf16 | DataType::Tf32 => DataType::Tf32,
        DataType::F32 | DataType::F64 | DataType::S32 => ty,
        _ => DataType::B32,
    };
    let slot = match held {
        _ if is_result => Slot::register(held).taking(Takes::GAPS),
        DataType::B32 => WORD.taking(Takes::SINGLE),
        _ => Slot::source(held),
    };
    Slot { registers: slot.registers, ..in_list(slot) }.braced(1)
}

/// Gives the slot as many registers as a thread needs for its share of so many elements.
pub(crate) fn share(slot: &mut Slot, elements: usize, bits: usize, threads: usize) {
    slot.set_count(elements * bits / threads / slot.ty.bits() as usize);
}

/// The same for one of the matrices of `mma`, whose size is the product of two numbers of the shape.
fn share_of_product<T: Scalar>(slot: &mut Slot, words: &Spelling, elements: fn([usize; 3]) -> usize) {
    // The smallest product of halves is done by four groups of lanes, each for itself.
    let threads = if words.has("m8n8k4") && words.has("f16") { 8 } else { 32 };
    share(slot, elements(words.numbers("shape")), element_bits(T::TYPE, words), threads);
    if T::TYPE == DataType::F64 {
        *slot = in_list(*slot).taking(if slot.takes.contains(Takes::RESULT) { Takes::empty() } else { Takes::INTEGER });
    }
}

lists! {
    /// A thread's share of the left factor.
    pub struct FragmentA<T> [opsmith_core::Operand; 8] = fragment(T::TYPE, false).refined_by(|slot, words| {
        if words.has("m8n8k16") {
            *slot = Slot::register(DataType::U32).braced(1);
        }
        let is_sparse = !words.modifier("sparse").is_empty();
        share_of_product::<T>(slot, words, if is_sparse { |[m, _, k]| m * k / 2 } else { |[m, _, k]| m * k });
    });
    /// Its share of the right factor.
    pub struct FragmentB<T> [opsmith_core::Operand; 8] =
        fragment(T::TYPE, false).refined_by(|slot, words| share_of_product::<T>(slot, words, |[_, n, k]| n * k));
    /// Its share of what is added.
    pub struct FragmentC<T> [opsmith_core::Operand; 8] =
        fragment(T::TYPE, false).refined_by(|slot, words| share_of_product::<T>(slot, words, |[m, n, _]| m * n));
    /// Its share of the result.
    pub struct FragmentD<T> [opsmith_core::Operand; 8] =
        fragment(T::TYPE, true).refined_by(|slot, words| share_of_product::<T>(slot, words, |[m, n, _]| m * n));
    /// A thread's words of the matrices that are loaded.
    pub struct Rows<T> [Reg<B32>; 4] = WORD.taking(Takes::GAPS).braced(1).refined_by(repeated);
    /// The same for a store.
    pub struct SrcRows<T> [Reg<B32>; 4] = fragment(DataType::B32, false).refined_by(repeated);
    /// Which byte of a register of factors is meant, and which thread has it.
    pub struct ScaleChoice<T> [Src<U16>; 2] = Slot::source(DataType::U16).holding(Registers::sized(DataType::U16, 8, 128)).braced(2);
}

fn repeated(slot: &mut Slot, words: &Spelling) {
    let [count] = words.numbers("repeat");
    match count {
        // `ptxas` lets a load repeat more often than it can, and then goes by the list.
        8.. => slot.count = (1, 4),
        _ => slot.set_count(if words.has("m16n16") { 2 * count } else { count }),
    }
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }
    shape Product<D, A, B, C> {
        #[def] pub d: FragmentD<D>, pub a: FragmentA<A>, pub b: FragmentB<B>, pub c: FragmentC<C>,
    }
    shape Sparsity { pub metadata: Option<Word>, pub selector: Option<Imm> }
    shape Moved { pub shape: Shape, pub repeat: Repeat, ..Guarded, pub transpose: Transpose, pub space: Option<Space> }

    group(encoding = PTX, prefix = "sync.aligned") {
        group(name = "mma", first(sparse), require(sparse <=> metadata, sparse <=> selector)) {
            for (integers, singles, halves, bytes, eights, smaller, predicates) in [(
                { select = nvvm::mma(a as i32, b as i32, c as [i32; 2]) as void,
                    select = nvvm::mma(a as [i32; 2], b as i32, c as [i32; 4]) as void,
                    select = nvvm::mma(a as [i32; 4], b as [i32; 2], c as [i32; 4]) as void },
                { select = nvvm::mma_f32_f32(a as [i32; 2], b as i32, c as [f32; 4]) as void,
                    select = nvvm::mma_f32_f32(a as [i32; 4], b as [i32; 2], c as [f32; 4]) as void },
                { require(
                    !sparse => .m8n8k4 | .m16n8k8 | .m16n8k16, sparse => .m16n8k16 | .m16n8k32,
                    .m16n8k8 => on(sm75.., ptx65), .m16n8k16 => on(sm80.., ptx70),
                    selector(0..=3), .m16n8k32 & !(.f32 & .f16) => selector(0..=1)) },
                { with(satfinite), predicate = all(sm75.., ptx65) },
                { with(elements), predicate = all(sm89.., ptx84), require(
                    !sparse => .m16n8k16 | .m16n8k32, sparse => .m16n8k64, selector(0),
                    .m16n8k16 | .f16 => on(ptx87),
                    elements => .kind::f8f6f4 & !.sp,
                    elements => on(any(sm100f, sm110f, sm120f), ptx86),
                    .f16 => !.sp, .f16 & sparse => on(sm120f)) },
                { with(elements), predicate = all(sm120f, ptx87),
                    require(.kind::f8f6f4, !.sp, !sparse => .m16n8k32, sparse => .m16n8k64, selector(0)) },
                (a(predicate) | b(predicate) | c(predicate) | metadata(predicate)),
            )] {
                /// Multiplies `a` and `b`, and adds `c`.
                #[instruction(last(round, logic, count),
                    semantics = |a: Wide, b: Fragment, c: Fragment, metadata: Option<Across<u32>>, warp_lane, floats| {
                        let (types, majors) = ([D::TYPE, A::TYPE, B::TYPE, C::TYPE], [major_a, major_b]);
                        let product = Product { types, shape, majors, satfinite, logic, floats };
                        (product.of_fragments(a, b, c, metadata.zip(selector), warp_lane), product.check(selector))
                    },
                    require(!(.m8n8k4 & .f16) => major_a(.row) & major_b(.col)),
                    // `ptxas` takes any word as data, even a predicate, except on targets where it imitates the product.
                    require(
                        $predicates & (.u4 | .s4 | .b1) => on(..sm90), $predicates & .m8n8k4 => on(..sm80),
                        $predicates & (.e4m3 | .e5m2) => on(any(sm89, sm120)),
                        (a(predicate) | metadata(predicate)) & .sp & (.f16 | .u8 | .s8) => on(..sm100),
                        (c(predicate) | c(float) & !c(float_first)) & .m8n8k16 => on(..sm100),
                        (b(predicate) | b(float)) & .m8n8k16 => on(sm100..),
                        (metadata(float) | .f16 & (c(typed) | d(typed))) & (.e4m3 | .e5m2) => on(any(sm89, sm120))),
                    form(types(f16), types(f16), types(f16), types(f16), predicate = all(sm70.., ptx64), $halves,
                        select = nvvm::mma_f16_f16(a as [i32; 2], b as i32, c as [i32; 2]) as void,
                        select = nvvm::mma_f16_f16(a as [i32; 4], b as [i32; 2], c as [i32; 2]) as void),
                    form(types(f32), types(f16), types(f16), types(f32), predicate = all(sm70.., ptx64), $halves, $singles,
                        select = nvvm::mma_f32_f32(a as [i32; 2], b as [i32; 2], c as [f32; 8]) as void),
                    form(types(f32), types(f16), types(f16), types(f16), predicate = all(sm70.., ptx64),
                        require(shape => .m8n8k4, !sparse)),
                    form(types(f32), types(bf16), types(bf16), types(f32), predicate = all(sm80.., ptx70), $halves,
                        require(!.m8n8k4),
                        select = nvvm::mma_bf16(a as [i32; 2], b as i32, c as [f32; 4]) as void,
                        select = nvvm::mma_bf16(a as [i32; 4], b as [i32; 2], c as [f32; 4]) as void),
                    form(types(f32), types(tf32), types(tf32), types(f32), predicate = all(sm80.., ptx70), require(
                        !sparse => .m16n8k4 | .m16n8k8, sparse => .m16n8k8 | .m16n8k16,
                        .m16n8k8 => selector(0..=3), .m16n8k16 => selector(0..=1)),
                        select = nvvm::mma_tf32(a as [i32; 2], b as i32, c as [f32; 4]) as void,
                        select = nvvm::mma_tf32(a as [i32; 4], b as [i32; 2], c as [f32; 4]) as void),
                    form(types(f64), types(f64), types(f64), types(f64), predicate = all(sm80.., ptx70), with(round),
                        require(shape => .m8n8k4 | .m16n8k4 | .m16n8k8 | .m16n8k16, !sparse),
                        require(!.m8n8k4 => on(sm90.., ptx78)),
                        select = nvvm::mma_f64(a as f64, b as f64, c as [f64; 2]) as void,
                        select = nvvm::mma_f64(a as [f64; 2], b as f64, c as [f64; 4]) as void,
                        select = nvvm::mma_f64(a as [f64; 4], b as [f64; 2], c as [f64; 4]) as void,
                        select = nvvm::mma_f64(a as [f64; 8], b as [f64; 4], c as [f64; 4]) as void),
                    form(types(s32), types(u8, s8), types(u8, s8), types(s32), $bytes, $integers, require(
                        !sparse => .m8n8k16 | .m16n8k16 | .m16n8k32, sparse => .m16n8k32 | .m16n8k64,
                        !.m8n8k16 => on(sm80.., ptx70), .m16n8k32 => selector(0..=1), .m16n8k64 => selector(0))),
                    form(types(s32), types(u4, s4), types(u4, s4), types(s32), $bytes, $integers, require(
                        !sparse => .m8n8k32 | .m16n8k32 | .m16n8k64, sparse => .m16n8k64 | .m16n8k128,
                        !.m8n8k32 => on(sm80.., ptx70), .m16n8k64 => selector(0..=1), .m16n8k128 => selector(0))),
                    form(types(s32), types(b1), types(b1), types(s32), predicate = all(sm75.., ptx70),
                        with(logic, count), $integers, require(
                            shape => .m8n8k128 | .m16n8k128 | .m16n8k256, !sparse, logic(.xor | .and), count(.popc),
                            !.m8n8k128 => on(sm80..), .and => on(sm80.., ptx71))),
                    form(types(f32), types(e4m3, e5m2), types(e4m3, e5m2), types(f32), $eights, $singles),
                    form(types(f16), types(e4m3, e5m2), types(e4m3, e5m2), types(f16), $eights),
                    form(types(f32), types(e4m3, e5m2), types(e3m2, e2m3, e2m1), types(f32), $smaller),
                    form(types(f16), types(e4m3, e5m2), types(e3m2, e2m3, e2m1), types(f16), $smaller),
                    form(types(f32), types(e3m2, e2m3, e2m1), types(e4m3, e5m2, e3m2, e2m3, e2m1), types(f32), $smaller),
                    form(types(f16), types(e3m2, e2m3, e2m1), types(e4m3, e5m2, e3m2, e2m3, e2m1), types(f16), $smaller))]
                pub struct Mma<D: Scalar, A: Scalar, B: Scalar, C: Scalar> {
                    ..Product<D, A, B, C>, pub shape: Shape, pub major_a: Major, pub major_b: Major, ..Guarded, ..Sparsity,
                    pub sparse: Option<Sparse>, elements: Option<Elements>, satfinite: Satfinite,
                    round: Option<Round>, logic: Option<BitStep>, count: Option<BitStep>,
                }
            }

            for (bytes) in [({
                .kind::mxf8f6f4 => (!scale_vector | .scale_vec::1X) & (!sparse & .m16n8k32 | sparse & .m16n8k64)
            })] {
                /// Does the same, after it has scaled blocks of `a` and `b` by factors of the type `S`.
                #[instruction(suffix = "row.col.block_scale", predicate = all(sm120f, ptx87),
                    require(!.sp, selector(0), $bytes),
                    require(choice_a(0..=3), choice_b(0..=3), choice_a(of_two_threads)),
                    require(.kind::mxf4 | .scale_vec::2X => choice_a(even_byte) & choice_b(even_byte)),
                    require(.scale_vec::4X => choice_a(first_byte) & choice_b(first_byte)),
                    form(types(f32), types(e4m3, e5m2, e3m2, e2m3), types(e4m3, e5m2, e3m2, e2m3, e2m1), types(f32),
                        types(ue8m0), require(elements => .kind::mxf8f6f4)),
                    form(types(f32), types(e2m1), types(e4m3, e5m2, e3m2, e2m3), types(f32), types(ue8m0),
                        require(elements => .kind::mxf8f6f4)),
                    form(types(f32), types(e2m1), types(e2m1), types(f32), types(ue8m0, ue4m3), require(
                        elements => .kind::mxf8f6f4 | .kind::mxf4 | .kind::mxf4nvf4,
                        .kind::mxf4 | .kind::mxf4nvf4 => !sparse & .m16n8k64 | sparse & .m16n8k128,
                        (.kind::mxf4 | .kind::mxf4nvf4) & sparse => on(arch_specific),
                        .kind::mxf4 => !scale_vector | .scale_vec::2X,
                        .kind::mxf4nvf4 => .scale_vec::2X | .scale_vec::4X,
                        .ue4m3 => .scale_vec::4X, .ue8m0 & .scale_vec::4X => on(ptx91))))]
                pub struct MmaScaled<D: Scalar, A: Scalar, B: Scalar, C: Scalar, S: Scalar> {
                    ..Product<D, A, B, C>, ..Sparsity,
                    pub scale_a: Word, pub choice_a: ScaleChoice<S>, pub scale_b: Word, pub choice_b: ScaleChoice<S>,
                    pub shape: Shape, pub elements: Elements, ..Guarded,
                    pub sparse: Option<Sparse>, pub scale_vector: Option<ScaleVector>,
                }
            }
        }

        for (narrow) in [(all(any(sm100f, sm110f, sm120f), ptx86))] {
            group(require(space => .shared | .shared::cta)) {
                /// Loads matrices from shared memory. Each of some lanes gives the address of one row.
                #[instruction(
                    form(types(b16), predicate = all(sm75.., ptx65), require(shape => .m8n8),
                        select = nvvm::ldmatrix_sync_aligned_b16(a as ptr<3>).with(space = Space::Shared) as i32,
                        select = nvvm::ldmatrix_sync_aligned_b16(a as ptr<3>).with(space = Space::Shared) as void,
                        select = nvvm::ldmatrix_sync_aligned_b16(a as ptr<0>) as i32,
                        select = nvvm::ldmatrix_sync_aligned_b16(a as ptr<0>) as void,
                        address = ROWS,
                        semantics = |memory: Across<[u32; 4]>, warp_lane, windows| {
                            (shares_of_rows(memory, warp_lane, transpose), check_rows(repeat, space, a, windows))
                        }),
                    form(types(b8), predicate = $narrow, require(shape => .m16n16, transpose, !.x4)))]
                pub struct Ldmatrix<T: Scalar> { #[def] pub d: Rows<T>, pub a: Address<pointee::Of<T>>, ..Moved }

                /// Does the same, and gives each narrow element a byte.
                #[instruction(name = "ldmatrix", predicate = $narrow, form(types(b8x16), types(b6x16_p32, b4x16_p64)),
                    require(shape => .m8n16 | .m16n16, .m16n16 <=> transpose, .m16n16 => !.x4))]
                pub struct LdmatrixUnpacked<T: Scalar, S: Scalar> {
                    #[def] pub d: Rows<T>, pub a: Address<pointee::Of<S>>, ..Moved,
                }

                /// Does the same, and widens integers of four bits.
                #[instruction(name = "ldmatrix", predicate = all(sm90.., family_specific, ptx94), form(types(s8), types(s4)),
                    require(shape => .m8n16, !transpose))]
                pub struct LdmatrixWidened<T: Scalar, S: Scalar> {
                    #[def] pub d: Rows<T>, pub a: Address<pointee::Of<S>>, ..Moved,
                }

                /// Stores matrices in shared memory.
                #[instruction(require(repeat => .x1 | .x2 | .x4),
                    form(types(b16), predicate = all(sm90.., ptx78), require(shape => .m8n8),
                        select = nvvm::stmatrix_sync_aligned_b16(a as ptr<3>, b as i32).with(space = Space::Shared),
                        select = nvvm::stmatrix_sync_aligned_b16(a as ptr<3>, b as [i32; 2]).with(space = Space::Shared),
                        select = nvvm::stmatrix_sync_aligned_b16(a as ptr<3>, b as [i32; 4]).with(space = Space::Shared),
                        address = ROWS,
                        semantics = |b: Across<[u32; 4]>, warp_lane, windows| {
                            (Store(row_of_shares(b, warp_lane, transpose)), check_rows(repeat, space, a, windows))
                        }),
                    form(types(b8), predicate = $narrow, require(shape => .m16n8, transpose)))]
                pub struct Stmatrix<T: Scalar> { pub a: Address<pointee::Of<T>>, pub b: SrcRows<T>, ..Moved }
            }
        }

        /// Transposes a matrix of 8 by 8.
        #[instruction(suffix = "m8n8.trans.b16", predicate = all(sm75.., ptx78),
            semantics = |a: Across<[u32; 1]>, warp_lane| transposed(a, warp_lane))]
        pub struct Movmatrix { #[def] pub d: DstWord, pub a: Word, ..Guarded }
    }
}
