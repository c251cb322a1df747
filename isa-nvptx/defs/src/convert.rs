//! Copies, and conversions between types and between address spaces.

use crate::types::{B16, B32, F32, U32, U64};
use crate::*;

declare! {
    shape Convert<D, S> { #[def] pub d: Reg<D>, pub a: Reg<S> }
    shape Guarded { #[modifiers] pub guard: Guard }

    group(encoding = PTX) {
        /// Copies a register, a constant or the address of a variable.
        #[instruction(form(types(pred, b16, b32, b64, u16, u32, u64, s16, s32, s64, f32, f64)))]
        pub struct Mov<T: Scalar> { #[def] pub d: Reg<T>, pub a: Copied<T>, ..Guarded }

        /// Joins two halves.
        #[instruction(name = "mov.b32")]
        pub struct MovPack { #[def] pub d: Reg<B32>, pub a: Vector<B16, 2>, ..Guarded }

        /// Takes two halves apart.
        #[instruction(name = "mov.b32")]
        pub struct MovUnpack { #[def] pub d: Vector<B16, 2>, pub a: Reg<B32>, ..Guarded }

        /// Reads a special register.
        #[instruction(name = "mov.u32", classes(PURE),
            select = nvvm::read_ptx_sreg_tid_x().with(a = Special::TidX),
            select = nvvm::read_ptx_sreg_tid_y().with(a = Special::TidY),
            select = nvvm::read_ptx_sreg_tid_z().with(a = Special::TidZ),
            select = nvvm::read_ptx_sreg_ntid_x().with(a = Special::NtidX),
            select = nvvm::read_ptx_sreg_ntid_y().with(a = Special::NtidY),
            select = nvvm::read_ptx_sreg_ntid_z().with(a = Special::NtidZ),
            select = nvvm::read_ptx_sreg_ctaid_x().with(a = Special::CtaidX),
            select = nvvm::read_ptx_sreg_ctaid_y().with(a = Special::CtaidY),
            select = nvvm::read_ptx_sreg_ctaid_z().with(a = Special::CtaidZ),
            select = nvvm::read_ptx_sreg_nctaid_x().with(a = Special::NctaidX),
            select = nvvm::read_ptx_sreg_nctaid_y().with(a = Special::NctaidY),
            select = nvvm::read_ptx_sreg_nctaid_z().with(a = Special::NctaidZ),
            select = nvvm::read_ptx_sreg_laneid().with(a = Special::Laneid),
            select = nvvm::read_ptx_sreg_warpsize().with(a = Special::WarpSize))]
        pub struct MovSpecial { #[def] pub d: Reg<U32>, pub a: Special, ..Guarded }

        /// Converts an integer to another width, or a float to a wider one. Nothing is rounded.
        #[instruction(
            form(types(u8, u16, u32, u64), types(u8, u16, u32, u64), select = zext(a), select = trunc(a)),
            form(types(s8, s16, s32, s64), types(s8, s16, s32, s64), select = sext(a)),
            form(types(f64), types(f32), with(ftz), select = fp_ext(a)),
            form(types(f32, f64), types(f16), select = fp_ext(a)),
            form(types(f32), types(bf16), predicate = all(sm80.., ptx71), select = fp_ext(a)))]
        pub struct Cvt<D: Scalar, S: Scalar> { ..Convert<D, S>, ..Guarded, ftz: Ftz<F32> }

        /// Converts an integer or a wider float to a float.
        #[instruction(name = "cvt",
            form(types(f16, f32, f64), types(u8, u16, u32, u64), select = ui_to_fp(a).with(round = Round::Nearest)),
            form(types(f16, f32, f64), types(s8, s16, s32, s64), select = si_to_fp(a).with(round = Round::Nearest)),
            form(types(f32), types(f64), with(ftz), select = fp_trunc(a).with(round = Round::Nearest)),
            form(types(f16), types(f32, f64), select = fp_trunc(a).with(round = Round::Nearest)),
            form(types(bf16), types(f32), predicate = all(sm80.., ptx70), rules(nearest),
                select = fp_trunc(a).with(round = Round::Nearest)))]
        pub struct CvtRounded<D: Scalar, S: Scalar> { ..Convert<D, S>, pub round: Round, ..Guarded, ftz: Ftz<F32> }

        for (whole) in [({
            select = rint(a).with(round = Whole::Nearest), select = ftrunc(a).with(round = Whole::Zero),
            select = floor(a).with(round = Whole::Down), select = ceil(a).with(round = Whole::Up)
        })] {
            /// Rounds a float to a whole number. An integer that cannot hold it gets its nearest value.
            #[instruction(name = "cvt",
                form(types(u16, u32, u64), types(f16, f32, f64), select = fp_to_ui(a).with(round = Whole::Zero)),
                form(types(s16, s32, s64), types(f16, f32, f64), select = fp_to_si(a).with(round = Whole::Zero)),
                form(types(f16), types(f16), $whole),
                form(types(f32), types(f32), with(ftz), $whole),
                form(types(f64), types(f64), $whole))]
            pub struct CvtWhole<D: Scalar, S: Scalar> { ..Convert<D, S>, pub round: Whole, ..Guarded, ftz: Ftz<F32> }
        }

        group(suffix = "u64", rules(windowed)) {
            /// Makes a generic address of one in `space`.
            #[instruction]
            pub struct Cvta { ..Convert<U64, U64>, pub space: Space, ..Guarded }

            /// Makes an address in `space` of a generic one.
            #[instruction(name = "cvta.to")]
            pub struct CvtaTo { ..Convert<U64, U64>, pub space: Space, ..Guarded }
        }
    }
}
