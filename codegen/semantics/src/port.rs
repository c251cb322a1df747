//! Where a value of an instruction comes from or goes to, and how it is held.

use opsmith_core::Registers;

use crate::format::FloatFormat;

/// The most lanes that run an instruction together.
pub const MAX_LANES: usize = 64;

/// One 32-bit word of each lane. A wider value takes consecutive rows, the lowest word first.
pub type Row = [u32; MAX_LANES];

/// What the bits of a value mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    /// 0 or 1.
    Bool,
    /// An integer without a sign, or just bits.
    Unsigned,
    /// An integer in two's complement.
    Signed,
    /// A float, which the machine's denormal mode and output modifiers apply to.
    Float(FloatFormat),
}

/// A value's type: some elements, packed without gaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// What each element is.
    pub element: Element,
    /// The size of each.
    pub bits: usize,
    /// How many there are.
    pub count: usize,
}

impl Shape {
    /// The shape of an event, which has no value.
    pub const NONE: Self = Self { element: Element::Unsigned, bits: 0, count: 0 };

    /// The size of the whole.
    pub const fn total_bits(self) -> usize {
        self.bits * self.count
    }

    /// How many rows it takes.
    pub const fn words(self) -> usize {
        self.total_bits().div_ceil(32)
    }

    /// The format of its elements, if they are floats.
    pub const fn float(self) -> Option<FloatFormat> {
        if let Element::Float(format) = self.element { Some(format) } else { None }
    }
}

/// What an address counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// The memory of the whole device.
    Global,
    /// The workgroup's memory.
    Shared,
    /// The lane's own memory.
    Private,
    /// Any of them, as the address's upper word says.
    Generic,
}

/// The parts of an access, each of which has an address of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// There is one.
    Whole,
    /// Each half of the value.
    Halves,
    /// Each of its words.
    Words,
}

/// Where a value comes from, or goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// As an input, the field with the parameter's name. As an output, the next field that is marked `#[def]`.
    Operand,
    /// An implicit register. A `bool` in a register with a bit for each lane is the lane's own bit.
    Implicit(Registers),
    /// What lies at the instruction's address. If that is both read and written, the lanes take turns.
    Memory,
    /// Whether the lane's other results are written at all.
    Written,
    /// The lane's number in its wave.
    Lane,
    /// The mask of the lanes that run the instruction.
    Active,
    /// The address of the next instruction.
    Next,
    /// Nothing is moved: the value is in the [`Context`](crate::Context).
    Context,
    /// Whether the instruction's label comes next.
    Jump,
    /// The address of the instruction that comes next.
    JumpTo,
    /// The lanes are done.
    End,
    /// The program reports a fault.
    Trap,
    /// The lanes have reached the barrier with this number.
    Arrive,
    /// They wait until all members of that barrier have.
    Await,
    /// For the key `address`: the result.
    Address(Space, Split),
    /// For the key `address`: whether the part is in range. If not, it reads as zero, and is not written.
    InRange,
    /// For the key `address`: the number of the part.
    Part,
    /// For the key `address`: the size of each part, in bytes.
    Size,
    /// A place that only this instruction set has, by its own numbering.
    Own(u8),
}

/// An input or an output of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Port {
    /// Where it is.
    pub place: Place,
    /// Its type.
    pub shape: Shape,
    /// Only lane 0 is read, so the others need not be filled.
    pub uniform: bool,
    /// The operand may be left out. Lane 0 of one more row, after the value, says whether it is there.
    pub optional: bool,
}

impl Port {
    /// An operand of this shape.
    pub const fn operand(shape: Shape) -> Self {
        Self { place: Place::Operand, shape, uniform: false, optional: false }
    }

    /// How many rows it takes as an input.
    pub const fn words(self) -> usize {
        self.shape.words() + self.optional as usize
    }

    /// The same value in another place.
    pub const fn at(self, place: Place) -> Self {
        Self { place, ..self }
    }

    /// `count` such values side by side.
    pub const fn times(self, count: usize) -> Self {
        Self { shape: Shape { count: self.shape.count * count, ..self.shape }, ..self }
    }
}
