//! The types of values.

use std::fmt;

/// The type of a scalar, or of each lane of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// No value.
    Void,
    /// An integer of 1, 8, 16, 32 or 64 bits. The operation decides whether it has a sign.
    Int(u8),
    /// An integer of any other width. None is left by the time of selection.
    OddInt(u16),
    /// IEEE binary16.
    F16,
    /// The upper half of a binary32.
    BF16,
    /// IEEE binary32.
    F32,
    /// IEEE binary64.
    F64,
    /// An address.
    Pointer {
        /// The address space, as the target numbers them.
        space: u8,
        /// The width of an address in that space.
        bits: u8,
    },
}

/// A scalar or a vector. A vector of one lane is its scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// The type of each lane.
    pub scalar: Scalar,
    /// The number of lanes: 1 for a scalar.
    pub lanes: u8,
}

impl Type {
    /// No value.
    pub const VOID: Self = Self::of(Scalar::Void);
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
    pub const F16: Self = Self::of(Scalar::F16);
    /// `bfloat`.
    pub const BF16: Self = Self::of(Scalar::BF16);
    /// `float`.
    pub const F32: Self = Self::of(Scalar::F32);
    /// `double`.
    pub const F64: Self = Self::of(Scalar::F64);

    const fn of(scalar: Scalar) -> Self {
        Self { scalar, lanes: 1 }
    }

    /// The integer of this width.
    pub const fn int(bits: u8) -> Self {
        Self::int_of(bits as u32)
    }

    /// The same for any width below 2^16.
    pub const fn int_of(bits: u32) -> Self {
        Self::of(if matches!(bits, 1 | 8 | 16 | 32 | 64) {
            Scalar::Int(bits as u8)
        } else {
            Scalar::OddInt(bits as u16)
        })
    }

    /// An address of `bits` bits in `space`.
    pub const fn pointer(space: u8, bits: u8) -> Self {
        Self::of(Scalar::Pointer { space, bits })
    }

    /// The same lane type with another number of lanes.
    pub const fn with_lanes(self, lanes: u8) -> Self {
        Self { scalar: self.scalar, lanes }
    }

    /// The type of one lane.
    pub const fn lane(self) -> Self {
        self.with_lanes(1)
    }

    /// The integer as wide as one lane.
    pub const fn lane_as_int(self) -> Self {
        Self::int_of(self.lane_bits())
    }

    /// The width of one lane.
    pub const fn lane_bits(self) -> u32 {
        match self.scalar {
            Scalar::Void => 0,
            Scalar::Int(bits) | Scalar::Pointer { bits, .. } => bits as u32,
            Scalar::OddInt(bits) => bits as u32,
            Scalar::F16 | Scalar::BF16 => 16,
            Scalar::F32 => 32,
            Scalar::F64 => 64,
        }
    }

    /// The width of all lanes together.
    pub const fn bits(self) -> u32 {
        self.lane_bits() * self.lanes as u32
    }

    /// The number of bytes that a load or a store touches.
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The natural alignment, which is also the distance between array elements.
    pub const fn align(self) -> u32 {
        self.bytes().next_power_of_two()
    }

    /// Whether there are several lanes.
    pub const fn is_vector(self) -> bool {
        self.lanes > 1
    }

    /// Whether the lanes are integers.
    pub const fn is_int(self) -> bool {
        matches!(self.scalar, Scalar::Int(_) | Scalar::OddInt(_))
    }

    /// Whether the lanes are integers of a width that no machine has.
    pub const fn is_odd_int(self) -> bool {
        matches!(self.scalar, Scalar::OddInt(_))
    }

    /// Whether the lanes are floating-point numbers.
    pub const fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::F16 | Scalar::BF16 | Scalar::F32 | Scalar::F64)
    }

    /// Whether this is an address.
    pub const fn is_pointer(self) -> bool {
        self.space().is_some()
    }

    /// The address space, if this is an address.
    pub const fn space(self) -> Option<u8> {
        match self.scalar {
            Scalar::Pointer { space, .. } => Some(space),
            _ => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scalar {
            _ if self.is_vector() => write!(f, "<{} x {}>", self.lanes, self.lane()),
            Scalar::Void => f.write_str("void"),
            Scalar::Int(_) | Scalar::OddInt(_) => write!(f, "i{}", self.lane_bits()),
            Scalar::F16 => f.write_str("half"),
            Scalar::BF16 => f.write_str("bfloat"),
            Scalar::F32 => f.write_str("float"),
            Scalar::F64 => f.write_str("double"),
            Scalar::Pointer { space: 0, .. } => f.write_str("ptr"),
            Scalar::Pointer { space, .. } => write!(f, "ptr addrspace({space})"),
        }
    }
}
