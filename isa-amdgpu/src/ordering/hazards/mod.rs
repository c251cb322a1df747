//! Pairs of instructions that the hardware does not keep apart by itself. This follows the rows of the table along the code.

mod distances;
mod language;
mod rules;
mod table;

pub use self::language::Hazard;
use self::language::{GAPS, Gap, Meeting, Sharing};
pub(super) use self::rules::Rules;
use self::rules::{Reaction, Stage, members};
pub use self::table::HAZARDS;
use super::cure::Cure;
use super::need::Origin;
use super::routine::{Routine, Step};
use super::touch::{File, Role, Span, Touch};

/// A hazard that has come as far as one of its stages.
#[derive(Clone, Copy)]
struct Danger {
    stage: u8,
    /// What each gap still lacks.
    lacking: [u8; GAPS],
    span: Span,
    /// The VGPRs that a later link has written.
    second: Span,
    origin: Origin,
}

/// A consumer that comes too soon.
pub(super) struct Violation {
    pub hazard: &'static Hazard,
    pub origin: Origin,
    pub span: Span,
    pub role: Option<Role>,
    pub cure: Cure,
}

/// The dangers at a place in the code.
#[derive(Clone, Default)]
pub(super) struct Dangers {
    list: Vec<Danger>,
    /// A bit for each scalar register that is primed.
    primed: u128,
}

impl Dangers {
    /// Forgets them. After unknown code, any register may be primed.
    pub fn clear(&mut self, is_all_primed: bool) {
        self.list.clear();
        self.primed = if is_all_primed { u128::MAX } else { 0 };
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.list.clone_from(&other.list);
        self.primed = other.primed;
    }

    /// Whether an instruction with this reaction may be the consumer of one.
    #[inline]
    pub fn concern(&self, reaction: &Reaction, rules: &Rules) -> bool {
        let meets = reaction.meets & rules.last;
        meets != 0 && self.list.iter().any(|danger| meets >> danger.stage & 1 == 1)
    }

    /// Shows `report` each hazard that `step` completes. If it `leaves`, unseen code may touch any register.
    pub fn violations(
        &self,
        (step, reaction): (&Step, &Reaction),
        leaves: bool,
        (routine, rules): (&Routine, &Rules),
        mut report: impl FnMut(Violation),
    ) {
        let touches = routine.touches(step);
        for danger in self.list.iter().filter(|danger| rules.last >> danger.stage & 1 == 1) {
            let Stage { hazard, gaps, next, .. } = rules.stages[usize::from(danger.stage)];
            let mut violate = |lacking: u8, span, role| {
                let cure = match hazard.cure {
                    Cure::Nops(_) => Cure::Nops(lacking),
                    Cure::VectorNops(_) => Cure::VectorNops(lacking),
                    Cure::VectorMove(_) => Cure::VectorMove(first_vgpr(touches)),
                    cure => cure,
                };
                report(Violation { hazard, origin: danger.origin, span, role, cure });
            };
            let meets = reaction.meets >> danger.stage & 1 == 1;
            if (leaves && hazard.outlasts_jumps()) || (meets && hazard.sharing != Sharing::Consumer) {
                violate(danger.lacking[0], danger.span, None);
                continue;
            }
            let on = |span: Span| {
                touches.iter().filter(move |it| next.kinds.intersects(it.kind()) && it.span.overlaps(span))
            };
            if !meets || (!danger.second.is_empty() && on(danger.second).next().is_none()) {
                continue;
            }
            for touch in on(danger.span) {
                let (producer, target) = (&routine.steps[danger.origin.step as usize], &routine.target);
                let meeting =
                    Meeting { producer, consumer: step, role: touch.role, is_exact: touch.span == danger.span, target };
                let spare = hazard.distance.map_or(0, |distance| gaps[0].0.saturating_sub(distance(&meeting)));
                if danger.lacking[0] > spare {
                    violate(danger.lacking[0] - spare, touch.span.shared_with(danger.span), Some(touch.role));
                }
            }
        }
    }

