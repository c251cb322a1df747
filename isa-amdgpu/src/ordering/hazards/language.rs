//! The terms in which the table of hazards is written.

use opsmith_amdgpu_defs::counters::{Counter, Counts};
use opsmith_amdgpu_defs::operands::{self, Dependencies};
use opsmith_core::{Classes, Condition, Predicate, Target};

use crate::ordering::cure::Cure;
use crate::ordering::routine::Step;
use crate::ordering::touch::{File, Kinds, Role};
use crate::ordering::traits::{self, Traits};

/// Some instructions, and perhaps what they do with registers.
#[derive(Clone, Copy)]
pub(super) struct Act {
    any: u128,
    all: u128,
    none: u128,
    /// If there are any, it must touch a register in one of these ways.
    pub kinds: Kinds,
}

pub(super) const fn class(classes: Classes) -> Act {
    having(Traits::of(classes))
}

pub(super) const fn having(traits: Traits) -> Act {
    Act { any: traits.0, all: 0, none: 0, kinds: Kinds(0) }
}

pub(super) const ANY: Act = having(traits::ANY);
pub(super) const READS: &[Role] = &[Role::Source, Role::Mask, Role::Sum, Role::Lane, Role::Data];

impl Act {
    /// The next three take only the bare classes and traits of `other`.
    pub const fn or(self, other: Self) -> Self {
        Self { any: self.any | other.any, ..self }
    }

    pub const fn and(self, other: Self) -> Self {
        Self { all: self.all | other.any, ..self }
    }

    pub const fn except(self, other: Self) -> Self {
        Self { none: self.none | other.any, ..self }
    }

    /// Those that touch one of `files` in one of `roles`, or in a way that was stated before.
    pub const fn using(self, roles: &[Role], files: &[File]) -> Self {
        Self { kinds: Kinds(self.kinds.0 | Kinds::of(roles, files).0), ..self }
    }

    /// Those that name one of `files` as a source.
    pub const fn reading(self, files: &[File]) -> Self {
        self.using(READS, files)
    }

    /// Those that read one of `files` without naming it.
    pub const fn implying(self, files: &[File]) -> Self {
        self.using(&[Role::Implied], files)
    }

    pub const fn writing(self, files: &[File]) -> Self {
        self.using(&[Role::Result, Role::ImpliedResult], files)
    }

    pub const fn touching(self, files: &[File]) -> Self {
        self.reading(files).writing(files)
    }

    pub fn matches(&self, traits: Traits, kinds: Kinds) -> bool {
        let is_one = traits.0 & self.any != 0 && traits.0 & self.all == self.all && traits.0 & self.none == 0;
        is_one && (self.kinds == Kinds(0) || self.kinds.intersects(kinds))
    }
}

/// So many of these instructions in between make a hazard harmless. An `s_nop` counts for all its wait states.
#[derive(Clone, Copy)]
pub(super) struct Gap(pub u8, pub Act);

pub(super) const fn states(count: u8) -> Gap {
    Gap(count, ANY)
}

pub(super) const fn one(act: Act) -> Gap {
    Gap(1, act)
}

/// The most gaps that a link can have.
pub(super) const GAPS: usize = 3;

/// An instruction on the way to a hazard, and the gaps after it, of which any one ends the danger. A later link without
/// gaps goes on with those of the link before.
pub(super) struct Link(pub Act, pub &'static [Gap]);

/// What must have happened to a scalar register, at any time before, for a write to it to be dangerous.
pub(super) struct Priming {
    pub by: Act,
    /// Whether it concerns aligned pairs for good, and not single registers until they are written.
    pub is_lasting: bool,
}

/// The two instructions of a hazard, for a distance that depends on them.
pub(super) struct Meeting<'a> {
    pub producer: &'a Step,
    pub consumer: &'a Step,
    /// Why the consumer touches the register.
    pub role: Role,
    /// Whether both name exactly the same registers.
    pub is_exact: bool,
    pub target: &'a Target,
}

