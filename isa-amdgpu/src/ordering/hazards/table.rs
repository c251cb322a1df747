//! Every hazard: its processors, its producer, the gaps that make it harmless, its consumer, its cure and its source.
//!
//! Read a row as "on these processors: after this, unless one of these gaps lies between, that must not come".

use opsmith_amdgpu_defs::classes as c;
use opsmith_amdgpu_defs::counters::Counter;
use opsmith_amdgpu_defs::operands::Dependencies as Alu;
use opsmith_amdgpu_defs::prelude::{__opsmith, condition, features};

use super::distances::*;
use super::language::*;
use crate::ordering::cure::Cure;
use crate::ordering::touch::File::{self, Agpr, Exec, Hardware, M0, Sgpr, Vcc, Vgpr};
use crate::ordering::touch::Role::{Data, Lane, Mask, Result, Source, Sum};
use crate::ordering::traits as t;

const LLVM: &str = "LLVM, GCNHazardRecognizer.cpp";
const LLVM_WAITS: &str = "LLVM, the code that llc 22 writes";
const LLVM_SGPRS: &str = "LLVM, AMDGPUWaitSGPRHazards.cpp";
const MESA: &str = "Mesa, src/amd/compiler/README-ISA.md";

const VECTORS: &[File] = &[Vgpr, Agpr];
const SCALARS: &[File] = &[Sgpr, Vcc, Exec, M0];
const GENERAL: &[File] = &[Sgpr, Vcc];

const SALU: Act = class(c::SALU);
const SEQUENCER: Act = SALU.or(class(c::CONTROL));
const VALU: Act = class(c::VALU);
const TRANS: Act = class(c::TRANS);
const DOT: Act = class(c::DOT);
const MATRIX: Act = class(c::MATRIX);
const SYSTOLIC: Act = having(t::SYSTOLIC);
const PLAIN_VALU: Act = VALU.except(MATRIX);
const ACCUMULATOR_MOVE: Act = PLAIN_VALU.and(having(t::ACCUMULATORS));
const LANE_ACCESS: Act = class(c::ONE_LANE).or(class(c::FIRST_LANE));
const PERMUTE: Act = class(c::PERMUTES);
const HWREG: Act = class(c::HARDWARE);
const BRANCH: Act = having(t::BRANCH);
const NOP: Act = class(c::NOP);
const SMEM: Act = class(c::SMEM);
const VMEM: Act = class(c::VMEM);
const LDS: Act = class(c::LDS);
const EXPORT: Act = class(c::EXPORT);
const LANE_MEMORY: Act = VMEM.or(LDS);
const RETURNS: Act = having(t::RETURNS);
const STORES: Act = having(t::STORES);
const WIDE_STORE: Act = VMEM.and(having(t::WIDE_DATA)).except(class(c::IMAGE)).using(&[Data], VECTORS);
const SCALAR_OFFSET: Act = having(t::SCALAR_OFFSET);
const SEGMENT: Act = VMEM.except(class(c::FLAT));
const VCC_BRANCH: Act = BRANCH.implying(&[Vcc]);
const NO_SCALARS: Act = having(t::AWAITS_SCALARS);
const NO_STORES: Act = having(t::AWAITS_STORES);
const NO_READS: Act = having(t::AWAITS_VM_VSRC).or(having(t::AWAITS_ALL));
/// These start only when the vector ALU has written all its VGPRs.
const VGPRS_SETTLED: Act = LANE_MEMORY.or(EXPORT).or(having(t::AWAITS_VA_VDST));
/// These start only when both ALUs have written all their SGPRs.
const SGPRS_SETTLED: Act = SMEM.or(class(c::BUFFER)).or(class(c::IMAGE));
const SA_SDST: Act = having(t::AWAITS_SA_SDST);
const VA_SDST: Act = having(t::AWAITS_VA_SDST);
const VA_VCC: Act = having(t::AWAITS_VA_VCC);

const ONCE_A_MASK: &Priming = &Priming { by: VALU.using(&[Mask], GENERAL).implying(&[Vcc]), is_lasting: false };
const ONCE_READ: &Priming = &Priming { by: VALU.reading(GENERAL).implying(&[Vcc]), is_lasting: true };

