//! The instructions that are put in.

use opsmith_amdgpu_defs::counters::Counts;
use opsmith_amdgpu_defs::instructions::{SMovB32, SMovB64, SNop, SWaitcntDepctr, VCmpEqU32, VMovB32, VNop};
use opsmith_amdgpu_defs::operands::{Dependencies, S, v};
use opsmith_amdgpu_defs::{classes, features};
use opsmith_core::{Inst, Target};

use super::routine::Step;
use super::traits::{self, Traits};

/// The most wait states that one `s_nop` gives on every processor.
const LONGEST_NOP: u8 = 8;

/// What goes before an instruction. Where several are needed they come in this order, since each one that is put in
/// adds to the distances that the later ones make up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cure {
    /// A wait for memory.
    Wait(Counts),
    /// A wait for the ALUs.
    WaitAlu(Dependencies),
    /// A copy of VCC to itself.
    RewriteVcc,
    /// A scalar instruction without effect.
    ScalarMove,
    /// A copy of this VGPR to itself.
    VectorMove(u16),
    /// So many `v_nop`.
    VectorNops(u8),
    /// So many wait states of `s_nop`.
    Nops(u8),
}

impl Cure {
    pub fn rank(self) -> u8 {
        match self {
            Self::Wait(_) => 0,
            Self::WaitAlu(_) => 1,
            Self::RewriteVcc => 2,
            Self::ScalarMove => 3,
            Self::VectorMove(_) => 4,
            Self::VectorNops(_) => 5,
            Self::Nops(_) => 6,
        }
    }

    /// One that does the work of both, if they are of one kind. Otherwise the one that comes first.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Wait(first), Self::Wait(second)) => Self::Wait(first.and(second)),
            (Self::WaitAlu(first), Self::WaitAlu(second)) => Self::WaitAlu(Dependencies(first.0 & second.0)),
            (Self::VectorNops(first), Self::VectorNops(second)) => Self::VectorNops(first.max(second)),
            (Self::Nops(first), Self::Nops(second)) => Self::Nops(first.max(second)),
            _ => std::cmp::min_by_key(self, other, |cure| cure.rank()),
        }
    }

    /// What it is to the hazards around it.
    pub fn step(self) -> Step {
        let of = Traits::of;
        match self {
            Self::Wait(counts) => Step::bare(of(classes::CONTROL | classes::WAITS) | Traits::awaiting(counts), 1),
            Self::WaitAlu(dependencies) => Step::bare(of(classes::CONTROL) | Traits::awaiting_alu(dependencies), 1),
            Self::RewriteVcc => Step::bare(of(classes::SALU) | traits::WRITES_ALL_OF_VCC, 1),
            Self::ScalarMove => Step::bare(of(classes::SALU), 1),
            Self::VectorMove(_) => Step::bare(of(classes::VALU), 1),
            Self::VectorNops(count) => Step::bare(of(classes::VALU | classes::NOP), count),
            Self::Nops(states) => Step::bare(of(classes::CONTROL | classes::NOP), states),
        }
    }

    /// Its instructions as assembly.
    pub fn texts(self, target: &Target) -> Vec<String> {
        self.instructions(target).iter().map(|inst| inst.to_text(target).to_string()).collect()
    }

    /// Its instructions, with their forms chosen.
    pub fn instructions(self, target: &Target) -> Vec<Inst> {
        let mut instructions = match self {
            Self::Wait(counts) => counts.instructions(target),
            // Where that counter is lacking, its bit is clear.
            Self::WaitAlu(dependencies) if !target.has::<features::gfx10_3_insts>() => {
                vec![SWaitcntDepctr::new(dependencies.until(Dependencies::HOLD, 0)).into()]
            }
            Self::WaitAlu(dependencies) => vec![SWaitcntDepctr::new(dependencies).into()],
            Self::RewriteVcc => vec![SMovB64::new(S::VCC, S::VCC).into()],
            Self::ScalarMove => vec![SMovB32::new(S::NULL, 0).into()],
            // There the same number may name two registers, as a source and as a result.
            Self::VectorMove(_) if target.has::<features::_1024_vgprs>() => vec![VCmpEqU32::new(S::NULL, 0, 0).into()],
            Self::VectorMove(index) => vec![VMovB32::new(v(index.into()), v(index.into())).into()],
            Self::VectorNops(count) => vec![VNop::new().into(); count.into()],
            Self::Nops(states) => {
                let rests = (1..=states).rev().step_by(LONGEST_NOP.into());
                rests.map(|rest| SNop::new(u16::from(rest.min(LONGEST_NOP) - 1)).into()).collect()
            }
        };
        for inst in &mut instructions {
            // A form that is missing here is reported when the code is encoded.
            _ = inst.choose_form(target);
        }
        instructions
    }
}
