//! Images: loads, stores, atomics, sampling and ray tracing.

use crate::operands::address::*;
use crate::prelude::*;

declare! {
    shape Modifiers {
        #[modifiers] pub dmask: Channels, pub dim: Dim, pub unorm: Unorm, pub cache: Cache, pub r128: R128, pub a16: A16,
        pub tfe: Tfe, pub lwe: Lwe,
    }
    shape Access<Address> { pub vdata: ImageData, pub vaddr: Address, pub srsrc: Descriptor<[u32; 8]>, ..Modifiers }
    shape Load<Address> { ..Access<Address>, #[def] pub vdata: ImageData }
    shape Sample<Address> {
        #[def] pub vdata: ImageData, pub vaddr: Address, pub srsrc: Descriptor<[u32; 8]>, pub ssamp: Descriptor<[u32; 4]>,
        ..Modifiers
    }
    shape Gather { #[def] pub vdata: GatheredData, #[modifiers] pub dmask: OneChannel, pub d16: D16 }

    group(encoding = "MIMG") {
        for (Mip, level, parts, load, store) in [({}, "", XYZ, 0, 6), (Mip, " of a mip level", {XYZ | LEVEL}, 1, 7)] {
            /// Loads a texel{level}, and converts it from the image's format.
            #[instruction(opcode = $load)]
            pub struct ImageLoad $Mip { ..Load<ImageAddress<{ $parts }>>, pub d16: D16 }
            /// Loads the bits of a texel{level}, and zero-extends them.
            #[instruction(opcode = 2 + 2 * $load)]
            pub struct ImageLoad $Mip Pck { ..Load<ImageAddress<{ $parts }>> }
            /// Loads the bits of a texel{level}, and sign-extends them.
            #[instruction(opcode = 3 + 2 * $load)]
            pub struct ImageLoad $Mip PckSgn { ..Load<ImageAddress<{ $parts }>> }
            /// Converts a texel{level} to the image's format, and stores it.
            #[instruction(opcode = $store)]
            pub struct ImageStore $Mip { ..Access<ImageAddress<{ $parts }>>, pub d16: D16 }
            /// Stores the bits of a texel{level}.
            #[instruction(opcode = $store + 2)]
            pub struct ImageStore $Mip Pck { ..Access<ImageAddress<{ $parts }>> }
        }

        for (Op, formula, Words, opcode) in [
            (Swap, "vdata", AtomicWords, 10),
            (Cmpswap, "if old == vdata.1 { vdata.0 } else { old }", SwapWords, 11),
            (Add, "old + vdata", AtomicWords, 12),
            (Sub, "old - vdata", AtomicWords, 13),
            (Smin, "signed_min(old, vdata)", AtomicWords, 14),
            (Umin, "unsigned_min(old, vdata)", AtomicWords, 15),
            (Smax, "signed_max(old, vdata)", AtomicWords, 16),
            (Umax, "unsigned_max(old, vdata)", AtomicWords, 17),
            (And, "old & vdata", AtomicWords, 18),
            (Or, "old | vdata", AtomicWords, 19),
            (Xor, "old ^ vdata", AtomicWords, 20),
            (Inc, "if old >= vdata { 0 } else { old + 1 }", AtomicWords, 21),
            (Dec, "if old == 0 || old > vdata { vdata } else { old - 1 }", AtomicWords, 22),
        ] {
            /// Atomically sets a texel to `{formula}`. With `glc`, `vdata` receives `old`.
            #[instruction(opcode = $opcode)]
            pub struct ImageAtomic $Op { ..Access<ImageAddress<XYZ>>, #[modifiers] pub dmask: $Words }
        }

        /// The width, height, depth and number of levels of a mip level.
        #[instruction(opcode = 23)]
        pub struct ImageGetResinfo { ..Load<ImageAddress<LEVEL>> }
        /// Loads one channel of four samples of a multisampled texel.
        #[instruction(opcode = 24)]
        pub struct ImageMsaaLoad { ..Load<ImageAddress<XYZ>>, ..Gather, pub dim: MultisampledDim }

        for (Bvh, pointer, parts, opcode) in [(Bvh, 32, RAY, 25), (Bvh64, 64, RAY64, 26)] {
            /// Tests a ray against a node of a bounding volume hierarchy, which a {pointer}-bit pointer gives.
            #[instruction(opcode = $opcode, fixed(dmask = 0xf, unorm = 1, r128 = 1))]
            pub struct Image $Bvh IntersectRay {
                #[def] pub vdata: Vgpr<[u32; 4]>, pub vaddr: ImageAddress<$parts>, pub srsrc: Descriptor<[u32; 4]>,
                #[modifiers] pub a16: A16,
            }
        }
    }

    group(encoding = "MIMG_SAMPLED") {
        // Each way to choose the level of detail exists plain, with a depth comparison, with an offset, and with both.
        for (Lod, G16, how, parts, plain, compared, offset, both) in [
            ({}, {}, "from the neighbouring lanes", {}, 27, 32, 37, 42),
            (D, {}, "from given derivatives", {| SLOPES}, 28, 33, 38, 43),
            (L, {}, "as given", {| LEVEL}, 29, 34, 39, 44),
            (B, {}, "from the neighbouring lanes and a bias", {| BIAS}, 30, 35, 40, 45),
            (Lz, {}, "at zero", {}, 31, 36, 41, 46),
            (D, G16, "from given 16-bit derivatives", {| SLOPES16}, 57, 58, 59, 60),
            (Cl, {}, "from the neighbouring lanes, with a clamp", {| LEVEL}, 64, 67, 70, 73),
            (DCl, {}, "from given derivatives, with a clamp", {| SLOPES | LEVEL}, 65, 68, 71, 74),
            (BCl, {}, "from the neighbouring lanes and a bias, with a clamp", {| BIAS | LEVEL}, 66, 69, 72, 75),
            (DCl, G16, "from given 16-bit derivatives, with a clamp", {| SLOPES16 | LEVEL}, 95, 84, 85, 86),
        ] {
            for (C, O, what, extra, opcode) in [
                ({}, {}, "Samples an image", {}, $plain),
                (C, {}, "Samples how an image compares with a depth", {| DEPTH}, $compared),
                ({}, O, "Samples an image at an offset", {| OFFSET}, $offset),
                (C, O, "Samples how an image compares with a depth, at an offset", {| DEPTH | OFFSET}, $both),
            ] {
                /// {what}, taking the level of detail {how}.
                #[instruction(opcode = $opcode)]
                pub struct ImageSample $C $Lod $O $G16 { ..Sample<ImageAddress<{ XYZ $parts $extra }>>, pub d16: D16 }
            }
        }

        for (Variant, how, parts, opcode) in [
            ({}, "", {}, 47),
            (L, ", at a given level of detail", {| LEVEL}, 48),
            (B, ", with a bias on the level of detail", {| BIAS}, 49),
            (Lz, ", at level zero", {}, 50),
            (Cl, ", with a clamp on the level of detail", {| LEVEL}, 96),
            (BCl, ", with a bias and a clamp on the level of detail", {| BIAS | LEVEL}, 97),
            (O, ", at an offset", {| OFFSET}, 53),
            (LzO, ", at an offset at level zero", {| OFFSET}, 54),
            (C, ", compared with a depth", {| DEPTH}, 51),
            (CL, ", compared with a depth at a given level of detail", {| DEPTH | LEVEL}, 99),
            (CB, ", compared with a depth, with a bias on the level of detail", {| DEPTH | BIAS}, 100),
            (CLz, ", compared with a depth at level zero", {| DEPTH}, 52),
            (CCl, ", compared with a depth, with a clamp on the level of detail", {| DEPTH | LEVEL}, 98),
            (CBCl, ", compared with a depth, with a bias and a clamp on the level of detail", {| DEPTH | BIAS | LEVEL}, 101),
            (CLzO, ", compared with a depth at an offset at level zero", {| DEPTH | OFFSET}, 55),
            (h, ", in a row instead of a square", {}, 144),
        ] {
            /// Reads one channel of the four texels that sampling would blend{how}.
            #[instruction(opcode = $opcode)]
            pub struct ImageGather4 $Variant { ..Sample<ImageAddress<{ XYZ $parts }>>, ..Gather }
        }

        /// The level of detail that sampling would use, clamped and not.
        #[instruction(opcode = 56)]
        pub struct ImageGetLod { ..Sample<ImageAddress<XYZ>> }
    }
}