/// `row!("name", processors: producer, [gaps]; further link, [gaps] => consumer)`
macro_rules! row {
    ($name:literal, [$($on:tt)*]: $($act:expr, [$($gap:expr),*]);+ => $consumer:expr) => {
        Hazard::new::<condition!($($on)*)>($name, &[$(Link($act, &[$($gap),*])),+], $consumer)
    };
}

/// With page faults, a run of adjacent accesses of one kind is replayed as a whole, so it must not change its own sources.
/// LLVM 22 looks back over five of them.
macro_rules! replayed {
    ($name:literal, $on:tt, $KIND:ident: $($act:expr),+ => $consumer:expr) => {
        row!($name, $on: $($act, [one(ANY.except($KIND)), states(5)]);+ => $consumer)
            .with_replay()
            .because("after a page fault, adjacent accesses are replayed together", LLVM)
    };
}

const ALL_FILES: &[File] = &[Vgpr, Agpr, Sgpr, Vcc];

/// All of them.
#[rustfmt::skip]
pub static HAZARDS: &[Hazard] = &[
    // GCN and CDNA, which check few dependencies.
    row!("sgpr-to-vmem", [gfx8..gfx10]: VALU.writing(SCALARS), [states(5)] => VMEM.reading(SCALARS).implying(&[M0]))
        .because("vector memory reads scalars before the vector ALU has written them", LLVM),
    row!("sgpr-to-vmem-gcn1", [..gfx8]: VALU.writing(SCALARS), [states(5)] => VMEM.reading(SCALARS).implying(&[M0]))
        .because("vector memory reads scalars before the vector ALU has written them", LLVM).precaution(),
    row!("sgpr-to-smem", [gfx6]: VALU.writing(SCALARS), [states(4)] => SMEM.reading(SCALARS))
        .because("scalar memory reads scalars before the vector ALU has written them", LLVM),
    row!("descriptor-to-smem", [gfx6]: SALU.writing(SCALARS), [states(4)] => having(t::SCALAR_BUFFER).reading(SCALARS))
        .because("a scalar buffer load reads its operands early", LLVM),
    row!("sgpr-to-lane-select", [..gfx10]: VALU.writing(SCALARS), [states(4)] => VALU.using(&[Lane], SCALARS))
        .because("the lane is selected before the vector ALU has written the scalar", LLVM),
    row!("vcc-to-div-fmas", [..gfx10]: VALU.writing(&[Vcc]), [states(4)] => VALU.implying(&[Vcc]))
        .because("the last step of a division reads VCC early", LLVM),
    row!("vgpr-to-dpp", [gfx8..gfx10]: VALU.writing(&[Vgpr]), [states(2)] => having(t::DPP).touching(&[Vgpr]))
        .because("DPP gets no forwarded results", LLVM),
    row!("exec-to-dpp", [gfx8..gfx10]: VALU.writing(&[Exec]), [states(5)] => having(t::DPP)).whatever_the_registers()
        .because("DPP reads EXEC early", LLVM),
    row!("wide-store-data", [all(gfx7..gfx10, not(gfx940_insts))]: WIDE_STORE.except(SCALAR_OFFSET), [states(1)]
        => VALU.writing(VECTORS))
        .because("a store of more than 64 bits reads its data late", LLVM),
    row!("setreg-to-getreg", [..gfx10]: HWREG.writing(&[Hardware]), [states(2)] => HWREG.reading(&[Hardware]))
        .local().because("a hardware register is written late", LLVM),
    row!("setreg-to-setreg", [..gfx10]: HWREG.writing(&[Hardware]), [states(2)] => HWREG.writing(&[Hardware]))
        .needing(|meeting| 1 + u8::from(meeting.target.has::<features::gfx8_insts>()))
        .local().because("a hardware register is written late", LLVM),
    row!("trapsts-to-rfe", [gfx8..gfx10]: having(t::NAMES_TRAP_STATUS).writing(&[Hardware]), [states(1)]
        => class(c::RESUMES))
        .whatever_the_registers().because("TRAPSTS is written late", LLVM),
    row!("m0-to-message", [gfx8..gfx10]: SALU.writing(&[M0]), [states(1)] => class(c::MESSAGE).or(having(t::GDS)))
        .whatever_the_registers().because("messages and GDS accesses read M0 early", LLVM),
    row!("m0-to-index", [gfx9]: SALU.writing(&[M0]), [states(1)]
        => class(c::READS_M0_EARLY).or(having(t::COPIES)).or(having(t::READS_LDS_WORD)))
        .whatever_the_registers().because("an index or an LDS address is taken from M0 early", LLVM),
    row!("interpolation-to-lane-read", [gfx6]: VALU.and(class(c::READS_M0_EARLY)).writing(&[Vgpr]), [states(1)]
        => having(t::READS_LANE).reading(&[Vgpr]))
        .because("reading a lane of a fresh interpolation hangs the processor", MESA),
    row!("smem-beside-vccz", [..gfx8]: SMEM.and(RETURNS), [one(NO_SCALARS)] => VCC_BRANCH)
        .whatever_the_registers().cured_by(memory_wait(Counter::Scalar))
        .because("a scalar load corrupts VCCZ when it returns", MESA),
    row!("smem-to-vccz", [..gfx8]: SMEM.and(RETURNS), [one(NO_SCALARS)]; NO_SCALARS, [one(having(t::WRITES_ALL_OF_VCC))]
        => VCC_BRANCH)
        .whatever_the_registers().cured_by(Cure::RewriteVcc)
        .because("a scalar load corrupts VCCZ when it returns", MESA),
    row!("half-of-vcc-to-vccz", [..gfx10]: having(t::WRITES_HALF_OF_VCC), [one(having(t::WRITES_ALL_OF_VCC))]
        => VCC_BRANCH)
        .whatever_the_registers().cured_by(Cure::RewriteVcc)
        .because("a write to half of VCC leaves VCCZ as it was", LLVM_WAITS),

    replayed!("smem-replay", [all(xnack_support, ..gfx11)], SMEM: SMEM.and(RETURNS).reading(ALL_FILES)
        => SMEM.writing(ALL_FILES)),
    replayed!("smem-replay-after-own", [all(xnack_support, ..gfx11)], SMEM: SMEM.and(having(t::OVERWRITES_SOURCE))
        => SMEM)
        .whatever_the_registers(),
    replayed!("smem-replay-own", [all(xnack_support, ..gfx11)], SMEM: SMEM.and(RETURNS)
        => having(t::OVERWRITES_SOURCE).or(STORES).and(SMEM))
        .whatever_the_registers(),
    replayed!("vmem-replay", [all(xnack_support, ..gfx10)], VMEM: VMEM.and(RETURNS).reading(ALL_FILES)
        => VMEM.writing(ALL_FILES)),
    replayed!("vmem-replay-after-own", [all(xnack_support, ..gfx10)], VMEM: VMEM.and(having(t::OVERWRITES_SOURCE))
        => VMEM)
        .whatever_the_registers(),
    replayed!("vmem-replay-own", [all(xnack_support, ..gfx10)], VMEM: VMEM.and(RETURNS)
        => having(t::OVERWRITES_SOURCE).or(STORES).and(VMEM))
        .whatever_the_registers(),
    row!("vmem-replay-after-store", [all(xnack_support, ..gfx10)]:
        VMEM.and(STORES).reading(VECTORS), [one(ANY.except(VMEM)), states(5)]; VMEM.and(RETURNS), []
        => VMEM.writing(VECTORS))
        .with_replay().because("after a page fault, adjacent accesses are replayed together", LLVM),
    row!("vmem-replay-after-pair", [all(xnack_support, ..gfx10)]:
        VMEM.and(STORES).reading(VECTORS), [one(ANY.except(VMEM)), states(5)]; VMEM.writing(VECTORS), [] => VMEM)
        .shared_with_link().with_replay().because("after a page fault, adjacent accesses are replayed together", LLVM),

    // CDNA 1.
    row!("cdna1-exec-to-matrix", [all(mai_insts, not(gfx90a_insts))]: VALU.writing(&[Exec]), [states(4)]
        => VALU.writing(&[Agpr]))
        .whatever_the_registers().because("the matrix unit reads EXEC early", LLVM),
    row!("cdna1-vgpr-to-matrix", [all(mai_insts, not(gfx90a_insts))]: VALU.writing(&[Vgpr]), [states(2)]
        => VALU.and(having(t::ACCUMULATORS)).reading(&[Vgpr]))
        .because("the matrix unit gets no forwarded results", LLVM),
    row!("cdna1-product-result", [all(mai_insts, not(gfx90a_insts))]: MATRIX.writing(&[Agpr]), [states(18)]
        => VALU.reading(&[Agpr]))
        .until_overwritten().needing(cdna1_product_to_accumulator).because("a product takes several passes", LLVM),
    row!("cdna1-product-overwritten", [all(mai_insts, not(gfx90a_insts))]: MATRIX.writing(&[Agpr]), [states(15)]
        => PLAIN_VALU.writing(&[Agpr]))
        .until_overwritten().needing(cdna1_product_to_accumulator).because("a product takes several passes", LLVM),
    row!("cdna1-sum-overwritten", [all(mai_insts, not(gfx90a_insts))]: MATRIX.using(&[Sum], &[Agpr]), [states(13)]
        => PLAIN_VALU.writing(&[Agpr]))
        .needing(cdna1_sum_to_write).because("a product reads its sum in several passes", LLVM),
    row!("cdna1-agpr-write", [all(mai_insts, not(gfx90a_insts))]: PLAIN_VALU.writing(&[Agpr]), [states(3)]
        => VALU.reading(&[Agpr]))
        .needing(cdna1_write_to_read).because("an accumulation register is written late", LLVM),
    row!("cdna1-agpr-read-to-memory", [all(mai_insts, not(gfx90a_insts))]:
        ACCUMULATOR_MOVE.writing(&[Vgpr]), [states(2)] => LANE_MEMORY.reading(&[Vgpr]))
        .because("a copy from an accumulation register is written late", LLVM),
    row!("cdna1-move-hides-write", [all(mai_insts, not(gfx90a_insts))]:
        VALU.except(having(t::ACCUMULATORS)).writing(&[Vgpr]), [states(2)]; ACCUMULATOR_MOVE, []
        => LANE_MEMORY.reading(&[Vgpr]))
        .because("a move of an accumulation register hides the write from the memory instruction", LLVM),

    // CDNA 2 to 4.
    row!("exec-to-matrix", [gfx90a_insts]: PLAIN_VALU.writing(&[Exec]), [states(4)] => MATRIX)
        .whatever_the_registers().because("the matrix unit reads EXEC early", LLVM),
    row!("vgpr-to-matrix", [gfx90a_insts]: PLAIN_VALU.except(DOT).writing(VECTORS), [states(2)]
        => MATRIX.reading(VECTORS))
        .because("the matrix unit gets no forwarded results", LLVM),
    row!("product-to-sum", [gfx90a_insts]: MATRIX.writing(VECTORS), [states(18)] => MATRIX.using(&[Sum], VECTORS))
        .until_overwritten().needing(product_to_sum).because("a product takes several passes", LLVM),
    row!("product-to-factor", [gfx90a_insts]: MATRIX.writing(VECTORS), [states(20)] => MATRIX.using(&[Source], VECTORS))
        .until_overwritten().needing(product_to_alu).because("a product takes several passes", LLVM),
    row!("product-to-valu", [gfx90a_insts]: MATRIX.writing(VECTORS), [states(20)] => PLAIN_VALU.reading(VECTORS))
        .until_overwritten().needing(product_to_alu).because("a product takes several passes", LLVM),
    row!("product-to-memory", [gfx90a_insts]: MATRIX.writing(VECTORS), [states(20)] => LANE_MEMORY.reading(VECTORS))
        .until_overwritten().needing(product_to_memory).because("a product takes several passes", LLVM),
    row!("product-overwritten", [gfx90a_insts]: MATRIX.writing(VECTORS), [states(20)]
        => PLAIN_VALU.or(LANE_MEMORY).writing(VECTORS))
        .until_overwritten().needing(product_to_write).because("a product takes several passes", LLVM),
    row!("sum-overwritten", [gfx90a_insts]: SYSTOLIC.using(&[Sum], VECTORS), [states(15)]
        => PLAIN_VALU.or(LANE_MEMORY).writing(VECTORS))
        .needing(sum_to_write).because("a product reads its sum in several passes", LLVM),
    row!("dot-result", [gfx90a_insts]: DOT.writing(&[Vgpr]), [states(3)]
        => PLAIN_VALU.or(LANE_MEMORY).touching(&[Vgpr]))
        .until_overwritten().needing(dot_to_other)
        .because("a dot product is forwarded only to the sum of the same operation", LLVM),
    row!("double-product-to-fma", [gfx90a_insts]: MATRIX.and(class(c::DOUBLE)), [states(2)]
        => PLAIN_VALU.and(class(c::DOUBLE)))
        .whatever_the_registers().because("both use the multiplier for f64", LLVM),
    row!("double-product-hides-write", [all(gfx90a_insts, not(gfx940_insts))]:
        VALU.writing(VECTORS), [states(2)]; MATRIX.and(class(c::DOUBLE)), [] => LANE_MEMORY.reading(VECTORS))
        .because("a product of f64 hides the write from the memory instruction", LLVM),

    // CDNA 3 and 4, whose vector instructions run beside each other.
    row!("wide-store-data-cdna3", [gfx940_insts]: WIDE_STORE.except(SCALAR_OFFSET), [states(2)]
        => VALU.writing(VECTORS))
        .because("a store of more than 64 bits reads its data late", LLVM),
    row!("wide-store-data-with-offset", [gfx940_insts]: WIDE_STORE.and(SCALAR_OFFSET), [states(1)]
        => VALU.writing(VECTORS))
        .because("a store of more than 64 bits reads its data late", LLVM).precaution(),
    row!("trans-forwarding", [gfx940_insts]: TRANS.writing(&[Vgpr]), [states(1)] => VALU.except(TRANS).reading(&[Vgpr]))
        .because("a transcendental result is not forwarded to the other unit", LLVM),
    row!("shifted-result", [gfx940_insts]: having(t::SHIFTED_RESULT).writing(&[Vgpr]), [states(1)]
        => VALU.touching(&[Vgpr]))
        .because("a result is forwarded before it is moved to its part of the register", LLVM),
    row!("merged-result", [gfx940_insts]: having(t::MERGED_RESULT).writing(&[Vgpr]), [states(1)]
        => VALU.touching(&[Vgpr]))
        .because("a result is forwarded before it is merged with the rest of the register", LLVM).precaution(),
    row!("sgpr-to-valu", [gfx940_insts]: VALU.writing(SCALARS), [states(2)] => VALU.reading(SCALARS).implying(&[Vcc]))
        .because("scalar results of the vector ALU are not forwarded", LLVM),
    row!("vgpr-to-lane-read", [gfx940_insts]: VALU.writing(&[Vgpr]), [states(1)]
        => having(t::READS_LANE).reading(&[Vgpr]))
        .because("a read of one lane gets no forwarded results", LLVM),
    row!("exec-to-lane-access", [gfx940_insts]: VALU.writing(&[Exec]), [states(4)] => LANE_ACCESS)
        .whatever_the_registers().because("an access to one lane reads EXEC early", LLVM),
    row!("vgpr-to-permute", [gfx950_insts]: VALU.writing(&[Vgpr]), [states(2)] => PERMUTE.reading(&[Vgpr]))
        .because("a permutation gets no forwarded results", LLVM),
    row!("exec-to-permute-cdna4", [gfx950_insts]: VALU.writing(&[Exec]), [states(4)] => PERMUTE)
        .whatever_the_registers().because("a permutation reads EXEC early", LLVM),

    // RDNA 1, and one that RDNA 2 kept.
    row!("vmem-source-overwritten", [all(gfx10, not(gfx10_3_insts))]:
        LANE_MEMORY.reading(SCALARS).implying(SCALARS), [one(VALU.or(NO_READS))]
        => SALU.or(SMEM).using(&[Result], SCALARS))
        .cured_by(alu_wait(Alu::VM_VSRC)).because("vector memory reads its scalars late", MESA),
    row!("smem-source-overwritten", [all(gfx10, not(gfx10_3_insts))]:
        SMEM.reading(SCALARS), [one(SALU.except(class(c::WAITS))), one(NO_SCALARS)] => VALU.writing(SCALARS))
        .cured_by(Cure::ScalarMove).because("scalar memory reads its sources late", MESA),
    row!("exec-overwritten", [all(gfx10, not(gfx10_3_insts))]:
        ANY.except(VALU).reading(&[Exec]).implying(&[Exec]), [one(VALU.writing(SCALARS)), one(SA_SDST)]
        => VALU.writing(&[Exec]))
        .cured_by(alu_wait(Alu::SA_SDST)).because("the other units read EXEC late", MESA),
    row!("lds-branch-vmem", [all(gfx10, not(gfx10_3_insts))]:
        LDS, [one(VMEM.or(NO_STORES))]; BRANCH, [one(LANE_MEMORY.or(NO_STORES))] => SEGMENT)
        .whatever_the_registers().cured_by(memory_wait(Counter::Store))
        .because("across a branch, vector memory can overtake LDS", MESA),
    row!("vmem-branch-lds", [all(gfx10, not(gfx10_3_insts))]:
        SEGMENT, [one(LDS.or(NO_STORES))]; BRANCH, [one(LANE_MEMORY.or(NO_STORES))] => LDS)
        .whatever_the_registers().cured_by(memory_wait(Counter::Store))
        .because("across a branch, LDS can overtake vector memory", MESA),
    row!("long-image-to-buffer", [all(gfx10, not(gfx10_3_insts))]: having(t::LONG_ADDRESS), [states(1)]
        => having(t::UNEVEN_OFFSET))
        .whatever_the_registers().because("the offset is mistaken for a part of the image's address", LLVM),
    row!("float-atomic-to-denorm-mode", [gfx10]:
        VMEM.and(having(t::FLOAT_DATA)), [states(3), one(VALU.or(class(c::WAITS)))] => class(c::SETS_DENORMALS))
        .whatever_the_registers().because("an atomic reads the denormal mode late", LLVM),
    row!("exec-to-permute", [all(gfx10.., not(all(gfx10, gfx10_3_insts)))]:
        VALU.writing(&[Exec]), [one(VALU.except(NOP))] => PERMUTE)
        .whatever_the_registers().cured_by(Cure::VectorMove(0)).because("a permutation reads EXEC early", MESA),

    // RDNA 3 and later.
    row!("trans-use", [all(gfx11, not(salu_float))]:
        TRANS.writing(&[Vgpr]), [Gap(6, VALU), Gap(2, TRANS), one(VGPRS_SETTLED)] => VALU.reading(&[Vgpr]))
        .cured_by(alu_wait(Alu::VA_VDST)).because("a transcendental result is not forwarded in time", MESA),
    row!("partial-forwarding", [all(gfx11, wavefrontsize64)]:
        VALU.writing(&[Vgpr]), [Gap(3, VALU), one(VGPRS_SETTLED)]; SALU.writing(&[Exec]), [];
        VALU.writing(&[Vgpr]), [Gap(5, VALU), one(VGPRS_SETTLED)] => VALU.reading(&[Vgpr]))
        .until_overwritten().cured_by(alu_wait(Alu::VA_VDST))
        .because("results from before and after a change of EXEC are forwarded wrongly to one instruction", MESA),
    row!("mask-rewritten-by-salu", [all(gfx11, wavefrontsize64)]: SALU.writing(GENERAL), [one(SA_SDST)]
        => SALU.or(VALU).reading(GENERAL).implying(&[Vcc]))
        .primed(ONCE_A_MASK).cured_by(alu_wait(Alu::SA_SDST))
        .because("a register that was a lane mask is not interlocked", MESA),
    row!("mask-rewritten-by-valu", [all(gfx11, wavefrontsize64)]: VALU.writing(&[Sgpr]), [one(VA_SDST)]
        => VALU.reading(&[Sgpr]))
        .primed(ONCE_A_MASK).cured_by(alu_wait(Alu::VA_SDST))
        .because("a register that was a lane mask is not interlocked", LLVM),
    row!("vcc-rewritten-by-valu", [all(gfx11, wavefrontsize64)]: VALU.writing(&[Vcc]), [one(VA_VCC)]
        => VALU.reading(&[Vcc]).implying(&[Vcc]))
        .primed(ONCE_A_MASK).cured_by(alu_wait(Alu::VA_VCC))
        .because("a register that was a lane mask is not interlocked", LLVM),
    row!("valu-to-parameter-load", [all(gfx11.., graphics_insts)]:
        VALU.touching(&[Vgpr]), [Gap(15, VALU), one(VGPRS_SETTLED)] => class(c::LDS_DIRECT).writing(&[Vgpr]))
        .needing(before_parameter_load).cured_by(alu_wait(Alu::VA_VDST)).local()
        .because("a parameter load overtakes the vector ALU", MESA),
    row!("memory-to-parameter-load", [all(gfx11.., graphics_insts)]:
        LANE_MEMORY.touching(&[Vgpr]), [one(VALU.or(EXPORT).or(NO_READS))]
        => class(c::LDS_DIRECT).except(NO_READS).writing(&[Vgpr]))
        .cured_by(alu_wait(Alu::VM_VSRC)).local()
        .because("a parameter load overtakes the reads of a memory instruction", MESA),
    row!("wmma-to-factor", [gfx11..]: MATRIX.writing(&[Vgpr]), [one(VALU)] => MATRIX.using(&[Source], &[Vgpr]))
        .cured_by(V_NOPS).because("a product is forwarded only to the next one's sum", LLVM),
    row!("dealloc-vgprs", [all(gfx11.., not(gfx1250_insts))]: ANY.except(NOP), [states(1)] => having(t::DEALLOCATES))
        .whatever_the_registers().because("the message that frees the VGPRs must follow an `s_nop`", LLVM_WAITS),

    // RDNA 4.
    row!("sgpr-rewritten-by-salu", [all(gfx12, not(gfx1250_insts))]:
        SALU.writing(&[Sgpr]), [one(SGPRS_SETTLED.or(SA_SDST))] => SALU.or(VALU).reading(&[Sgpr]))
        .primed(ONCE_READ).cured_by(alu_wait(Alu::SA_SDST))
        .because("a scalar that the vector ALU has read is not interlocked", LLVM_SGPRS),
    row!("vcc-rewritten-by-salu", [all(gfx12, not(gfx1250_insts))]:
        SALU.writing(&[Vcc]), [one(SGPRS_SETTLED.or(SA_SDST)), one(VALU.writing(&[Vcc]))]
        => SEQUENCER.or(VALU).reading(&[Vcc]).implying(&[Vcc]))
        .primed(ONCE_READ).cured_by(alu_wait(Alu::SA_SDST))
        .because("a scalar that the vector ALU has read is not interlocked", LLVM_SGPRS),
    row!("sgpr-rewritten-by-valu", [all(gfx12, not(gfx1250_insts))]:
        VALU.writing(&[Sgpr]), [one(SGPRS_SETTLED.or(VA_SDST)), one(SALU.reading(&[Sgpr]))] => VALU.reading(&[Sgpr]))
        .primed(ONCE_READ).cured_by(alu_wait(Alu::VA_SDST))
        .because("a scalar that the vector ALU has read is not interlocked", LLVM_SGPRS),
    row!("vcc-rewritten-by-valu-rdna4", [all(gfx12, not(gfx1250_insts))]:
        VALU.writing(&[Vcc]), [one(SGPRS_SETTLED.or(VA_VCC)), one(SEQUENCER.touching(&[Vcc]).implying(&[Vcc]))]
        => VALU.reading(&[Vcc]).implying(&[Vcc]))
        .primed(ONCE_READ).cured_by(alu_wait(Alu::VA_VCC))
        .because("a scalar that the vector ALU has read is not interlocked", LLVM_SGPRS),

    // gfx1250, whose vector instructions run beside products and transcendental functions.
    row!("beside-trans-result", [gfx1250_insts]: TRANS.writing(ALL_FILES), [one(VALU)]
        => VALU.except(TRANS).reading(ALL_FILES))
        .cured_by(V_NOPS).because("the next vector instruction runs beside a transcendental one", LLVM),
    row!("beside-trans-source", [gfx1250_insts]: TRANS.reading(&[Vgpr]), [one(VALU)]
        => VALU.except(TRANS).writing(&[Vgpr]))
        .cured_by(V_NOPS).because("the next vector instruction runs beside a transcendental one", LLVM),
    row!("beside-wmma-factor", [gfx1250_insts]: SYSTOLIC.writing(&[Vgpr]), [Gap(9, VALU)]
        => SYSTOLIC.using(&[Source], &[Vgpr]))
        .needing(beside_product).cured_by(V_NOPS).because("the next vector instructions run beside a product", LLVM),
    row!("beside-wmma-result", [gfx1250_insts]: SYSTOLIC.writing(&[Vgpr]), [Gap(8, VALU)]
        => PLAIN_VALU.except(TRANS).touching(&[Vgpr]))
        .needing(beside_product).cured_by(V_NOPS).because("the next vector instructions run beside a product", LLVM),
    row!("beside-wmma-source", [gfx1250_insts]: SYSTOLIC.using(&[Source], &[Vgpr]), [Gap(8, VALU)]
        => PLAIN_VALU.except(TRANS).writing(&[Vgpr]))
        .needing(beside_product).cured_by(V_NOPS).because("the next vector instructions run beside a product", LLVM),
    row!("beside-wmma-any", [gfx1250_insts]: SYSTOLIC.touching(&[Vgpr]), [Gap(8, VALU)] => PLAIN_VALU.writing(&[Vgpr]))
        .needing(beside_product).cured_by(V_NOPS)
        .because("the next vector instructions run beside a product", LLVM).precaution(),
    row!("beside-wmma-trans", [gfx1250_insts]: SYSTOLIC.writing(&[Vgpr]), [Gap(8, VALU)] => TRANS.reading(&[Vgpr]))
        .needing(beside_product).cured_by(V_NOPS)
        .because("the next vector instructions run beside a product", LLVM).precaution(),
    row!("valu-to-mode", [gfx1250_insts]: VALU.except(NOP), [Gap(2, VALU)]
        => having(t::NAMES_MODE).writing(&[Hardware]))
        .whatever_the_registers().cured_by(V_NOPS)
        .because("a new mode reaches vector instructions that are under way", LLVM).precaution(),
    row!("valu-to-status", [gfx1250_insts]: VALU, [one(having(t::AWAITS_VA_VDST))]
        => having(t::NAMES_STATUS).reading(&[Hardware]))
        .whatever_the_registers().cured_by(Cure::WaitAlu(Alu(0)))
        .because("status is read before the ALUs are idle", LLVM),
    row!("scratch-base-after-salu", [gfx1250_insts]:
        SALU.and(having(t::WRITES_SCRATCH_ALIAS)), [Gap(10, SALU.or(VALU).writing(SCALARS)), one(SA_SDST)]
        => having(t::READS_SCRATCH_BASE))
        .whatever_the_registers().cured_by(alu_wait(Alu::SA_SDST))
        .because("s102 and s103 are forwarded in place of the scratch base", LLVM).precaution(),
    row!("scratch-base-after-valu", [gfx1250_insts]:
        VALU.and(having(t::WRITES_SCRATCH_ALIAS)), [Gap(10, SALU.or(VALU).writing(SCALARS)), one(VA_SDST)]
        => having(t::READS_SCRATCH_BASE))
        .whatever_the_registers().cured_by(alu_wait(Alu::VA_SDST))
        .because("s102 and s103 are forwarded in place of the scratch base", LLVM).precaution(),
    row!("before-async-arrive", [gfx1250_insts]: LANE_MEMORY, [one(NO_READS)] => LDS.and(having(t::ASYNC)))
        .whatever_the_registers().cured_by(alu_wait(Alu::VM_VSRC))
        .because("an asynchronous arrival must have the memory pipe to itself", LLVM),
    row!("after-async-arrive", [gfx1250_insts]: LDS.and(having(t::ASYNC)), [one(NO_READS)] => ANY.except(NO_READS))
        .whatever_the_registers().cured_by(alu_wait(Alu::VM_VSRC))
        .because("an asynchronous arrival must have the memory pipe to itself", LLVM),
];
