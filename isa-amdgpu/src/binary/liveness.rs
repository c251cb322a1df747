//! Which registers hold something that is still needed.

use std::collections::BTreeSet;

use opsmith_amdgpu_defs::codes::banks::{AGPR, EXEC, SGPR, VGPR};
use opsmith_amdgpu_defs::{classes, purposes};

use super::{Block, Function, Located, RegisterSet};

/// The live registers of a [`Function`]. Code that is put before an instruction may write any other, as long as it
/// leaves EXEC alone.
///
/// It leans to the safe side. All is live where a block leaves the function, and all VGPRs and SGPRs are in a function
/// that indexes registers. A write under one EXEC does not end a value that lanes outside it may need.
#[derive(Clone, Debug)]
pub struct Liveness(Vec<RegisterSet>);

/// What is needed later.
#[derive(Clone, Copy, Default, PartialEq)]
struct Needed {
    /// Of the scalars, and of the lanes that are active here.
    active: RegisterSet,
    /// Of the other lanes.
    inactive: RegisterSet,
}

impl Needed {
    fn or(self, other: Self) -> Self {
        Self { active: self.active | other.active, inactive: self.inactive | other.inactive }
    }

    /// What is needed before an instruction, if this is after it.
    fn before(mut self, at: &Located, vectors: RegisterSet) -> Self {
        if at.defs.has_any(EXEC) {
            self = self.or(Self { active: self.inactive, inactive: self.active & vectors });
        }
        // An instruction that moves values between lanes may read inactive ones.
        let view = at.inst.view();
        let is_across = view.desc.facts.classes.intersects(classes::ONE_LANE | classes::PERMUTES | classes::MATRIX)
            || view.gives(purposes::OTHER_LANE);
        let across = if is_across { at.uses & vectors } else { RegisterSet::default() };
        Self { active: (self.active - at.defs) | at.uses, inactive: self.inactive | across }
    }
}

impl Liveness {
    /// The registers that are live just before the instruction with this index.
    pub fn before(&self, instruction: usize) -> RegisterSet {
        self.0[instruction]
    }
}

impl Function {
    /// Works out the live registers.
    pub fn liveness(&self) -> Liveness {
        let (all, whole) = (RegisterSet::all(&self.target), |bank| RegisterSet::span(bank, 0, u32::MAX));
        let vectors = all & (whole(VGPR) | whole(AGPR));
        let mut entering = vec![Needed::default(); self.blocks.len()];
        let mut live = vec![RegisterSet::default(); self.instructions.len()];
        let mut work = BTreeSet::from_iter(0..self.blocks.len());
        while let Some(index) = work.pop_last() {
            let Block { instructions, successors, predecessors, leaves } = &self.blocks[index];
            let outside = if *leaves { Needed { active: all, inactive: vectors } } else { Needed::default() };
            let mut needed = successors.iter().map(|&next| entering[next]).fold(outside, Needed::or);
            for at in instructions.clone().rev() {
                needed = needed.before(&self.instructions[at], vectors);
                live[at] = needed.active;
            }
            if std::mem::replace(&mut entering[index], needed) != needed {
                work.extend(predecessors);
            }
        }
        // The hardware fills no more than three VGPRs, and the others hold nothing until they are written.
        if self.descriptor.is_some() && !self.blocks.iter().any(|block| block.leaves) {
            self.drop_unwritten(&mut live, all - (vectors - RegisterSet::span(VGPR, 0, 3)));
        }
        let indexes =
            |at: &Located| at.inst.desc().facts.classes.intersects(classes::INDEXED | classes::SWITCHES_VGPRS);
        let always =
            if self.instructions.iter().any(indexes) { vectors | all & whole(SGPR) } else { RegisterSet::default() };
        Liveness(live.into_iter().map(|set| set | always | RegisterSet::span(EXEC, 0, 2)).collect())
    }

    /// Takes out the registers that no path has written yet.
    fn drop_unwritten(&self, live: &mut [RegisterSet], initial: RegisterSet) {
        let mut leaving = vec![RegisterSet::default(); self.blocks.len()];
        let mut written = vec![RegisterSet::default(); live.len()];
        let mut work = BTreeSet::from_iter(0..self.blocks.len());
        while let Some(index) = work.pop_first() {
            let Block { instructions, successors, predecessors, .. } = &self.blocks[index];
            let mut set = predecessors.iter().fold(initial, |set, &before| set | leaving[before]);
            for at in instructions.clone() {
                (written[at], set) = (set, set | self.instructions[at].defs);
            }
            if std::mem::replace(&mut leaving[index], set) != set {
                work.extend(successors);
            }
        }
        live.iter_mut().zip(written).for_each(|(live, written)| *live = *live & written);
    }
}
