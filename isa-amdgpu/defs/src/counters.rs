//! The counters of outstanding memory operations: which instruction raises which, and which waits for which.
//!
//! All of it follows from the classes on the declarations. The checker, the inserter and the emulator ask here.

use opsmith_core::{Classes, Inst, Name, Target, View};

use crate::codes::banks;
use crate::instructions::*;
use crate::prelude::*;

/// Declares an enum, and the list of its variants.
macro_rules! listed {
    ($(#[$doc:meta])* pub enum $Name:ident { $($(#[$variant_doc:meta])* $Variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $Name { $($(#[$variant_doc])* $Variant,)* }

        impl $Name {
            /// All of them.
            pub const ALL: [Self; [$($Name::$Variant),*].len()] = [$(Self::$Variant),*];
        }
    };
}

listed! {
    /// A counter, as gfx12 has them. Earlier processors join some.
    pub enum Counter {
        /// Vector loads, and atomics that return.
        Load,
        /// Vector stores. Before gfx10 they count as loads.
        Store,
        /// Image samples. Before gfx12 they count as loads.
        Sample,
        /// Ray intersections. Before gfx12 they count as loads.
        Ray,
        /// Exports and parameter loads.
        Export,
        /// LDS and GDS accesses.
        Lds,
        /// Scalar accesses and messages. Before gfx12 they share a counter with LDS.
        Scalar,
        /// Address translations, on gfx1250.
        Translation,
    }
}

impl Counter {
    fn class(self) -> Classes {
        use classes::*;
        [LOADCNT, STORECNT, SAMPLECNT, BVHCNT, EXPCNT, DSCNT, KMCNT, XCNT][self as usize]
    }

    /// Its part of `s_waitcnt`, if it has one on `target`.
    fn packed(self, target: &Target) -> Option<Outstanding> {
        match self {
            Self::Store if target.has::<features::gfx10_insts>() => None,
            Self::Load | Self::Store | Self::Sample | Self::Ray => Some(Outstanding::Vm),
            Self::Export => Some(Outstanding::Exp),
            Self::Lds | Self::Scalar => Some(Outstanding::Lgkm),
            Self::Translation => None,
        }
    }

    /// How high it can go. At that count, the next operation is issued only once an older one has finished.
    pub fn limit(self, target: &Target) -> u8 {
        match self {
            Self::Ray if target.has::<features::gfx12_insts>() => 7,
            Self::Scalar if target.has::<features::gfx12_insts>() => 31,
            _ => self.packed(target).map_or(63, |part| part.counter(target).limit() as u8),
        }
    }
}

/// For each counter, how many operations a wait lets stay outstanding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counts([u8; Counter::ALL.len()]);

impl Counts {
    /// Waits for nothing.
    pub const NONE: Self = Self([u8::MAX; _]);
    /// Waits for everything.
    pub const ZERO: Self = Self([0; _]);

    /// Also waits until `counter` is at most `count`.
    #[inline]
    pub const fn until(mut self, counter: Counter, count: u8) -> Self {
        if count < self.0[counter as usize] {
            self.0[counter as usize] = count;
        }
        self
    }

    /// Waits for what either does.
    #[inline]
    pub fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|counter| self.0[counter].min(other.0[counter])))
    }

    /// The count that it waits for, if any.
    #[inline]
    pub fn get(self, counter: Counter) -> Option<u8> {
        Some(self.0[counter as usize]).filter(|&count| count != u8::MAX)
    }

    fn from_fn(count: impl Fn(Counter) -> Option<u16>, target: &Target) -> Self {
        let is_wait = |counter: Counter, count: u16| count < counter.limit(target).into();
        Self(Counter::ALL.map(|counter| count(counter).filter(|&n| is_wait(counter, n)).map_or(u8::MAX, |n| n as u8)))
    }

    fn unpack(waits: Waits, target: &Target) -> Self {
        Self::from_fn(|counter| Some(waits.count(counter.packed(target)?, target)), target)
    }

    fn pack(self, target: &Target) -> Waits {
        Counter::ALL.into_iter().fold(Waits::nothing(target), |waits, counter| {
            let part = counter.packed(target).zip(self.get(counter));
            part.map_or(waits, |(part, count)| waits.until(part, waits.count(part, target).min(count.into()), target))
        })
    }

    /// What waiting for this comes to on `target`, where counters may be joined.
    pub fn on(self, target: &Target) -> Self {
        match self.get(Counter::Store) {
            _ if target.has::<features::gfx12_insts>() => self,
            stores => Self::unpack(self.pack(target), target).until(Counter::Store, stores.unwrap_or(u8::MAX)),
        }
    }

    /// What an instruction waits for. A count that a register adds to proves nothing.
    pub fn awaited(view: View<'_>, target: &Target) -> Self {
        let classes = view.desc.facts.classes;
        if let Some(count) = view.named(&const { Name::new("wait_exp") }) {
            return Self::from_fn(|counter| (counter == Counter::Export).then_some(count.number() as u16), target);
        }
        let has_register = view.operands.iter().any(|operand| operand.bank().is_some_and(|bank| bank != banks::NULL));
        if !classes.contains(classes::WAITS) || has_register {
            return Self::NONE;
        }
        let Some(bits) = view.operands.last().map(|count| count.number() as u16) else { return Self::ZERO };
        if let Some(packed) = SWaitcnt::from_view(view) {
            return Self::unpack(packed.imm, target);
        }
        let is_pair = classes.contains(classes::DSCNT) && classes.intersects(classes::LOADCNT | classes::STORECNT);
        let count = |counter| match counter {
            _ if !is_pair => bits,
            Counter::Lds => bits & PAIRED_COUNT,
            _ => bits >> 8 & PAIRED_COUNT,
        };
        Self::from_fn(|counter| classes.contains(counter.class()).then(|| count(counter)), target).on(target)
    }

    /// The fewest instructions that wait for this. Counters that `target` lacks are left out.
    pub fn instructions(mut self, target: &Target) -> Vec<Inst> {
        let mut waits: Vec<Inst> = Vec::new();
        if !target.has::<features::gfx12_insts>() {
            let packed = Some(self.pack(target)).filter(|&packed| packed != Waits::nothing(target));
            let stores = self.get(Counter::Store).filter(|_| target.has::<features::gfx10_insts>());
            waits.extend(packed.map(|packed| SWaitcnt::new(packed).into()));
            waits.extend(stores.map(|count| SWaitcntVscnt::new(S::NULL, u16::from(count)).into()));
            return waits;
        }
        let mut take = |counter: Counter| {
            let count = self.get(counter).map(u16::from);
            self.0[counter as usize] = u8::MAX;
            count
        };
        if let Some(lds) = take(Counter::Lds) {
            waits.push(match take(Counter::Load) {
                Some(loads) => SWaitLoadcntDscnt::new(loads << 8 | lds).into(),
                None => take(Counter::Store).map_or_else(
                    || SWaitDscnt::new(lds).into(),
                    |stores| SWaitStorecntDscnt::new(stores << 8 | lds).into(),
                ),
            });
        }
        waits.extend(take(Counter::Load).map(|count| SWaitLoadcnt::new(count).into()));
        waits.extend(take(Counter::Store).map(|count| SWaitStorecnt::new(count).into()));
        waits.extend(take(Counter::Sample).map(|count| SWaitSamplecnt::new(count).into()));
        waits.extend(take(Counter::Ray).map(|count| SWaitBvhcnt::new(count).into()));
        waits.extend(take(Counter::Export).map(|count| SWaitExpcnt::new(count).into()));
        waits.extend(take(Counter::Scalar).map(|count| SWaitKmcnt::new(count).into()));
        waits.extend(take(Counter::Translation).map(|count| SWaitXcnt::new(count).into()));
        waits.retain(|wait| wait.desc().exists_on(target));
        waits
    }
}

