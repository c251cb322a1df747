//! The types of values.

use std::fmt;
use std::hash::{Hash, Hasher};

/// A scalar or a vector. A vector of one lane is its scalar.
///
/// It is one word, since every pass compares types and asks for their sizes.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C, align(4))]
pub struct Type {
    lane_bits: u16,
    /// One of the constants below, or for an address `FIRST_SPACE` plus its space.
    class: u8,
    /// The number of lanes: 1 for a scalar.
    pub lanes: u8,
}

const NOTHING: u8 = 0;
/// Of 1, 8, 16, 32 or 64 bits. The operation decides whether it has a sign.
const INTEGER: u8 = 1;
/// Of any other width. None is left by the time of selection.
const ODD_INTEGER: u8 = 2;
const IEEE_FLOAT: u8 = 3;
/// The upper half of a binary32.
const BRAIN_FLOAT: u8 = 4;
const FIRST_SPACE: u8 = 5;

impl Type {
    /// No value.
    pub const VOID: Self = Self::of(NOTHING, 0);
    /// A condition.
    pub const I1: Self = Self::int(1);
    /// An 8-bit integer.
    pub const I8: Self = Self::int(8);
    /// A 16-bit integer.
    pub const I16: Self = Self::int(16);
    /// A 32-bit integer.
    pub const I32: Self = Self::int(32);
    /// A 64-bit integer.
    pub const I64: Self = Self::int(64);
    /// `half`.
    pub const F16: Self = Self::of(IEEE_FLOAT, 16);
    /// `bfloat`.
    pub const BF16: Self = Self::of(BRAIN_FLOAT, 16);
    /// `float`.
    pub const F32: Self = Self::of(IEEE_FLOAT, 32);
    /// `double`.
    pub const F64: Self = Self::of(IEEE_FLOAT, 64);

    #[inline]
    const fn of(class: u8, lane_bits: u16) -> Self {
        Self { lane_bits, class, lanes: 1 }
    }

    /// The integer of this width.
    #[inline]
    pub const fn int(bits: u8) -> Self {
        Self::int_of(bits as u32)
    }

    /// The same for any width below 2^16.
    #[inline]
    pub const fn int_of(bits: u32) -> Self {
        Self::of(if matches!(bits, 1 | 8 | 16 | 32 | 64) { INTEGER } else { ODD_INTEGER }, bits as u16)
    }

    /// An address of `bits` bits in `space`, which is at most 250.
    #[inline]
    pub const fn pointer(space: u8, bits: u8) -> Self {
        Self::of(FIRST_SPACE.saturating_add(space), bits as u16)
    }

    /// The same lane type with another number of lanes.
    #[inline]
    pub const fn with_lanes(self, lanes: u8) -> Self {
        Self { lanes, ..self }
    }

    /// The type of one lane.
    #[inline]
    pub const fn lane(self) -> Self {
        self.with_lanes(1)
    }

    /// The integer as wide as one lane.
    #[inline]
    pub const fn lane_as_int(self) -> Self {
        Self::int_of(self.lane_bits())
    }

    /// The width of one lane.
    #[inline]
    pub const fn lane_bits(self) -> u32 {
        self.lane_bits as u32
    }

    /// The width of all lanes together.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.lane_bits() * self.lanes as u32
    }

    /// The number of bytes that a load or a store touches.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The natural alignment, which is also the distance between array elements.
    #[inline]
    pub const fn align(self) -> u32 {
        self.bytes().next_power_of_two()
    }

    /// Whether there are several lanes.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.lanes > 1
    }

    /// Whether the lanes are integers.
    #[inline]
    pub const fn is_int(self) -> bool {
        matches!(self.class, INTEGER | ODD_INTEGER)
    }

    /// Whether the lanes are integers of a width that no machine has.
    #[inline]
    pub const fn is_odd_int(self) -> bool {
        self.class == ODD_INTEGER
    }

    /// Whether the lanes are floating-point numbers.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self.class, IEEE_FLOAT | BRAIN_FLOAT)
    }

    /// Whether this is an address.
    #[inline]
    pub const fn is_pointer(self) -> bool {
        self.space().is_some()
    }

    /// The address space, if this is an address.
    #[inline]
    pub const fn space(self) -> Option<u8> {
        self.class.checked_sub(FIRST_SPACE)
    }
}

impl Hash for Type {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(self.lane_bits() | u32::from(self.class) << 16 | u32::from(self.lanes) << 24);
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lane(), self.space()) {
            (lane, _) if self.is_vector() => write!(f, "<{} x {lane}>", self.lanes),
            (Self::VOID, _) => f.write_str("void"),
            (Self::F16, _) => f.write_str("half"),
            (Self::BF16, _) => f.write_str("bfloat"),
            (Self::F32, _) => f.write_str("float"),
            (Self::F64, _) => f.write_str("double"),
            (_, None) => write!(f, "i{}", self.lane_bits),
            (_, Some(0)) => f.write_str("ptr"),
            (_, Some(space)) => write!(f, "ptr addrspace({space})"),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
