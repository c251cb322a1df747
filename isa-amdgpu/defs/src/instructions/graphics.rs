//! What a pixel shader needs: its parameters, their interpolation, and exports.

use crate::prelude::*;

declare! {
    group(encoding = "LDSDIR") {
        /// Loads a channel of an attribute for each quad of lanes: its value at a vertex, and its two differences.
        #[instruction(opcode = 0)]
        pub struct LdsParamLoad { #[def] pub vdst: Vgpr<f32>, pub attribute: Attribute, #[modifiers] pub wait_vdst: WaitVdst }
        /// Loads one value into every lane.
        #[instruction(opcode = 1)]
        pub struct LdsDirectLoad { #[def] pub vdst: Vgpr<u32>, #[modifiers] pub wait_vdst: WaitVdst }
    }

    shape Step<D, Parameters, Sum> {
        #[def] pub vdst: Vgpr<D>, pub src0: Neg<Vgpr<Parameters>>, pub src1: Neg<Vgpr<f32>>, pub src2: Neg<Vgpr<Sum>>,
        #[modifiers] pub clamp: Clamp,
    }

    // A parameter lies across a quad: P0 in its first lane, and the differences P10 and P20 in the next two.
    group(encoding = "VINTERP", uses(M0)) {
        /// The first step of interpolation: P10 of `src0`, times `src1`, plus P0 of `src2`.
        #[instruction(opcode = 0, uses(MODE), select = amdgcn::interp_inreg_p10(src0, src1, src2))]
        pub struct VInterpP10F32 { ..Step<f32, f32, f32>, pub wait_exp: WaitExp }
        /// The second step of interpolation: P20 of `src0`, times `src1`, plus `src2`.
        #[instruction(opcode = 1, uses(MODE), select = amdgcn::interp_inreg_p2(src0, src1, src2))]
        pub struct VInterpP2F32 { ..Step<f32, f32, f32>, pub wait_exp: WaitExp }

        for (Rtz, rounding, mode, first, p10, p2) in [
            ({}, "as MODE says", MODE, 2, amdgcn::interp_inreg_p10_f16, amdgcn::interp_inreg_p2_f16),
            (Rtz, "toward zero", {}, 4, amdgcn::interp_p10_rtz_f16, amdgcn::interp_p2_rtz_f16),
        ] {
            /// The first step of interpolation for f16 parameters, which rounds {rounding}.
            #[instruction(opcode = $first, uses($mode),
                select = $p10(src0 as f32, src1, src2 as f32, high(src0, src2)))]
            pub struct VInterpP10 $Rtz F16F32 { ..Step<f32, f16, f16>, pub op_sel: OpSel, pub wait_exp: WaitExp }
            /// The second step of interpolation for f16 parameters, which rounds {rounding}.
            #[instruction(opcode = $first + 1, uses($mode), select = $p2(src0 as f32, src1, src2, high(src0)))]
            pub struct VInterpP2 $Rtz F16F32 { ..Step<f16, f16, f32>, pub op_sel: OpSel, pub wait_exp: WaitExp }
        }
    }

    /// Sends up to four values of each lane on to the graphics pipeline.
    #[instruction(encoding = "EXP")]
    pub struct Exp {
        pub target: ExportTarget, pub src0: VgprOrOff, pub src1: VgprOrOff, pub src2: VgprOrOff, pub src3: VgprOrOff,
        #[modifiers] pub done: Done, pub row_en: RowEnable,
    }
}