/// The bits of each count in a wait for two counters.
const PAIRED_COUNT: u16 = 0x3f;

listed! {
    /// A way that operations take. Several ways may share a counter, and then they overtake each other.
    pub enum Queue {
        /// Vector loads, with whatever else counts as one on the processor.
        Loads,
        /// Vector stores, from gfx10 on.
        Stores,
        /// Image samples, from gfx12 on.
        Samples,
        /// Ray intersections, from gfx12 on.
        Rays,
        /// LDS accesses.
        Lds,
        /// GDS accesses.
        Gds,
        /// Messages and their answers.
        Messages,
        /// Loads of a pixel's parameters.
        Parameters,
        /// Exports, which read their sources late.
        Exports,
        /// The data of GDS accesses and, on gfx6, of stores, which is read late too.
        Data,
        /// The translation of vector accesses on gfx1250. Until it ends, an access may read its sources again.
        Translations,
        /// The same for scalar accesses. This queue and the later ones keep no order.
        ScalarTranslations,
        /// Scalar accesses.
        Scalars,
        /// Before gfx10, the lanes of a flat access that go to memory.
        FlatLoads,
        /// Before gfx10, those that go to LDS.
        FlatLds,
    }
}

impl Queue {
    /// The counter that it raises.
    #[inline]
    pub const fn counter(self) -> Counter {
        match self {
            Self::Loads | Self::FlatLoads => Counter::Load,
            Self::Stores => Counter::Store,
            Self::Samples => Counter::Sample,
            Self::Rays => Counter::Ray,
            Self::Lds | Self::Gds | Self::FlatLds => Counter::Lds,
            Self::Messages | Self::Scalars => Counter::Scalar,
            Self::Parameters | Self::Exports | Self::Data => Counter::Export,
            Self::Translations | Self::ScalarTranslations => Counter::Translation,
        }
    }

