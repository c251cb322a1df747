//! Conversions between types.

use crate::operands::tools::*;
use crate::operands::{WORD, in_list};

words! {
    /// How a conversion rounds.
    pub enum Rounding {
        /// To the nearest, and a tie to the even one.
        Nearest = "rn",
        /// Towards zero.
        Zero = "rz",
        /// Downwards.
        Down = "rm",
        /// Upwards.
        Up = "rp",
        /// To the nearest whole number, and a tie to the even one.
        WholeNearest = "rni",
        /// To the next whole number towards zero.
        WholeZero = "rzi",
        /// To the next whole number below.
        WholeDown = "rmi",
        /// To the next whole number above.
        WholeUp = "rpi",
        /// To the nearest, and a tie away from zero.
        Away = "rna",
        /// By chance, with the operand `random`.
        Stochastic = "rs" if(any(sm100a, sm103a, sm107a), ptx87),
    }

    /// How the operand `scale` scales the narrow side.
    pub enum Scaled { Each = "scaled::n2::ue8m0" }
}

/// Registers may be wider than their types, unless one of those is a format that only instructions know.
fn widen(slot: &mut Slot, words: &Spelling) {
    if words.types().all(|ty| ty.nature() != Nature::Format) {
        *slot = slot.or_wider();
    }
    if slot.takes.contains(Takes::INTEGER)
        && words.types().all(|ty| matches!(ty.nature(), Nature::Signed | Nature::Unsigned))
    {
        slot.takes |= Takes::SPECIAL;
    }
    // `ptxas` does not look at the types of these registers.
    match slot.ty {
        DataType::S2f6x2 if words.types().next() == Some(slot.ty) => slot.registers = Registers::of(DataType::B16),
        DataType::Bf16x2 if words.types().next() == Some(DataType::E2m1x2) => *slot = WORD.taking(Takes::SINGLE),
        _ => {}
    }
}

operands! {
    /// The register that takes the result of a conversion.
    pub struct Converted<T> from T = Slot::register(T::TYPE).refined_by(widen), as T::IR;
    /// What is converted. Between integers it may be a special register.
    pub struct Convertible<T> from T = Slot::source(T::TYPE).refined_by(widen), as T::IR;
    /// A word of several `T`.
    pub struct Packed<T> from U32 = Slot::register(DataType::U32).or_wider();
    /// A constant, or a register that may be wider than `T`.
    pub struct Roomy<T> from T = Slot::source(T::TYPE).or_wider();
}