/// Who must touch the producer's register.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sharing {
    Nothing,
    /// The consumer, which must also touch the VGPR of any later link that writes one.
    Consumer,
    /// The second link.
    Link,
}

/// A way by which an instruction can come too soon after another.
pub struct Hazard {
    /// A short name, for tools.
    pub name: &'static str,
    /// What goes wrong.
    pub why: &'static str,
    /// Where this is published.
    pub source: &'static str,
    pub(super) on: &'static Predicate,
    /// Whether it needs memory accesses to be replayed after page faults.
    pub(super) needs_replay: bool,
    pub(super) priming: Option<&'static Priming>,
    /// The producer, and any instructions that must come between it and the consumer.
    pub(super) links: &'static [Link],
    pub(super) consumer: Act,
    pub(super) sharing: Sharing,
    /// Whether the danger ends for each register that is written again.
    pub(super) is_transient: bool,
    /// Whether its consumer is too rare to be feared in code that is called or returned to.
    pub(super) is_local: bool,
    /// How much of the first gap is needed, if not all.
    pub(super) distance: Option<fn(&Meeting<'_>) -> u8>,
    /// Nops are as many as the first gap lacks, and a vector move takes the consumer's register.
    pub(super) cure: Cure,
    /// Whether it is only cured, and never reported, because LLVM 22 leaves it in its code.
    pub is_precaution: bool,
}

impl Hazard {
    /// Whether `target` has it.
    pub fn applies_to(&self, target: &Target) -> bool {
        self.on.holds(target) && !(self.needs_replay && target.setting("xnack") == Some(false))
    }

    /// Whether it is cured before a jump to code that may use any register.
    pub(super) fn outlasts_jumps(&self) -> bool {
        self.sharing == Sharing::Consumer && !self.is_local
    }

    /// A row whose consumer touches the producer's register, and whose cure is `s_nop`.
    pub(super) const fn new<On: Condition>(name: &'static str, links: &'static [Link], consumer: Act) -> Self {
        Self {
            name,
            why: "",
            source: "",
            on: On::PREDICATE,
            needs_replay: false,
            priming: None,
            links,
            consumer,
            sharing: Sharing::Consumer,
            is_transient: false,
            is_local: false,
            distance: None,
            cure: Cure::Nops(0),
            is_precaution: false,
        }
    }

    pub(super) const fn because(self, why: &'static str, source: &'static str) -> Self {
        Self { why, source, ..self }
    }

    pub(super) const fn whatever_the_registers(self) -> Self {
        Self { sharing: Sharing::Nothing, ..self }
    }

    pub(super) const fn shared_with_link(self) -> Self {
        Self { sharing: Sharing::Link, ..self }
    }

    pub(super) const fn until_overwritten(self) -> Self {
        Self { is_transient: true, ..self }
    }

    pub(super) const fn local(self) -> Self {
        Self { is_local: true, ..self }
    }

    pub(super) const fn with_replay(self) -> Self {
        Self { needs_replay: true, ..self }
    }

    pub(super) const fn primed(self, priming: &'static Priming) -> Self {
        Self { priming: Some(priming), ..self }
    }

    pub(super) const fn needing(self, distance: fn(&Meeting<'_>) -> u8) -> Self {
        Self { distance: Some(distance), ..self }
    }

    pub(super) const fn cured_by(self, cure: Cure) -> Self {
        Self { cure, ..self }
    }

    pub(super) const fn precaution(self) -> Self {
        Self { is_precaution: true, ..self }
    }
}

pub(super) const V_NOPS: Cure = Cure::VectorNops(0);

/// A wait until a counter of the ALUs is zero.
pub(super) const fn alu_wait(counter: operands::Counter) -> Cure {
    Cure::WaitAlu(Dependencies::NOTHING.until(counter, 0))
}

/// The same for memory.
pub(super) const fn memory_wait(counter: Counter) -> Cure {
    Cure::Wait(Counts::NONE.until(counter, 0))
}
