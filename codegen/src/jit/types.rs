//! The types of values.

use std::fmt;

use crate::ir;

/// What the bits of a value mean, which picks the operation for each operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
}

/// A number, a truth, or a vector of either. Operations on a vector work lane by lane.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type {
    pub(super) class: Class,
    pub(super) ir: ir::Type,
}

macro_rules! types {
    ($($NAME:ident = $Class:ident $ir:ident,)*) => {
        impl Type {
            $(#[doc = concat!("The scalar `", stringify!($NAME), "`.")]
            pub const $NAME: Self = Self { class: Class::$Class, ir: ir::Type::$ir };)*
        }

        const NAMES: &[(Type, &str)] = &[$((Type::$NAME, stringify!($NAME))),*];
    };
}

types! {
    BOOL = Bool I1,
    I8 = Signed I8, I16 = Signed I16, I32 = Signed I32, I64 = Signed I64,
    U8 = Unsigned I8, U16 = Unsigned I16, U32 = Unsigned I32, U64 = Unsigned I64,
    F16 = Float F16, BF16 = Float BF16, F32 = Float F32, F64 = Float F64,
}

impl Type {
    /// The vector of so many lanes of this scalar, from 1 to 128. In memory it is padded to a power of two.
    pub const fn vector(self, lanes: u8) -> Self {
        Self { ir: self.ir.with_lanes(lanes), ..self }
    }

    /// How many lanes it has: 1 for a scalar.
    pub const fn lanes(self) -> u8 {
        self.ir.lanes
    }

    /// The type of one lane.
    pub const fn scalar(self) -> Self {
        self.vector(1)
    }

    pub(super) fn is_integer(self) -> bool {
        matches!(self.class, Class::Signed | Class::Unsigned)
    }

    /// The bits of one lane that holds `number`, if it can.
    pub(super) fn bits_of(self, number: i128) -> Option<u64> {
        let count = 1_i128 << self.ir.lane_bits();
        match self.class {
            Class::Float => Some(ir::float_code(self.ir, number as f64))
                .filter(|&code| ir::float_format(self.ir).decode(code) as i128 == number),
            Class::Signed => (-count / 2..count / 2).contains(&number).then_some(number as u64),
            Class::Unsigned => (0..count).contains(&number).then_some(number as u64),
            Class::Bool => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = NAMES.iter().find(|(known, _)| *known == self.scalar()).map_or("", |(_, name)| name);
        f.write_str(&name.to_lowercase())?;
        if self.lanes() == 1 { Ok(()) } else { write!(f, "x{}", self.lanes()) }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