    /// Whether its operations finish in the order of issue. If not, only a count of zero proves anything.
    #[inline]
    pub const fn is_ordered(self) -> bool {
        (self as u8) < Self::ScalarTranslations as u8
    }

    /// Whether it has yet to read sources, and not to write results.
    #[inline]
    pub const fn holds_sources(self) -> bool {
        matches!(self, Self::Exports | Self::Data | Self::Translations | Self::ScalarTranslations)
    }
}

/// Where the flat accesses of some code may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flat {
    /// Never to LDS.
    Global,
    /// To LDS too.
    Anywhere,
}

/// A set of [`Queue`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Queues(u16);

impl Queues {
    /// The set with only `queue`.
    pub const fn only(queue: Queue) -> Self {
        Self(1 << queue as u8)
    }

    /// Those that an instruction joins.
    pub fn joined(view: View<'_>, target: &Target, flat: Flat) -> Self {
        let classes = view.classes(target);
        let is = |class| classes.intersects(class);
        let is_set = |name: &Name| view.named(name).is_some_and(|operand| operand.number() != 0);
        let mut queues = Self::default();
        let mut join = |queue, holds: bool| queues.0 |= u16::from(holds) << queue as u8;
        if is(classes::WAITS) || view.desc.facts.defs.always.intersects(registers::ASYNCCNT | registers::TENSORCNT) {
            return queues;
        }
        let (is_gds, replays) = (is_set(&const { Name::new("gds") }), target.has::<features::gfx1250_insts>());
        join(if is_gds { Queue::Gds } else { Queue::Lds }, is(classes::DSCNT));
        join(if is(classes::SMEM) { Queue::Scalars } else { Queue::Messages }, is(classes::KMCNT));
        join(if is(classes::EXPORT) { Queue::Exports } else { Queue::Parameters }, is(classes::EXPCNT));
        join(Queue::Data, is_gds);
        join(Queue::ScalarTranslations, is(classes::SMEM) && replays);
        // Unless it says so, an operation on a whole cache is not relied on to count.
        let has_address = || view.operands.iter().any(|operand| operand.bank().is_some());
        if is(classes::VMEM) && (is(classes::LOADCNT | classes::STORECNT) || has_address()) {
            let (is_rdna, is_split) = (target.has::<features::gfx10_insts>(), target.has::<features::gfx12_insts>());
            let is_flat = is(classes::FLAT) && flat == Flat::Anywhere;
            let loads = is(classes::LOADCNT) || is_set(&const { Name::new("lds") }) || view.defs().next().is_some();
            let queue = match () {
                () if is_flat && !is_rdna => Queue::FlatLoads,
                () if is_split && is(classes::SAMPLECNT) => Queue::Samples,
                () if is_split && is(classes::BVHCNT) => Queue::Rays,
                () if is_rdna && !loads => Queue::Stores,
                () => Queue::Loads,
            };
            join(queue, true);
            join(if is_rdna { Queue::Lds } else { Queue::FlatLds }, is_flat);
            join(Queue::Data, target.has::<features::gfx6>() && view.desc.serving(purposes::DATA).is_some());
            join(Queue::Translations, replays && has_address());
        }
        queues
    }

    /// Whether `queue` is one of them.
    #[inline]
    pub fn has(self, queue: Queue) -> bool {
        self.0 >> queue as u8 & 1 == 1
    }

    /// Whether there is none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Each of them.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Queue> {
        let rest = std::iter::successors(Some(self.0), |rest| Some(rest & rest.wrapping_sub(1)));
        rest.map_while(|rest| Queue::ALL.get(rest.trailing_zeros() as usize).copied())
    }
}