    /// Goes past an instruction.
    #[inline]
    pub fn pass(&mut self, (step, reaction): (&Step, &Reaction), origin: Origin, (routine, rules): (&Routine, &Rules)) {
        let touches = routine.touches(step);
        if !self.list.is_empty() {
            self.age(step, touches, reaction, (routine, rules));
        }
        if rules.wanted == 0 {
            return;
        }
        let priming = rules.priming.filter(|_| reaction.primes);
        for touch in priming.iter().flat_map(|it| touches.iter().filter(|touch| it.by.kinds.intersects(touch.kind()))) {
            const EVEN: u128 = u128::MAX / 3;
            let own = touch.span.scalars();
            let partners = (own & EVEN) << 1 | own >> 1 & EVEN;
            self.primed |= own | if priming.is_some_and(|priming| priming.is_lasting) { partners } else { 0 };
        }
        for number in members(reaction.starts & rules.wanted) {
            let Stage { hazard, act, gaps, .. } = rules.stages[number];
            let danger =
                Danger { stage: number as u8, lacking: lengths(gaps), span: Span::NONE, second: Span::NONE, origin };
            if hazard.sharing == Sharing::Nothing {
                self.add(danger, routine, rules);
                continue;
            }
            for &Touch { span, .. } in touches.iter().filter(|touch| act.kinds.intersects(touch.kind())) {
                if hazard.priming.is_none() || self.primed & span.scalars() != 0 {
                    self.add(Danger { span, ..danger }, routine, rules);
                }
            }
        }
        if rules.priming.is_some_and(|priming| !priming.is_lasting) {
            touches.iter().filter(|touch| touch.writes()).for_each(|touch| self.primed &= !touch.span.scalars());
        }
    }

    /// Lets an instruction fill gaps, and take dangers to their next stage.
    fn age(&mut self, step: &Step, touches: &[Touch], reaction: &Reaction, (routine, rules): (&Routine, &Rules)) {
        let mut successors = Vec::new();
        self.list.retain_mut(|danger| {
            let (number, stage) = (danger.stage, &rules.stages[usize::from(danger.stage)]);
            for (lacking, fills) in danger.lacking.iter_mut().zip(reaction.fills) {
                *lacking = lacking.saturating_sub(if fills >> number & 1 == 1 { step.states } else { 0 });
            }
            let mut writes = touches.iter().filter(|touch| stage.hazard.is_transient && touch.writes());
            if let Some(write) = writes.find(|write| write.span.overlaps(danger.span)) {
                for span in danger.span.without(write.span).into_iter().filter(|rest| !rest.is_empty()) {
                    successors.push(Danger { span, ..*danger });
                }
                return false;
            }
            if (reaction.meets & !rules.last) >> number & 1 == 1 {
                let next = &rules.stages[usize::from(number) + 1];
                let lacking = if next.inherits { danger.lacking } else { lengths(next.gaps) };
                let mut own = touches.iter().filter(|touch| next.act.kinds.intersects(touch.kind()));
                let second = own.clone().find(|touch| touch.file == File::Vgpr).map_or(danger.second, |it| it.span);
                if stage.hazard.sharing != Sharing::Link || own.any(|touch| touch.span.overlaps(danger.span)) {
                    successors.push(Danger { stage: number + 1, lacking, second, ..*danger });
                }
            }
            !danger.lacking.contains(&0)
        });
        for danger in successors.into_iter().filter(|danger| !danger.lacking.contains(&0)) {
            self.add(danger, routine, rules);
        }
    }

    /// Adds the dangers of another path, with `origin` applied to what is news. Says whether any is.
    pub fn join(
        &mut self,
        other: &Self,
        (routine, rules): (&Routine, &Rules),
        mut origin: impl FnMut(Origin) -> Origin,
    ) -> bool {
        let mut is_news = other.primed & !self.primed != 0;
        self.primed |= other.primed;
        for &danger in &other.list {
            if let Some(added) = self.add(danger, routine, rules) {
                (added.origin, is_news) = (origin(danger.origin), true);
            }
        }
        is_news
    }

    /// Returns its entry, unless another covers it.
    #[inline]
    fn add(&mut self, new: Danger, routine: &Routine, rules: &Rules) -> Option<&mut Danger> {
        let operation = |danger: &Danger| routine.steps.get(danger.origin.step as usize).map(|it| (it.desc, it.number));
        let is_alike = |known: &Danger| {
            (known.stage, known.span, known.second) == (new.stage, new.span, new.second)
                && (rules.stages[usize::from(new.stage)].hazard.distance.is_none()
                    || operation(known) == operation(&new))
        };
        let covers = |one: &Danger, other: &Danger| (0..GAPS).all(|gap| one.lacking[gap] >= other.lacking[gap]);
        let mut place = None;
        for (index, known) in self.list.iter().enumerate().filter(|(_, known)| is_alike(known)) {
            if covers(known, &new) {
                return None;
            }
            place = place.or(covers(&new, known).then_some(index));
        }
        match place {
            Some(place) => self.list[place] = new,
            None => self.list.push(new),
        }
        let last = self.list.len() - 1;
        Some(&mut self.list[place.unwrap_or(last)])
    }
}

/// A gap that a stage does not have is never filled.
fn lengths(gaps: &[Gap]) -> [u8; GAPS] {
    std::array::from_fn(|gap| gaps.get(gap).map_or(1, |gap| gap.0))
}

/// The first VGPR that an instruction reads.
fn first_vgpr(touches: &[Touch]) -> u16 {
    let source = touches.iter().find(|touch| touch.file == File::Vgpr && !touch.writes());
    source.and_then(|touch| touch.span.register()).map_or(0, |register| register.index as u16)
}
