//! Matrix products, whose operands are spread over the whole wave.

use crate::prelude::*;

declare! {
    shape Selects { #[modifiers] pub op_sel: SelectLow, pub op_sel_hi: SelectHigh }
    shape Signs { #[modifiers] pub neg_lo: NegLow, pub neg_hi: NegHigh }

    for (Sum, Factor, sum, factor, Element, words, Modifiers, opcode) in [
        (F32, F16, "f32", "f16", f32, 8, {..Signs}, 64),
        (F32, Bf16, "f32", "bf16", f32, 8, {..Signs}, 65),
        (F16, F16, "f16", "f16", f16, 8, {..Selects, ..Signs}, 66),
        (Bf16, Bf16, "bf16", "bf16", u16, 8, {..Selects, ..Signs}, 67),
        (I32, Iu8, "i32", "iu8", i32, 4, {..Signs, pub clamp: Clamp}, 68),
        (I32, Iu4, "i32", "iu4", i32, 2, {..Signs, pub clamp: Clamp}, 69),
    ] {
        /// Multiplies two 16 by 16 matrices of `{factor}`, and adds one of `{sum}`.
        #[instruction(encoding = "VOP3P", opcode = $opcode, name = "v_wmma_{sum}_16x16x16_{factor}")]
        pub struct VWmma $Sum X16x16x16 $Factor {
            #[def(early_clobber)] pub vdst: Tile, pub src0: Vgpr<[u32; $words]>, pub src1: Vgpr<[u32; $words]>,
            pub src2: TileOrInline<$Element>, $Modifiers
        }
    }
}
