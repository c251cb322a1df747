//! What a pixel shader needs: its parameters, their interpolation, and exports.

use crate::prelude::*;

declare! {
    shape FromLds { #[def] pub vdst: Vgpr<f32>, pub src0: NegAbs<Vgpr<f32>>, pub attribute: Attribute }
    shape Scaled { #[modifiers] pub clamp: Clamp, pub omod: Omod }
    shape HalfStep { ..FromLds, pub src2: NegAbs<Vgpr<f32>>, #[modifiers] pub high: HighParameters, pub clamp: Clamp }

    // An attribute has three parameters: its value P0 at a vertex, and the differences P10 and P20 to the other two.
    // Up to gfx10, interpolation reads them from LDS itself.
    group(encoding = "VINTRP") {
        /// The first step of interpolation: P10 times `src0`, plus P0.
        #[instruction(opcode = 0)]
        pub struct VInterpP1F32 { ..FromLds, ..Scaled }
        /// The second step of interpolation: adds P20 times `src0` to the result. [`VInterpP2F32`] took over its name,
        /// but is another instruction, with other operands.
        #[instruction(opcode = 1, name = "v_interp_p2_f32")]
        pub struct VInterpP2F32FromLds { ..FromLds, #[tied(vdst)] pub sum: Vgpr<f32>, ..Scaled }
        /// Loads one parameter as it is.
        #[instruction(opcode = 2)]
        pub struct VInterpMovF32 {
            #[def] pub vdst: Vgpr<f32>, pub parameter: Parameter, pub attribute: Attribute, ..Scaled,
        }
    }

    group(encoding = "VINTRP_LONG") {
        /// The first step for f16 parameters, as an f32: P10 times `src0`, plus P0.
        #[instruction(opcode(gfx8 = 628, gfx10 = 834))]
        pub struct VInterpP1llF16 { ..FromLds, #[modifiers] pub high: HighParameters, ..Scaled }
        /// The same with P0 from `src2`.
        #[instruction(opcode(gfx8 = 629, gfx10 = 835))]
        pub struct VInterpP1lvF16 { ..HalfStep, pub omod: Omod }
        /// The second step for f16 parameters, as an f16: P20 times `src0`, plus `src2`.
        #[instruction(opcode(gfx8 = 630, gfx9 = 631, gfx10 = 858))]
        pub struct VInterpP2F16 { ..HalfStep, #[only(gfx9)] pub op_sel: InterpolationOpSel }
        /// The same as on gfx8, where it clears the upper half of the result.
        #[instruction(opcode = 630, predicate = gfx9)]
        pub struct VInterpP2LegacyF16 { ..HalfStep }
    }

    shape Waits { #[modifiers] pub wait_vdst: WaitVdst, pub wait_vm_vsrc: WaitVmVsrc }

    group(encoding = "LDSDIR") {
        /// Loads the parameters of a channel of an attribute for each quad of lanes.
        #[instruction(opcode = 0, name = "ds_param_load", formerly("lds_param_load" = gfx11))]
        pub struct LdsParamLoad { #[def] pub vdst: Vgpr<f32>, pub attribute: Attribute, ..Waits }
        /// Loads one value into every lane.
        #[instruction(opcode = 1, name = "ds_direct_load", formerly("lds_direct_load" = gfx11))]
        pub struct LdsDirectLoad { #[def] pub vdst: Vgpr<u32>, ..Waits }
    }

    shape Step<D, Parameters, Sum> {
        #[def] pub vdst: Vgpr<D>, pub src0: Neg<Vgpr<Parameters>>, pub src1: Neg<Vgpr<f32>>, pub src2: Neg<Vgpr<Sum>>,
        #[modifiers] pub clamp: Clamp,
    }

    // A parameter lies across a quad: P0 in its first lane, and the differences P10 and P20 in the next two.
    group(encoding = "VINTERP", uses(M0)) {
        /// The first step of interpolation: P10 of `src0`, times `src1`, plus P0 of `src2`.
        #[instruction(opcode = 0, uses(MODE), select = amdgcn::interp_inreg_p10(src0, src1, src2),
            semantics = |src0: Across<f32>, src2: Across<f32>, lane| fma(in_quad(src0, lane, 1), src1, in_quad(src2, lane, 0)))]
        pub struct VInterpP10F32 { ..Step<f32, f32, f32>, pub wait_exp: WaitExp }
        /// The second step of interpolation: P20 of `src0`, times `src1`, plus `src2`.
        #[instruction(opcode = 1, uses(MODE), select = amdgcn::interp_inreg_p2(src0, src1, src2),
            semantics = |src0: Across<f32>, lane| fma(in_quad(src0, lane, 2), src1, src2))]
        pub struct VInterpP2F32 { ..Step<f32, f32, f32>, pub wait_exp: WaitExp }

        for (Rtz, rounding, mode, first, p10, p2, way) in [
            ({}, "as MODE says", MODE, 2, amdgcn::interp_inreg_p10_f16, amdgcn::interp_inreg_p2_f16, src1.mode.rounding),
            (Rtz, "toward zero", {}, 4, amdgcn::interp_p10_rtz_f16, amdgcn::interp_p2_rtz_f16, Rounding::Zero),
        ] {
            /// The first step of interpolation for f16 parameters, which rounds {rounding}.
            #[instruction(opcode = $first, uses($mode),
                select = $p10(src0 as f32, src1, src2 as f32, high(src0, src2)),
                semantics = |src0: Across<f16>, src2: Across<f16>, lane|
                    fma(in_quad(src0, lane, 1).rounding($way), src1, in_quad(src2, lane, 0)))]
            pub struct VInterpP10 $Rtz F16F32 { ..Step<f32, f16, f16>, pub op_sel: OpSel, pub wait_exp: WaitExp }
            /// The second step of interpolation for f16 parameters, which rounds {rounding}.
            #[instruction(opcode = $first + 1, uses($mode), select = $p2(src0 as f32, src1, src2, high(src0)),
                semantics = |src0: Across<f16>, lane| fma(in_quad(src0, lane, 2).rounding($way), src1, src2).to::<f16>())]
            pub struct VInterpP2 $Rtz F16F32 { ..Step<f16, f16, f32>, pub op_sel: OpSel, pub wait_exp: WaitExp }
        }
    }

    /// Sends up to four values of each lane on to the graphics pipeline.
    #[instruction(encoding = "EXP", name = "export", formerly("exp" = ..gfx12))]
    pub struct Exp {
        pub target: ExportTarget, pub src0: VgprOrOff, pub src1: VgprOrOff, pub src2: VgprOrOff, pub src3: VgprOrOff,
        #[modifiers] pub done: Done, pub compr: Compressed, pub vm: ValidMask, pub row_en: RowEnable,
    }
}
