//! The rows of the table that one target has, and what each instruction is to them.

use opsmith_core::Target;
use rustc_hash::FxHashMap;

use super::language::{Act, GAPS, Gap, Hazard, Link, Priming};
use super::table::HAZARDS;
use crate::ordering::Purpose;
use crate::ordering::routine::Step;
use crate::ordering::touch::Kinds;
use crate::ordering::traits::Traits;

/// One link of a hazard.
pub(super) struct Stage {
    pub(super) hazard: &'static Hazard,
    pub(super) act: Act,
    pub(super) gaps: &'static [Gap],
    /// Whether the gaps are those of the stage before, and go on from there.
    pub(super) inherits: bool,
    /// The next link's act, or the consumer.
    pub(super) next: Act,
}

/// What an instruction is to each stage, as sets of their numbers.
#[derive(Clone, Copy, Default)]
pub(in crate::ordering) struct Reaction {
    /// It is the producer.
    pub(super) starts: u64,
    /// It is the next link, or the consumer.
    pub(super) meets: u64,
    /// It counts for a gap.
    pub(super) fills: [u64; GAPS],
    pub(super) primes: bool,
}

/// The hazards of one target.
pub(in crate::ordering) struct Rules {
    pub(super) stages: Vec<Stage>,
    first: u64,
    pub(super) last: u64,
    /// All primed rows of a processor have the same.
    pub(super) priming: Option<&'static Priming>,
    reactions: Vec<Reaction>,
    known: FxHashMap<(Traits, Kinds), u32>,
    /// The first stages of the hazards that the routine at hand has a consumer for.
    pub(super) wanted: u64,
}

impl Rules {
    pub fn new(target: &Target, purpose: Purpose) -> Self {
        let (stages, reactions, known) = Default::default();
        let mut rules = Self { stages, first: 0, last: 0, priming: None, reactions, known, wanted: 0 };
        let is_meant =
            |hazard: &&Hazard| hazard.applies_to(target) && (purpose == Purpose::Mend || !hazard.is_precaution);
        for hazard in HAZARDS.iter().filter(is_meant) {
            rules.first |= 1 << rules.stages.len();
            let mut gaps: &[Gap] = &[];
            for (place, &Link(act, own)) in hazard.links.iter().enumerate() {
                gaps = if own.is_empty() { gaps } else { own };
                let next = hazard.links.get(place + 1).map_or(hazard.consumer, |link| link.0);
                rules.stages.push(Stage { hazard, act, gaps, inherits: own.is_empty(), next });
            }
            rules.last |= 1 << (rules.stages.len() - 1);
            rules.priming = rules.priming.or(hazard.priming);
        }
        rules
    }

    /// The number of a step's reaction.
    #[inline]
    pub fn classify(&mut self, step: &Step) -> u32 {
        *self.known.entry((step.traits, step.kinds)).or_insert_with(|| {
            let matches = |act: &Act| act.matches(step.traits, step.kinds);
            let set = |is_member: &dyn Fn(&Stage) -> bool| {
                self.stages.iter().rev().fold(0, |set, stage| set << 1 | u64::from(is_member(stage)))
            };
            self.reactions.push(Reaction {
                starts: set(&|stage| matches(&stage.act)) & self.first,
                meets: set(&|stage| matches(&stage.next)),
                fills: std::array::from_fn(|gap| set(&|stage| stage.gaps.get(gap).is_some_and(|gap| matches(&gap.1)))),
                primes: self.priming.is_some_and(|priming| matches(&priming.by)),
            });
            self.reactions.len() as u32 - 1
        })
    }

    #[inline]
    pub fn reaction(&self, number: u32) -> &Reaction {
        &self.reactions[number as usize]
    }

    /// Leaves out the hazards that none of these reactions completes. Code that is not seen may use any register.
    pub fn narrow_to(&mut self, reactions: &[u32], has_unseen_users: bool) {
        let met = reactions.iter().fold(0, |met, &number| met | self.reaction(number).meets);
        let is_wanted = |&first: &usize| {
            let hazard = self.stages[first].hazard;
            (has_unseen_users && hazard.outlasts_jumps()) || met >> (first + hazard.links.len() - 1) & 1 == 1
        };
        self.wanted = members(self.first).filter(is_wanted).fold(0, |set, first| set | 1 << first);
    }
}

pub(super) fn members(set: u64) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}
