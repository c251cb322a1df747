//! What the analysis finds.

use opsmith_amdgpu_defs::counters::Queue;

use super::cure::Cure;
use super::hazards::Hazard;
use super::touch::{Role, Span};

/// The step that something comes from, and the branches that were taken since.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    pub step: u32,
    /// One more than a place among the analysis's trails, or 0.
    pub(super) trail: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Reason {
    /// An operation in this queue may be outstanding.
    Outstanding(Queue),
    /// A caller's may be.
    Entry,
    Hazard(&'static Hazard),
}

/// Something that must go before a step, with the most pressing of its reasons.
#[derive(Clone, Copy)]
pub(crate) struct Need {
    pub step: u32,
    pub cure: Cure,
    pub reason: Reason,
    pub origin: Origin,
    pub span: Span,
    /// What the step does with the registers, unless it is other code that may use them.
    pub role: Option<Role>,
}

impl Need {
    /// One need for both, which keeps the reason of the one that asks for more.
    pub(super) fn and(self, other: Self) -> Self {
        let cure = self.cure.and(other.cure);
        Self { cure, ..if cure == other.cure && cure != self.cure { other } else { self } }
    }
}
