//! The memory operations that may be outstanding at a place in the code.

use opsmith_amdgpu_defs::counters::{Counter, Counts, Queue, Queues};
use opsmith_amdgpu_defs::{classes, features};
use opsmith_core::Target;

use super::need::Origin;
use super::routine::Step;
use super::touch::{File, Role, Span, Touch};

/// Each path can bring other waits that prove one operation. With more entries than this, all those waits count as
/// needed, which bounds the work and only costs hints.
const MAX_ON_TRIAL: usize = 256;

/// The facts about counters that depend on the processor.
pub(super) struct Counters {
    limits: [u8; Counter::ALL.len()],
    /// Whether vector loads of one kind write their results in order.
    writes_in_order: bool,
}

impl Counters {
    pub fn new(target: &Target) -> Self {
        let limits = Counter::ALL.map(|counter| counter.limit(target));
        Self { limits, writes_in_order: !target.has::<features::gfx12_insts>() }
    }
}

/// Registers that an operation has yet to write, or to read.
#[derive(Clone, Copy)]
pub(super) struct Pending {
    pub queue: Queue,
    pub span: Span,
    /// The unit that its result comes from. Results of different units overtake each other although they count in order.
    unit: u8,
    /// How many later operations are known to finish after it. A count of at most this proves that it has finished.
    age: u8,
    /// For a translation: how many loads and stores cannot finish before it, its own access included.
    followers: [u8; 2],
    pub origin: Origin,
    /// For hints: the last wait that proves it finished, and its age there.
    proof: Option<(u32, u8)>,
}

fn unit(step: &Step) -> u8 {
    u8::from(step.traits.is(classes::SAMPLECNT)) + 2 * u8::from(step.traits.is(classes::BVHCNT))
}

impl Pending {
    /// The loosest wait that proves it finished.
    pub fn cure(&self) -> Counts {
        Counts::NONE.until(self.queue.counter(), self.age)
    }

    fn is_over(&self, counts: Counts) -> bool {
        let is_below = |counter, bound: u8| counts.get(counter).is_some_and(|count| count < bound);
        is_below(self.queue.counter(), self.age + 1)
            || is_below(Counter::Load, self.followers[0])
            || is_below(Counter::Store, self.followers[1])
            || (self.queue == Queue::ScalarTranslations && is_below(Counter::Scalar, 1))
    }

    /// How `step` touches it too early, if it does.
    #[inline]
    fn clash<'a>(&self, step: &Step, touches: &'a [Touch], counters: &Counters) -> Option<&'a Touch> {
        if self.span.footprint() & step.footprint == 0 {
            return None;
        }
        let may_write = match self.queue {
            // The hardware keeps an access behind earlier translations, except among scalar accesses.
            Queue::Translations => step.traits.is(classes::VMEM | classes::SMEM),
            Queue::ScalarTranslations => step.traits.is(classes::VMEM),
            Queue::Lds => step.queues == Queues::only(Queue::Lds),
            Queue::Loads => {
                let is_plain = !(step.queues.has(Queue::Lds) || step.queues.has(Queue::FlatLoads));
                step.queues.has(Queue::Loads) && is_plain && self.unit == unit(step) && counters.writes_in_order
            }
            _ => false,
        };
        let clashes = |touch: &&Touch| match touch.writes() {
            true => !may_write && touch.file != File::Memory,
            false => !self.queue.holds_sources(),
        };
        touches.iter().filter(clashes).find(|touch| touch.span.overlaps(self.span))
    }
}

#[derive(Clone, Default)]
pub(super) struct Outstanding(Vec<Pending>);

impl Outstanding {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.0.clone_from(&other.0);
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What no wait has proved finished.
    pub fn unproved(&self) -> impl Iterator<Item = &Pending> {
        self.0.iter().filter(|pending| pending.proof.is_none())
    }