lists! {
    /// Four floats.
    pub struct Quad<T> [Src<T>; 4] = in_list(Slot::source(T::TYPE)).holding(Registers::of(T::TYPE)).braced(4);
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }
    shape Packing<D, S> { #[def] pub d: Packed<D>, pub a: Roomy<S>, pub b: Roomy<S> }
    shape Scalable { pub scale: Option<Reg<Ue8m0x2>>, scaled: Option<Scaled> }

    for (narrow, exact, float, whole, maybe_whole, nearest) in [(
        any(sm100f, sm110f, sm120f),
        { require(!round) },
        { require(round(.rn | .rz | .rm | .rp)) },
        { require(round(.rni | .rzi | .rmi | .rpi)) },
        { require(round => .rni | .rzi | .rmi | .rpi),
            select = rint(a).with(round = Rounding::WholeNearest), select = ftrunc(a).with(round = Rounding::WholeZero),
            select = floor(a).with(round = Rounding::WholeDown), select = ceil(a).with(round = Rounding::WholeUp),
            select = nvvm::round(a).with(round = Rounding::WholeNearest), select = nvvm::trunc(a).with(round = Rounding::WholeZero),
            select = nvvm::floor(a).with(round = Rounding::WholeDown), select = nvvm::ceil(a).with(round = Rounding::WholeUp),
            select = nvvm::saturate(a).with(sat = true) },
        { require(.rn) },
    )] {
        for (zext, sext, trunc, to_unsigned, to_signed, from_unsigned, from_signed, narrowed, fp8, fixed) in [(
            { select = zext(a) }, { select = sext(a) }, { select = trunc(a) },
            { select = fp_to_ui(a).with(round = Rounding::WholeZero),
                select = nvvm::f2ui(a).with(round = Rounding::WholeNearest),
                select = nvvm::f2ull(a).with(round = Rounding::WholeNearest),
                select = nvvm::d2ui(a).with(round = Rounding::WholeNearest),
                select = nvvm::d2ull(a).with(round = Rounding::WholeNearest) },
            { select = fp_to_si(a).with(round = Rounding::WholeZero),
                select = nvvm::f2i(a).with(round = Rounding::WholeNearest),
                select = nvvm::f2ll(a).with(round = Rounding::WholeNearest),
                select = nvvm::d2i(a).with(round = Rounding::WholeNearest),
                select = nvvm::d2ll(a).with(round = Rounding::WholeNearest) },
            { select = ui_to_fp(a).with(round = Rounding::Nearest),
                select = nvvm::ui2f(a), select = nvvm::ull2f(a), select = nvvm::ui2d(a), select = nvvm::ull2d(a) },
            { select = si_to_fp(a).with(round = Rounding::Nearest),
                select = nvvm::i2f(a), select = nvvm::ll2f(a), select = nvvm::i2d(a), select = nvvm::ll2d(a) },
            { select = fp_trunc(a).with(round = Rounding::Nearest), select = nvvm::d2f(a) },
            any(all(sm90.., ptx78), all(sm89.., ptx81)),
            all(sm100.., arch_specific, ptx91),
        )] {
            /// Converts one value, or the two of a pair. `sat` exists where the result could be out of range.
            #[instruction(encoding = PTX, require(scaled <=> scale),
                semantics = Conversion { round, ftz, sat, relu, satfinite }.of::<D, S>(a),
                // Between integers.
                form(types(u16, u32, u64), types(u8), $exact, $zext),
                form(types(u32, u64), types(u16), $exact, $zext),
                form(types(u64), types(u32), $exact, $zext),
                form(types(s16, s32, s64), types(s8), $exact, $sext),
                form(types(s32, s64), types(s16), $exact, $sext),
                form(types(s64), types(s32), $exact, $sext),
                form(types(u8, s16, s32, s64), types(u8), $exact),
                form(types(u16, s32, s64), types(u16), $exact),
                form(types(u32, s64), types(u32), $exact),
                form(types(u64), types(u64), $exact),
                form(types(s8), types(s8), $exact), form(types(s16), types(s16), $exact),
                form(types(s32), types(s32), $exact), form(types(s64), types(s64), $exact),
                form(types(u8), types(u16, u32, u64), with(sat), $exact, $trunc),
                form(types(u16), types(u32, u64), with(sat), $exact, $trunc),
                form(types(u32), types(u64), with(sat), $exact, $trunc),
                form(types(u8, u16, u32, u64), types(s8, s16, s32, s64), with(sat), $exact),
                form(types(s8), types(u8, u16, u32, u64, s16, s32, s64), with(sat), $exact),
                form(types(s16), types(u16, u32, u64, s32, s64), with(sat), $exact),
                form(types(s32), types(u32, u64, s64), with(sat), $exact),
                form(types(s64), types(u64), with(sat), $exact),
                // From floats to integers.
                form(types(u16, u32, u64), types(f32), with(ftz, sat), $whole, $to_unsigned),
                form(types(s16, s32, s64), types(f32), with(ftz, sat), $whole, $to_signed),
                form(types(u16, u32, u64), types(f16, f64), with(sat), $whole, $to_unsigned),
                form(types(s16, s32, s64), types(f16, f64), with(sat), $whole, $to_signed),
                form(types(u8, s8), types(f32), with(ftz, sat), $whole),
                form(types(u8, s8), types(f16, f64), with(sat), $whole),
                form(types(u8, u16, u32, u64, s8, s16, s32, s64), types(bf16), predicate = all(sm90.., ptx78), $whole),
                // From integers to floats.
                form(types(f32), types(u8, u16, u32, u64), with(ftz, sat), $float, $from_unsigned),
                form(types(f32), types(s8, s16, s32, s64), with(ftz, sat), $float, $from_signed),
                form(types(f16, f64), types(u8, u16, u32, u64), with(sat), $float, $from_unsigned),
                form(types(f16, f64), types(s8, s16, s32, s64), with(sat), $float, $from_signed),
                form(types(bf16), types(u8, u16, u32, u64, s8, s16, s32, s64), predicate = all(sm90.., ptx78), $float),
                // To a whole number of the same type.
                form(types(f16), types(f16), with(sat), $maybe_whole),
                form(types(f32), types(f32), with(ftz, sat), $maybe_whole),
                form(types(f64), types(f64), with(sat), $maybe_whole),
                form(types(bf16), types(bf16), predicate = all(sm90.., ptx78), require(round => .rni | .rzi | .rmi | .rpi)),
                // To a wider float.
                form(types(f32), types(f16), with(ftz, sat), $exact, select = fp_ext(a).with(ftz = 0)),
                form(types(f64), types(f16), with(sat), $exact, select = fp_ext(a)),
                form(types(f64), types(f32), with(ftz, sat), $exact, select = fp_ext(a)),
                form(types(f32), types(bf16), predicate = all(sm80.., ptx71), with(ftz = all(sm90.., ptx78)),
                    require(round => .rn | .rz | .rm | .rp), select = fp_ext(a).with(ftz = 0)),
                form(types(f16, f64), types(bf16), predicate = all(sm90.., ptx78), require(round => .rn | .rz | .rm | .rp)),
                // To a narrower float.
                form(types(f32), types(f64), with(ftz, sat), $float, $narrowed),
                form(types(f16), types(f64), with(sat), $float, $narrowed),
                form(types(f16), types(f32), with(ftz, sat, relu = all(sm80.., ptx70), satfinite = all(sm70.., ptx81)),
                    $float, require(relu | satfinite => (.rn | .rz) & !ftz & !sat),
                    select = nvvm::f2f16(a), select = nvvm::f2h(a) as i16,
                    select = fp_trunc(a).with(round = Rounding::Nearest, ftz = 0)),
                form(types(bf16), types(f32), predicate = all(sm80.., ptx70), with(ftz, relu, satfinite = ptx81),
                    $float, require(relu | satfinite => (.rn | .rz) & !ftz), select = nvvm::f2bf16(a),
                    select = fp_trunc(a).with(round = Rounding::Nearest, ftz = 0)),
                form(types(bf16), types(f16), predicate = all(sm90.., ptx78), require(round => .rn | .rz | .rm | .rp)),
                form(types(bf16), types(f64), predicate = all(sm90.., ptx78), $float),
                form(types(tf32), types(f32), predicate = all(sm80.., ptx70), with(relu, satfinite = ptx81),
                    require(.rna | .rn | .rz, .rna => !relu, .rn | .rz => on(sm90.., ptx78)), select = nvvm::f2tf32(a) as i32,
                    require((.rn | .rz) & satfinite => on(sm100.., ptx86))),
                // From pairs of the smallest formats.
                form(types(f16x2), types(e4m3x2, e5m2x2), predicate = $fp8, with(relu), $nearest,
                    select = nvvm::to_f16x2(a as i16)),
                form(types(f16x2), types(e2m3x2, e3m2x2, e2m1x2), predicate = all($narrow, ptx86), with(relu), $nearest),
                form(types(bf16x2), types(e4m3x2, e5m2x2, e2m3x2, e3m2x2, e2m1x2), predicate = all($narrow, ptx92),
                    with(relu, satfinite, scaled), $nearest),
                form(types(bf16x2), types(ue8m0x2), predicate = all($narrow, ptx86), $nearest, semantics = none),
                form(types(bf16x2), types(s2f6x2), predicate = $fixed, with(relu, satfinite, scaled), $nearest,
                    semantics = none),
                // To such pairs.
                form(types(e4m3x2, e5m2x2), types(f16x2), predicate = $fp8, with(relu, satfinite),
                    select = nvvm::f16x2_to(a).with(satfinite = true) as i16,
                    require(satfinite, .rn | .rz, .rz => on(sm107f, ptx94))),
                form(types(e2m3x2, e3m2x2, e2m1x2), types(f16x2), predicate = all($narrow, ptx91), with(relu, satfinite),
                    require(satfinite, .rn | .rz, .rz => on(sm107f, ptx94))),
                form(types(e4m3x2, e5m2x2, e2m3x2, e3m2x2, e2m1x2), types(bf16x2), predicate = all($narrow, ptx91),
                    with(relu, satfinite), require(satfinite, .rn | .rz, .rz => on(sm107f, ptx94))),
                form(types(ue8m0x2), types(bf16x2), predicate = all($narrow, ptx86), with(satfinite), require(.rz | .rp),
                    semantics = none),
                form(types(s2f6x2), types(bf16x2), predicate = $fixed, with(relu, satfinite, scaled),
                    require(satfinite, .rn | .rz, .rz => on(sm107a, ptx94)), semantics = none))]
            pub struct Cvt<D: Scalar, S: Scalar> {
                #[def] pub d: Converted<D>, pub a: Convertible<S>, ..Guarded,
                pub round: Option<Rounding>, ftz: Ftz<F32>, sat: Sat, relu: Relu, satfinite: Satfinite, ..Scalable,
            }

            /// Converts `a` into the upper half of a pair, and `b` into the lower.
            #[instruction(encoding = PTX, name = "cvt", require(scaled <=> scale, .rs <=> random),
                semantics = |a: u32, b: u32| {
                    Conversion { round: Some(round), relu, satfinite, ftz: false, sat: false }.of_two::<D>(a, b)
                },
                form(types(f16x2, bf16x2), types(f32), predicate = all(sm80.., ptx70), with(relu, satfinite = ptx81),
                    require(round => .rn | .rz | .rs), select = nvvm::ff2f16x2(a, b), select = nvvm::ff2bf16x2(a, b)),
                form(types(e4m3x2, e5m2x2), types(f32), predicate = $fp8, with(relu, satfinite),
                    select = nvvm::ff_to(a, b).with(satfinite = true) as i16,
                    require(satfinite, round => .rn | .rz, .rz => on(sm107f, ptx94))),
                form(types(e2m3x2, e3m2x2, e2m1x2), types(f32), predicate = all($narrow, ptx86), with(relu, satfinite),
                    require(satfinite, round => .rn | .rz, .rz => on(sm107f, ptx94))),
                form(types(ue8m0x2), types(f32), predicate = all($narrow, ptx86), with(satfinite),
                    require(round => .rz | .rp), semantics = none),
                form(types(s2f6x2), types(f32), predicate = $fixed, with(relu, satfinite, scaled),
                    require(satfinite, round => .rn | .rz, .rz => on(sm107a, ptx94)), semantics = none))]
            pub struct CvtPair<D: Scalar, S: Scalar> {
                #[def] pub d: Converted<D>, pub a: Convertible<S>, pub b: Convertible<S>, pub round: Rounding, ..Guarded,
                pub random: Option<Reg<Tf32>>, relu: Relu, satfinite: Satfinite, ..Scalable,
            }
        }
    }

    group(encoding = PTX) {
        /// Converts four floats, the highest first, and rounds them by the bits of `random`.
        #[instruction(name = "cvt", prefix = "rs", suffix = "satfinite", predicate = all(any(sm100a, sm103a, sm107a), ptx87),
            form(types(e4m3x4, e5m2x4, e2m3x4, e3m2x4, e2m1x4), types(f32)))]
        pub struct CvtQuad<D: Scalar, S: Scalar> {
            #[def] pub d: Reg<D>, pub a: Quad<S>, pub random: Reg<Tf32>, ..Guarded, pub relu: Relu,
        }

        group(name = "cvt.pack", prefix = "sat") {
            /// Clamps `a` and `b` to 16 bits, and joins them with `a` above.
            #[instruction(predicate = all(sm72.., ptx65), form(types(u16, s16), types(s32)),
                semantics = pack_saturated(a, b, 0, integer_of(D::TYPE)))]
            pub struct CvtPack<D: Scalar, S: Scalar> { ..Packing<D, S>, ..Guarded }

            /// Clamps them to fewer bits, and shifts them into `c` from below.
            #[instruction(
                form(types(u8, s8), types(s32), types(b32), predicate = all(sm72.., ptx65)),
                form(types(u4, s4, u2, s2), types(s32), types(b32), predicate = all(sm75.., ptx65)),
                semantics = pack_saturated(a, b, c as u32, integer_of(D::TYPE)))]
            pub struct CvtPackInto<D: Scalar, S: Scalar, C: Scalar> { ..Packing<D, S>, pub c: Roomy<C>, ..Guarded }
        }
    }
}
