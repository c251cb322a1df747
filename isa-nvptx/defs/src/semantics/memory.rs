//! Generic addresses, the stack, atomic updates, asynchronous copies, and barriers in memory.

use opsmith_semantics::{
    Context, Float, FloatFormat, Input, Number, Port, Real, Row, Store, Uniform, bit, count_down, count_up, field, ones,
};

use super::{Marked, Misuse, Misused, Packing, Stack, StartCopy, computed, require};
use crate::{Reduction, Space};

/// The generic address at which each state space starts. Each takes 4 GiB.
#[derive(Clone, Copy, Debug)]
pub struct Windows {
    /// That of `.shared`.
    pub shared: u64,
    /// That of `.local`.
    pub local: u64,
    /// That of `.const`.
    pub constant: u64,
    /// That of the kernel's parameters.
    pub parameters: u64,
}

impl Input for Windows {
    const PORT: Port = <Uniform<[u64; 4]>>::PORT;
    type Seen<'a> = Self;

    #[inline(always)]
    fn get(rows: &[Row], _: usize, at: usize, context: Context<'_>) -> Self {
        let [shared, local, constant, parameters] = <[u64; 4]>::get(rows, 0, at, context);
        Self { shared, local, constant, parameters }
    }
}

impl Windows {
    /// In the order of their fields.
    pub fn all(self) -> [u64; 4] {
        [self.shared, self.local, self.constant, self.parameters]
    }

    /// Where a space starts.
    #[inline(always)]
    pub fn start(self, space: Space) -> u64 {
        match space {
            Space::Global => 0,
            Space::Shared | Space::SharedBlock | Space::SharedCluster => self.shared,
            Space::Const => self.constant,
            Space::Local | Space::FunctionParam => self.local,
            Space::Param | Space::KernelParam => self.parameters,
        }
    }

    /// The generic address for one in `space`. A buffer that a kernel takes as `.const` has only one address.
    #[inline(always)]
    pub fn generic(self, space: Space, address: u64) -> u64 {
        let is_buffer = space == Space::Const && (1..1 << 16).contains(&(address >> 32));
        if is_buffer { address } else { address.wrapping_add(self.start(space)) }
    }

    /// The way back.
    #[inline(always)]
    pub fn within(self, space: Space, generic: u64) -> u64 {
        let is_buffer = space == Space::Const && !self.holds(space, generic);
        if is_buffer { generic } else { generic.wrapping_sub(self.start(space)) }
    }

    /// Whether a generic address points into `space`. The parameters are a part of global memory.
    #[inline(always)]
    pub fn holds(self, space: Space, generic: u64) -> bool {
        let is_in = |start: u64| generic.wrapping_sub(start) >> 32 == 0;
        match space {
            Space::Global => !(is_in(self.shared) || is_in(self.local) || is_in(self.constant)),
            _ => is_in(self.start(space)),
        }
    }

    /// Whether an address in `space`, or else a generic one, is in global memory.
    #[inline(always)]
    pub fn is_global(self, space: Option<Space>, address: u64) -> bool {
        space.map_or(self.holds(Space::Global, address), |space| space == Space::Global)
    }
}

/// A cache policy. Its bits are opaque and no access heeds it, so what it is made from does not count.
pub fn any_policy<T>(_from: T) -> u64 {
    0
}

/// Takes `size` bytes from the stack, and gives their address.
pub fn allocate(stack: u32, size: u64, align: Option<u32>) -> (u64, Stack<u32>, Misused<u8>) {
    let start = u64::from(stack).next_multiple_of(align.unwrap_or(0).max(8).into());
    let end = u32::try_from(start.saturating_add(size));
    (start, Stack(end.unwrap_or(0)), require(end.is_ok(), Misuse::StackOverflow))
}

/// A number that a [`Reduction`] applies to.
pub trait Reduce: Number {
    /// Combines it with `other`. With `flushes`, denormals in single precision count as zero.
    fn reduce(self, op: Reduction, other: Self, flushes: bool) -> Self;
}

macro_rules! integers {
    ($($Integer:ty),*) => {$(
        impl Reduce for $Integer {
            fn reduce(self, op: Reduction, other: Self, _: bool) -> Self {
                match op {
                    Reduction::And => self & other,
                    Reduction::Or => self | other,
                    Reduction::Xor => self ^ other,
                    Reduction::Add => self.plus(other),
                    Reduction::Min => self.min(other),
                    Reduction::Max => self.max(other),
                    Reduction::Inc => count_up(self, other),
                    Reduction::Dec => count_down(self, other),
                    Reduction::Exchange | Reduction::CompareAndSwap => other,
                }
            }
        }
    )*};
}

integers!(u16, u32, u64, i32, i64);

impl<T: Real> Reduce for Float<T> {
    fn reduce(self, op: Reduction, other: Self, flushes: bool) -> Self {
        let flushed = |value: Self| if flushes && T::FORMAT == FloatFormat::F32 { value.flushed() } else { value };
        computed(match op {
            Reduction::Min => self.lesser(other),
            Reduction::Max => self.greater(other),
            _ => flushed(flushed(self) + flushed(other)),
        })
    }
}

