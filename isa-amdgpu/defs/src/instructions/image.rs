//! Images: loads, stores, atomics, sampling and ray tracing.

use crate::operands::address::*;
use crate::prelude::*;

declare! {
    shape Modifiers {
        #[modifiers] pub dmask: Channels, pub dim: Dim, pub unorm: Unorm, pub cache: Cache, pub r128: R128, pub a16: A16,
        pub tfe: Tfe, pub lwe: Lwe, pub da: Da,
    }
    shape Converted { #[only(gfx8..)] pub d16: D16 }
    shape Access<Address> {
        #[purpose(DATA)] pub vdata: ImageData, pub vaddr: Address, pub srsrc: Descriptor<[u32; 8]>, ..Modifiers,
    }
    shape Load<Address> { ..Access<Address>, #[def] pub vdata: ImageData }
    shape Store<Address> { ..Access<Address>, pub cache: StoreCache }
    shape Atomic<Data, Words> {
        ..Access<ImageAddress<XYZ>>, #[def] pub vdata: Data, #[modifiers] pub dmask: Words, pub cache: AtomicCache,
        #[tied(vdata)] #[purpose(DATA)] pub data: ImageData,
    }
    shape Updating { ..Atomic<ExchangedTexel, AtomicWords> }
    shape Comparing { ..Atomic<ComparedTexel, SwapWords> }
    shape Sample<Address> {
        #[def] pub vdata: ImageData, pub vaddr: Address, pub srsrc: Descriptor<[u32; 8]>, pub ssamp: Descriptor<[u32; 4]>,
        ..Modifiers
    }
    shape Gather { #[def] pub vdata: GatheredData, #[modifiers] pub dmask: OneChannel, ..Converted }

    group(encoding = "MIMG") {
        for (Mip, level, parts, mip) in [({}, "", XYZ, 0), (Mip, " of a mip level", {XYZ | LEVEL}, 1)] {
            /// Loads a texel{level}, and converts it from the image's format.
            #[instruction(opcode = $mip)]
            pub struct ImageLoad $Mip { ..Load<ImageAddress<{ $parts }>>, ..Converted }
            /// Loads the bits of a texel{level}, and zero-extends them.
            #[instruction(opcode = 2 + 2 * $mip)]
            pub struct ImageLoad $Mip Pck { ..Load<ImageAddress<{ $parts }>> }
            /// Loads the bits of a texel{level}, and sign-extends them.
            #[instruction(opcode = 3 + 2 * $mip)]
            pub struct ImageLoad $Mip PckSgn { ..Load<ImageAddress<{ $parts }>> }
            /// Converts a texel{level} to the image's format, and stores it.
            #[instruction(opcode(gfx6 = 8 + $mip, gfx11 = 6 + $mip))]
            pub struct ImageStore $Mip { ..Store<ImageAddress<{ $parts }>>, ..Converted }
            /// Stores the bits of a texel{level}.
            #[instruction(opcode(gfx6 = 10 + $mip, gfx11 = 8 + $mip))]
            pub struct ImageStore $Mip Pck { ..Store<ImageAddress<{ $parts }>> }
        }

        for (Op, formula, Fields, opcodes, names) in [
            (Swap, "vdata", Updating, {gfx6 = 15, gfx8 = 16, gfx10 = 15, gfx11 = 10}, {}),
            (Cmpswap, "if old == vdata.1 { vdata.0 } else { old }", Comparing,
                {gfx6 = 16, gfx8 = 17, gfx10 = 16, gfx11 = 11}, {}),
            (Add, "old + vdata", Updating, {gfx6 = 17, gfx8 = 18, gfx10 = 17, gfx11 = 12},
                {name = "image_atomic_add_uint", formerly("image_atomic_add" = ..gfx12)}),
            (Sub, "old - vdata", Updating, {gfx6 = 18, gfx8 = 19, gfx10 = 18, gfx11 = 13},
                {name = "image_atomic_sub_uint", formerly("image_atomic_sub" = ..gfx12)}),
            (Rsub, "vdata - old", Updating, {gfx6 = 19, gfx8 = none}, {}),
            (Smin, "signed_min(old, vdata)", Updating, {gfx6 = 20, gfx11 = 14},
                {name = "image_atomic_min_int", formerly("image_atomic_smin" = ..gfx12)}),
            (Umin, "unsigned_min(old, vdata)", Updating, {gfx6 = 21, gfx11 = 15},
                {name = "image_atomic_min_uint", formerly("image_atomic_umin" = ..gfx12)}),
            (Smax, "signed_max(old, vdata)", Updating, {gfx6 = 22, gfx11 = 16},
                {name = "image_atomic_max_int", formerly("image_atomic_smax" = ..gfx12)}),
            (Umax, "unsigned_max(old, vdata)", Updating, {gfx6 = 23, gfx11 = 17},
                {name = "image_atomic_max_uint", formerly("image_atomic_umax" = ..gfx12)}),
            (And, "old & vdata", Updating, {gfx6 = 24, gfx11 = 18}, {}),
            (Or, "old | vdata", Updating, {gfx6 = 25, gfx11 = 19}, {}),
            (Xor, "old ^ vdata", Updating, {gfx6 = 26, gfx11 = 20}, {}),
            (Inc, "if old >= vdata { 0 } else { old + 1 }", Updating, {gfx6 = 27, gfx11 = 21},
                {name = "image_atomic_inc_uint", formerly("image_atomic_inc" = ..gfx12)}),
            (Dec, "if old == 0 || old > vdata { vdata } else { old - 1 }", Updating, {gfx6 = 28, gfx11 = 22},
                {name = "image_atomic_dec_uint", formerly("image_atomic_dec" = ..gfx12)}),
            (Fcmpswap, "if float_eq(old, vdata.1) { vdata.0 } else { old }", Comparing,
                {gfx6 = 29, gfx8 = none, gfx10 = 29, gfx11 = none}, {}),
            (MinFlt, "float_min(old, vdata)", Updating,
                {gfx6 = 30, gfx8 = none, gfx10 = 30, gfx11 = none, gfx12 = 132},
                {formerly("image_atomic_fmin" = ..gfx12), aliases("image_atomic_min_num_flt" = gfx12..)}),
            (MaxFlt, "float_max(old, vdata)", Updating,
                {gfx6 = 31, gfx8 = none, gfx10 = 31, gfx11 = none, gfx12 = 133},
                {formerly("image_atomic_fmax" = ..gfx12), aliases("image_atomic_max_num_flt" = gfx12..)}),
            (AddFlt, "float_add(old, vdata)", Updating, gfx12 = 131, {}),
            (PkAddF16, "packed_f16_add(old, vdata)", Updating, gfx12 = 134, {}),
            (PkAddBf16, "packed_bf16_add(old, vdata)", Updating, gfx12 = 135, {}),
        ] {
            /// Atomically sets a texel to `{formula}`. If `cache` asks for it, `vdata` receives `old`.
            #[instruction(opcode($opcodes), $names)]
            pub struct ImageAtomic $Op { ..$Fields }
        }

        /// The width, height, depth and number of levels of a mip level.
        #[instruction(opcode(gfx6 = 14, gfx11 = 23))]
        pub struct ImageGetResinfo { ..Load<ImageAddress<LEVEL>> }

        group(predicate = bvh_insts) {
            /// Loads one channel of several samples of a multisampled texel.
            #[instruction(opcode(gfx10 = 128, gfx11 = 24, gfx12 = VSAMPLE(24)), classes(SAMPLECNT))]
            pub struct ImageMsaaLoad {
                ..Load<ImageAddress<XYZ>>, ..Converted,
                #[def] pub vdata: SamplesData, #[modifiers] pub dmask: Samples, pub dim: MultisampledDim,
            }

            group(fixed(dmask = 0xf, r128 = 1), classes(BVHCNT)) {
                for (Bvh, bvh, pointer, parts, step) in [(Bvh, "bvh", 32, RAY, 0), (Bvh64, "bvh64", 64, {RAY | FAR}, 1)] {
                    /// Tests a ray against a node of a bounding volume hierarchy, which a {pointer}-bit pointer gives.
                    #[instruction(opcode(gfx10 = 230 + $step, gfx11 = 25 + $step), fixed(unorm = 1),
                        aliases("{bvh}_intersect_ray" = gfx12..))]
                    pub struct Image $Bvh IntersectRay {
                        #[def] pub vdata: Vgpr<[u32; 4]>, pub vaddr: ImageAddress<{ $parts }>,
                        pub srsrc: Descriptor<[u32; 4]>, #[modifiers] pub a16: A16,
                    }
                }

                for (Bvh, bvh, what, parts, opcode) in [
                    (BvhDual, "bvh_dual", "two nodes with four children each", TWO_NODES, 128),
                    (Bvh8, "bvh8", "a node with eight children", ONE_NODE, 129),
                ] {
                    /// Tests a ray against {what}. At an instance, it transforms the ray in its registers.
                    #[instruction(opcode(gfx12 = $opcode), aliases("{bvh}_intersect_ray"))]
                    pub struct Image $Bvh IntersectRay {
                        #[def] pub vdata: Vgpr<[u32; 10]>, pub vaddr: ImageAddress<$parts>,
                        pub srsrc: Descriptor<[u32; 4]>,
                    }
                }
            }
        }
    }

    // Up to gfx10, a depth comparison adds 8 to an opcode and an offset 16. From gfx11 on there is no such order.
    group(encoding = "MIMG_SAMPLED", classes(SAMPLECNT)) {
        /// Samples an image, taking the level of detail from the neighbouring lanes.
        #[instruction(opcode(gfx6 = 32, gfx11 = 27))]
        pub struct ImageSample { ..Sample<ImageAddress<XYZ>>, ..Converted }

        group(predicate = extended_image_insts) {
            for (C, O, what, parts, early, late) in [
                (C, {}, "Samples how an image compares with a depth", DEPTH, 40, 32),
                ({}, O, "Samples an image at an offset", OFFSET, 48, 37),
                (C, O, "Samples how an image compares with a depth, at an offset", {DEPTH | OFFSET}, 56, 42),
            ] {
                /// {what}, taking the level of detail from the neighbouring lanes.
                #[instruction(opcode(gfx6 = $early, gfx11 = $late))]
                pub struct ImageSample $C $O { ..Sample<ImageAddress<{ XYZ | $parts }>>, ..Converted }
            }

            // Each other way to choose the level of detail also exists plain, compared, with an offset, and with both.
            for (Lod, G16, how, parts, since, early, plain, compared, offset, both) in [
                (Cl, {}, "from the neighbouring lanes, with a clamp", {| LEVEL}, gfx6, 33, 64, 67, 70, 73),
                (D, {}, "from given derivatives", {| SLOPES}, gfx6, 34, 28, 33, 38, 43),
                (DCl, {}, "from given derivatives, with a clamp", {| SLOPES | LEVEL}, gfx6, 35, 65, 68, 71, 74),
                (L, {}, "as given", {| LEVEL}, gfx6, 36, 29, 34, 39, 44),
                (B, {}, "from the neighbouring lanes and a bias", {| BIAS}, gfx6, 37, 30, 35, 40, 45),
                (BCl, {}, "from the neighbouring lanes and a bias, with a clamp", {| BIAS | LEVEL},
                    gfx6, 38, 66, 69, 72, 75),
                (Lz, {}, "at zero", {}, gfx6, 39, 31, 36, 41, 46),
                (D, G16, "from given 16-bit derivatives", {| SLOPES16}, gfx10, 162, 57, 58, 59, 60),
                (DCl, G16, "from given 16-bit derivatives, with a clamp", {| SLOPES16 | LEVEL},
                    gfx10, 163, 95, 84, 85, 86),
            ] {
                for (C, O, what, extra, step, late) in [
                    ({}, {}, "Samples an image", {}, 0, $plain),
                    (C, {}, "Samples how an image compares with a depth", {| DEPTH}, 8, $compared),
                    ({}, O, "Samples an image at an offset", {| OFFSET}, 16, $offset),
                    (C, O, "Samples how an image compares with a depth, at an offset", {| DEPTH | OFFSET}, 24, $both),
                ] {
                    /// {what}, taking the level of detail {how}.
                    #[instruction(opcode($since = $early + $step, gfx11 = $late))]
                    pub struct ImageSample $C $Lod $O $G16 { ..Sample<ImageAddress<{ XYZ $parts $extra }>>, ..Converted }
                }
            }

            for (Lod, G16, how, parts, since, opcode) in [
                (Cd, {}, "derivatives", SLOPES, gfx6, 104),
                (CdCl, {}, "derivatives, with a clamp", {SLOPES | LEVEL}, gfx6, 105),
                (Cd, G16, "16-bit derivatives", SLOPES16, gfx10, 232),
                (CdCl, G16, "16-bit derivatives, with a clamp", {SLOPES16 | LEVEL}, gfx10, 233),
            ] {
                for (C, O, what, extra, step) in [
                    ({}, {}, "Samples an image", {}, 0),
                    (C, {}, "Samples how an image compares with a depth", {| DEPTH}, 2),
                    ({}, O, "Samples an image at an offset", {| OFFSET}, 4),
                    (C, O, "Samples how an image compares with a depth, at an offset", {| DEPTH | OFFSET}, 6),
                ] {
                    /// {what}, taking one level of detail for each quad from given {how}.
                    #[instruction(opcode($since = $opcode + $step, gfx11 = none))]
                    pub struct ImageSample $C $Lod $O $G16 {
                        ..Sample<ImageAddress<{ XYZ | $parts $extra }>>, ..Converted,
                    }
                }
            }

            for (Lod, how, parts, early, plain, compared, offset, both) in [
                ({}, "", {}, 64, 47, 51, 53, none),
                (Cl, ", with a clamp on the level of detail", {| LEVEL}, 65, 96, 98, none, none),
                (L, ", at a given level of detail", {| LEVEL}, 68, 48, 99, none, none),
                (B, ", with a bias on the level of detail", {| BIAS}, 69, 49, 100, none, none),
                (BCl, ", with a bias and a clamp on the level of detail", {| BIAS | LEVEL}, 70, 97, 101, none, none),
                (Lz, ", at level zero", {}, 71, 50, 52, 54, 55),
            ] {
                for (C, O, what, extra, step, late) in [
                    ({}, {}, "", {}, 0, $plain),
                    (C, {}, ", compared with a depth", {| DEPTH}, 8, $compared),
                    ({}, O, ", at an offset", {| OFFSET}, 16, $offset),
                    (C, O, ", compared with a depth at an offset", {| DEPTH | OFFSET}, 24, $both),
                ] {
                    /// Reads one channel of the four texels that sampling would blend{what}{how}.
                    #[instruction(opcode(gfx6 = $early + $step, gfx11 = $late))]
                    pub struct ImageGather4 $C $Lod $O { ..Sample<ImageAddress<{ XYZ $parts $extra }>>, ..Gather }
                }
            }

            /// Reads one channel of four texels in a row.
            #[instruction(opcode(gfx9 = 66, gfx10 = 97, gfx11 = 144))]
            pub struct ImageGather4h { ..Sample<ImageAddress<XYZ>>, ..Gather }
            /// The level of detail that sampling would use, clamped and not.
            #[instruction(opcode(gfx6 = 96, gfx11 = 56))]
            pub struct ImageGetLod { ..Sample<ImageAddress<XYZ>> }
        }
    }
}