    /// Those of them that `step` comes too early for, each with a touch that shows it.
    #[inline]
    pub fn clashes<'a>(
        &'a self,
        step: &'a Step,
        touches: &'a [Touch],
        counters: &'a Counters,
    ) -> impl Iterator<Item = (&'a Pending, &'a Touch)> {
        self.unproved().filter_map(move |pending| Some((pending, pending.clash(step, touches, counters)?)))
    }

    /// Forgets what a wait proves finished.
    #[inline]
    pub fn wait(&mut self, counts: Counts) {
        self.0.retain(|pending| pending.proof.is_some() || !pending.is_over(counts));
    }

    /// Notes instead that the wait at `index` is the last to prove it. If each wait is then loosened to what it is the
    /// last to prove, nothing is lost.
    pub fn wait_on_trial(&mut self, counts: Counts, index: u32) {
        for mut pending in std::mem::take(&mut self.0) {
            if pending.is_over(counts) {
                pending.proof = Some((index, pending.age));
            }
            self.add(pending, 0);
        }
    }

    /// Notes in `needed` what the waits on trial do for `step`, or for code that may use everything.
    pub fn credit(&mut self, user: Option<(&Step, &[Touch])>, counters: &Counters, needed: &mut [Counts]) {
        let user = user.filter(|_| self.0.len() <= MAX_ON_TRIAL);
        self.0.retain(|pending| {
            let is_used = || user.is_none_or(|(step, touches)| pending.clash(step, touches, counters).is_some());
            let Some((wait, age)) = pending.proof.filter(|_| is_used()) else { return true };
            needed[wait as usize] = needed[wait as usize].until(pending.queue.counter(), age);
            false
        });
    }

    /// Lets `step` join its queues. A full counter makes the oldest operation finish.
    pub fn issue(&mut self, step: &Step, touches: &[Touch], origin: Origin, counters: &Counters) {
        let queues = step.queues;
        let joins = [Queue::Loads, Queue::Stores].map(|queue| u8::from(queues.has(queue)));
        self.0.retain_mut(|pending| {
            pending.age += u8::from(pending.queue.is_ordered() && queues.has(pending.queue));
            let is_passed = match pending.queue {
                Queue::Translations => {
                    pending.followers = [0, 1].map(|kind| pending.followers[kind].saturating_add(joins[kind]));
                    queues.has(Queue::ScalarTranslations)
                }
                queue => queue == Queue::ScalarTranslations && queues.has(Queue::Translations),
            };
            !is_passed && pending.age < counters.limits[pending.queue.counter() as usize]
        });
        for queue in queues.iter() {
            let holds = |touch: &&Touch| match queue {
                Queue::Data if step.traits.is(classes::VMEM) => touch.role == Role::Data,
                Queue::Data => !touch.writes() && matches!(touch.file, File::Vgpr | File::Agpr | File::Exec),
                _ if queue.holds_sources() => !touch.writes() && touch.file != File::Memory,
                _ => touch.writes(),
            };
            let followers = if queue == Queue::Translations { joins } else { [0; 2] };
            for &Touch { span, .. } in touches.iter().filter(holds) {
                self.add(Pending { queue, span, unit: unit(step), age: 0, followers, origin, proof: None }, 0);
            }
        }
    }

    /// Adds what may be outstanding on another path, with `origin` applied to what is news. Says whether any is.
    pub fn join(&mut self, other: &Self, mut origin: impl FnMut(Origin) -> Origin) -> bool {
        let (mut is_news, mut next) = (false, 0);
        for &pending in &other.0 {
            // Both lists tend to have the same order.
            let (place, is_changed) = self.add(pending, next);
            if is_changed {
                (self.0[place].origin, is_news) = (origin(pending.origin), true);
            }
            next = place + 1;
        }
        is_news
    }

    /// Looks for its entry from `start` on first. Returns the entry's place, and whether that did not cover it yet.
    fn add(&mut self, new: Pending, start: usize) -> (usize, bool) {
        let key = |pending: &Pending| (pending.span, pending.queue, pending.unit, pending.proof);
        let Some(place) = (start..self.0.len()).chain(0..start).find(|&place| key(&self.0[place]) == key(&new)) else {
            self.0.push(new);
            return (self.0.len() - 1, true);
        };
        let known = &mut self.0[place];
        let (age, followers) =
            (known.age.min(new.age), [0, 1].map(|kind| known.followers[kind].min(new.followers[kind])));
        let is_news = (age, followers) != (known.age, known.followers);
        (known.age, known.followers) = (age, followers);
        known.origin = if is_news { new.origin } else { known.origin };
        (place, is_news)
    }
}