impl<T: Reduce> Reduce for [T; 2] {
    fn reduce(self, op: Reduction, other: Self, flushes: bool) -> Self {
        self.zip(other, |one, other| one.reduce(op, other, flushes))
    }
}

/// What an atomic update leaves in memory: with `c`, that if `old` equals `b`; and otherwise `reduced`.
#[inline(always)]
pub fn swapped<T: PartialEq>(old: T, b: T, c: Option<T>, reduced: T) -> T {
    match c {
        Some(c) if old == b => c,
        Some(_) => old,
        None => reduced,
    }
}

/// How many bytes a copy of `size` reads.
#[inline]
pub fn bytes_read(size: u32, limit: Option<Marked>) -> u32 {
    limit.map_or(size, |limit| if limit.is_predicate { u32::from(limit.word == 0) * size } else { limit.word })
}

/// Starts to copy `size` bytes, of which `read` are `data` and the rest zeros.
pub fn start_copy(to: u64, from: u64, data: [u32; 4], size: u32, read: u32) -> (StartCopy<[u32; 6]>, Misused<u8>) {
    let word = |index: u32| data[index as usize] & ones::<u32>(8 * read.min(16).saturating_sub(4 * index));
    let is_aligned = read == 0 || from.is_multiple_of(size.into());
    let checked = require(read <= size, Misuse::CopySize).and(is_aligned, Misuse::CopyAlignment);
    (StartCopy([to as u32, size, word(0), word(1), word(2), word(3)]), checked)
}

/// A barrier in memory. Its bits are opaque in PTX, so this layout is the emulator's own.
#[derive(Clone, Copy, Debug)]
pub struct Mbarrier {
    expected: i64,
    pending: i64,
    bytes: i64,
    is_odd: bool,
    checked: Misused<u8>,
}

impl Mbarrier {
    const COUNT_BITS: u32 = 20;
    /// The top two bits of a barrier, which neither zeros nor junk have.
    const TAG: u64 = 1;

    /// One that waits for `count` arrivals.
    pub fn new(count: u32) -> Self {
        let checked = require(count > 0, Misuse::BarrierCount);
        Self { expected: count.into(), pending: count.into(), bytes: 0, is_odd: false, checked }
    }

    /// The one with these bits.
    pub fn from_bits(bits: u64) -> Self {
        let [expected, pending] = [0, 1].map(|index| field(bits, index * Self::COUNT_BITS, Self::COUNT_BITS) as i64);
        let bytes = field(bits as i64, 2 * Self::COUNT_BITS, Self::COUNT_BITS + 1);
        let checked = require(bits >> 62 == Self::TAG, Misuse::NoBarrier);
        Self { expected, pending, bytes, is_odd: bit(bits, 61), checked }
    }

    /// How many arrivals it waits for.
    pub fn pending(self) -> u32 {
        self.pending as u32
    }

    /// Whether its phase is an odd one.
    pub fn is_odd(self) -> bool {
        self.is_odd
    }

    /// It waits for so many more bytes, or fewer.
    pub fn expect(self, bytes: i64) -> Self {
        Self { bytes: self.bytes + bytes, ..self }
    }

    /// So many threads arrive, which with `drops` will not come again.
    pub fn arrive(self, count: u32, drops: bool, no_complete: bool) -> Self {
        let pending = self.pending - i64::from(count);
        let checked = self.checked.and(!no_complete || pending != 0 || self.bytes != 0, Misuse::BarrierCompletes);
        Self { pending, expected: self.expected - if drops { count.into() } else { 0 }, checked, ..self }
    }

    /// Stores it, in its next phase if this one is complete.
    pub fn store(self) -> (Store<u64>, Misused<u8>) {
        let Self { expected, pending, bytes, is_odd, checked } = self;
        let fits = [expected, pending, bytes.abs()].iter().all(|count| count >> Self::COUNT_BITS == 0);
        let (pending, is_odd) = if (pending, bytes) == (0, 0) { (expected, !is_odd) } else { (pending, is_odd) };
        let counts = expected
            | pending << Self::COUNT_BITS
            | (bytes & ones::<i64>(Self::COUNT_BITS + 1)) << (2 * Self::COUNT_BITS);
        (Store(Self::TAG << 62 | u64::from(is_odd) << 61 | counts as u64), checked.and(fits, Misuse::BarrierCount))
    }

    /// The same, after another result.
    pub fn store_beside<T>(self, result: T) -> (T, Store<u64>, Misused<u8>) {
        let (store, checked) = self.store();
        (result, store, checked)
    }

    /// Whether the odd or the even phase is complete. Storing the `bits` again marks the test as one that a thread spins on.
    pub fn test(bits: u64, is_odd: bool) -> (bool, Store<u64>, Misused<u8>) {
        let barrier = Self::from_bits(bits);
        (barrier.is_odd != is_odd, Store(bits), barrier.checked)
    }
}
